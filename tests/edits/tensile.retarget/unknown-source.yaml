edits:
  - tensile.retarget:
      from: gfx1100
      to: gfx1102
