edits:
  - tensile.set:
      values: {StaggerU: 0}
      where: {ArchitectureName: gfx1010}
