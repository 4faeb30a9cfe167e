edits:
  - tensile.keep-architectures:
      architectures: gfx906;gfx90a;gfx950;gfx1010
