edits:
  - tensile.set:
      values: {ProblemType.UseBeta: false}
      where: {MacroTile0: 64}
