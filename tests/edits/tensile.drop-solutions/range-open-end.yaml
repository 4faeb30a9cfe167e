edits:
  - tensile.drop-solutions:
      where: {MacroTile0: [24, 40]}
