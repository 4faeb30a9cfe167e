edits:
  - clblast.remove-device:
      device: default
