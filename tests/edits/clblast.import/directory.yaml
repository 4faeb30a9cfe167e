edits:
  - clblast.import:
      files: tuner-results
