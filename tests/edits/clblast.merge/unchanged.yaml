edits:
  - clblast.merge:
      from: clblast
