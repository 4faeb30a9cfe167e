edits:
  - clblast.retune:
      device: AMD Radeon R9 Nano
      values: {COPY_VW: 4}
