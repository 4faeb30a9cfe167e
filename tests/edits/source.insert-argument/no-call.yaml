edits:
  - source.insert-argument:
      function: Absent
      text: 0
      index: 0
      arity: 1
