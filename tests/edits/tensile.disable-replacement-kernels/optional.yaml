edits:
  - tensile.disable-replacement-kernels:
      paths: absent
      optional: true
