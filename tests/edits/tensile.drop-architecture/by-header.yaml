edits:
  - tensile.drop-architecture:
      architecture: vega20
      exclude: "**/asm_full/vega20"
