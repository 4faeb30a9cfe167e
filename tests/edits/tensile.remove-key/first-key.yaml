edits:
  - tensile.remove-key:
      key: AssertMinApproxSize
      paths: rocblas/Logic/asm_full/vega20
