edits:
  - clblast.widen:
      width: 14
