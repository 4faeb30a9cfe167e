edits:
  - clblast.remove-device:
      device: Tesla T4
      kernel: copy
