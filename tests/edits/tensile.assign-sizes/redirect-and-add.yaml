edits:
  - tensile.assign-sizes:
      sizes: [[64, 64, 1, 256], [32, 32, 1, 32]]
      to: {MacroTile0: 256}
