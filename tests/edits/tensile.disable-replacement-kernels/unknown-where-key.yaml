edits:
  - tensile.disable-replacement-kernels:
      where: {MacroTile: 96}
