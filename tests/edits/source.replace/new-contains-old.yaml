edits:
  - source.replace:
      old: 1,256
      new: 1,2560
      paths: compiler
