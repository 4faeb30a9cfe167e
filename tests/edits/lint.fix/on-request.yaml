edits:
  - tensile.set: {values: {LibraryType: GridBased, DepthU: 64}, paths: hipblaslt}
  - lint.fix: {select: library-type-mismatch}
