edits:
  - tensile.disable-replacement-kernels:
      paths: compiler
