edits:
  - tensile.retarget:
      from: gfx1030
      to: gfx1031
