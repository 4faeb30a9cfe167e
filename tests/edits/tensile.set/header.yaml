edits:
  - tensile.set:
      values: {MinimumRequiredVersion: 5.0.0, CUCount: 72, PerfMetric: CUEfficiency}
      where: {ArchitectureName: gfx1030}
