edits:
  - tensile.drop-solutions:
      where: {SolutionNameMin: '*_MT32x32x8_*'}
