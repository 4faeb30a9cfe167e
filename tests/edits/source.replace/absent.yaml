edits:
  - source.replace:
      old: absent
      new: never
