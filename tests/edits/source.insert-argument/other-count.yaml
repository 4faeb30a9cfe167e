edits:
  - source.insert-argument:
      function: PadCopyTransposeMatrix
      text: 'false'
      index: -1
      arity: 12
