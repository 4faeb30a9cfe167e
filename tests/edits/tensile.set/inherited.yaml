edits:
  - tensile.set:
      values: {StaggerU: 32, InternalSupportParams.KernArgsVersion: 3}
      paths: hipblaslt
