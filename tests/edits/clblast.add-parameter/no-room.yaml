edits:
  - clblast.add-parameter:
      kernel: xgemm
      values: {EXTRA: 1}
