edits:
  - tensile.keep-architectures:
      architectures: gfx906:xnack-;gfx1003
