edits:
  - clblast.retune:
      device: Tesla T40
      like: Quadro T2000
