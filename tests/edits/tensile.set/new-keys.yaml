edits:
  - tensile.set:
      values: {Aardvark: 'a: #b', Zebra: 1.0e-5, LdsPad: 'no'}
      new-key: true
      paths: rocblas/Logic/archive
