edits:
  - clblast.widen:
      width: 16
