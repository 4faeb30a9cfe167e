edits:
  - tensile.drop-solutions:
      where: {MacroTile0: 64}
      redirect-to: {MacroTile0: 96}
