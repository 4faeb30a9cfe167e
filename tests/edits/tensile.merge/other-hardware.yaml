edits:
  - tensile.merge:
      from: rocblas/Logic/asm_full/navi21
      paths: rocblas/Logic/asm_full/vega20
