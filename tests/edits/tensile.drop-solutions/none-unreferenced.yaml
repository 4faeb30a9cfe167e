edits:
  - tensile.drop-solutions:
      unreferenced: true
