edits:
  - source.insert-argument:
      function: PadCopyTransposeMatrix
      text: false, false
      index: -1
      arity: 14
