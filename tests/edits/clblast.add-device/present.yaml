edits:
  - clblast.add-device:
      device: Tesla T4
      like: Quadro T2000
