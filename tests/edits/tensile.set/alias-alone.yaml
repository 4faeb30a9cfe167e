edits:
  - tensile.set:
      values: {ThreadTile: [8, 8]}
      where: {MacroTile0: 64}
