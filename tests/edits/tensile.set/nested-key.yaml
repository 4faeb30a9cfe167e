edits:
  - tensile.set:
      values: {UseBeta: false}
