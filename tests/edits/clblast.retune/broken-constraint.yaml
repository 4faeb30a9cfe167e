edits:
  - clblast.retune:
      device: Tesla T4
      kernel: xdot
      values: {WGS1: 48}
