edits:
  - clblast.retune:
      device: Tesla T4
      values: {PADTRA_TILES: 8}
