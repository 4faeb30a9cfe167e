edits:
  - clblast.widen:
      width: 17
      exclude: ['**/copy', '**/x*', '**/padtranspose']
