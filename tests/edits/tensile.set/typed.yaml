edits:
  - tensile.set:
      values: {ReplacementKernel: 0}
      where: {ScheduleName: 'navi*', SolutionIndex: 0}
