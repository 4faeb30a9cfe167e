edits:
  - clblast.add-device:
      device: Quadro T3000
      like: Quadro T2000
      kernel: copy
