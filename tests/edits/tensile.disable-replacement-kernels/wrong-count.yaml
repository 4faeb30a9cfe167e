edits:
  - tensile.disable-replacement-kernels:
      expect: 5
