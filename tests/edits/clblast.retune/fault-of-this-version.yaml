edits:
  - clblast.retune:
      device: Tesla T4
      values: {NWG: 64}
