edits:
  - tensile.set:
      values: {StaggerU: 0}
      where: {StaggerU: 33}
