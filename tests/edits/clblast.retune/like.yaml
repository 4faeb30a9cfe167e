edits:
  - clblast.retune:
      device: Tesla T4
      like: Quadro T2000
      kernel: [Copy, PADTRANSPOSE]
      precision: single
