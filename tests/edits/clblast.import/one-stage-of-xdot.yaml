edits:
  - clblast.import:
      files: tuner-results/clblast_xdot_2_32.json
