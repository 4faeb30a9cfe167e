edits:
  - clblast.retune:
      device: AMD Radeon Graphics
      values: {COPY_VW: 4}
