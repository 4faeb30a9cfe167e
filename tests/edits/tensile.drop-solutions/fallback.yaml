edits:
  - tensile.drop-solutions:
      where: {MacroTile0: 224}
