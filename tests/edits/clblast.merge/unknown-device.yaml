edits:
  - clblast.merge:
      from: clblast
      device: Tesla T5
