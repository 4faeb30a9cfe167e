edits:
  - tensile.set:
      values: {StaggerU: 0}
      where: {StaggerU: 32, ArchitectureName: gfx906}
