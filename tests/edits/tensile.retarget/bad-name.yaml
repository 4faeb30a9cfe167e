edits:
  - tensile.retarget:
      from: gfx1030
      to: navy22
