edits:
  - tensile.set: {values: {ISA: [10, 1, 0], DepthU: 4}, where: {SolutionNameMin: "*_MT48x48x8_*"}, paths: "**/navi21"}
  - lint.fix: {expect: 1}
