edits:
  - tensile.disable-replacement-kernels:
      where: {MacroTile0: 96}
