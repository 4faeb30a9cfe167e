edits:
  - tensile.drop-solutions:
      where: {MacroTile0: 64}
      redirect-to: {DepthU: 8}
