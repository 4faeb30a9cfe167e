edits:
  - clblast.retune:
      device: default
      vendor: default
      kernel: xdot
      values: {WGS1: 128}
