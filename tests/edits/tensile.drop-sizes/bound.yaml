edits:
  - tensile.drop-sizes:
      sizes: [['>=128', '*', 1, '*']]
      where: {ArchitectureName: gfx1030}
      optional: true
