edits:
  - clblast.add-device:
      device: A100
      like: Tesla T4
      architecture: SM8.0
      kernel: xdot
