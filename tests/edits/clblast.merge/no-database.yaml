edits:
  - clblast.merge:
      from: tuner-results
