edits:
  - tensile.remove-key:
      key: LdsPadA
