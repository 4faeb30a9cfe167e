edits:
  - tensile.set:
      values: {ProblemType.UseBeta: false}
      where: {CUCount: 60}
