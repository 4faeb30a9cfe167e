edits:
  - tensile.set:
      values: {DepthU: 4}
      paths: rocblas/Logic/archive
