edits:
  - tensile.merge:
      from: debian/tunepatch/tuning
