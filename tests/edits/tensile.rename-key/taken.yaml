edits:
  - tensile.rename-key:
      key: MacroTile0
      to: MacroTile1
