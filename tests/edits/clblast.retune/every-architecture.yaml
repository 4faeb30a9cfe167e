edits:
  - clblast.retune:
      device: AMD Radeon Graphics
      architecture: '*'
      values: {COPY_VW: 4}
