edits:
  - tensile.disable-replacement-kernels
