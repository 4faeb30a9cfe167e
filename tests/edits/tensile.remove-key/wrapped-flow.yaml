edits:
  - tensile.remove-key:
      key: InternalSupportParams.KernArgsVersion
      paths: hipblaslt
