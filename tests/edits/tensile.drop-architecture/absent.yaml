edits:
  - tensile.drop-architecture:
      architecture: gfx803
