edits:
  - clblast.add-parameter:
      kernel: xaxpy
      values: {UNROLL: 4, ZIP: 1}
