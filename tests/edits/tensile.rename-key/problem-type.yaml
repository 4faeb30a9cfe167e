edits:
  - tensile.rename-key:
      key: ProblemType.NumIndiciesLD
      to: NumIndicesLD
      paths: rocblas/Logic/archive
