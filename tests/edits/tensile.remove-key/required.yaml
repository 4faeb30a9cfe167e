edits:
  - tensile.remove-key:
      key: ScheduleName
