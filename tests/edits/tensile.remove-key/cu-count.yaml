edits:
  - tensile.remove-key:
      key: CUCount
      paths: rocblas
