edits:
  - clblast.widen:
      width: 18
      paths: '**/kernels'
