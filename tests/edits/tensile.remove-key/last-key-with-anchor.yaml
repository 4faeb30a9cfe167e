edits:
  - tensile.remove-key:
      key: WorkGroup
      where: {MacroTile0: 32}
