edits:
  - tensile.set:
      values: {Staggeru: 0}
