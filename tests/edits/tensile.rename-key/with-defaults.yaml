edits:
  - tensile.rename-key:
      key: StaggerU
      to: Stagger
      paths: hipblaslt
