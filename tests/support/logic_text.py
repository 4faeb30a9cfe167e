"""The text of small logic files, for tests that vary one header field or key."""

import yaml


def make_list_logic(schedule="vega20", architecture="gfx906", extra_line="DepthU: 16", library_type=None):
    """Return two solutions, `first` with `extra_line` and `second`. A `library_type` makes the dialect tensilelite."""
    suffix = f"- null\n- DeviceEfficiency\n- {library_type}\n" if library_type else ""
    return f"""\
- {{MinimumRequiredVersion: 4.33.0}}
- {schedule}
- {architecture}
- [Device 66a0]
- Batched: true
  OperationType: GEMM
- - {extra_line}
    KernelLanguage: Assembly
    SolutionIndex: 0
    SolutionNameMin: first
    StaggerU: 32
  - KernelLanguage: Assembly
    SolutionIndex: 1
    SolutionNameMin: second
    StaggerU: 16
- [2, 3, 0, 1]
- - - [64, 64, 1, 256]
    - [0, 1200.5]
  - - [128, 128, 1, 256]
    - [1, 1511.75]
- null
{suffix}"""


def make_dict_logic(schedule="gfx1200", architecture="gfx1200", table="[[[64, 64, 1, 64], [0, 0.0]]]"):
    """Return the dict form of 2026. The solution `first` inherits StaggerU, and `second` overrides it."""
    return f"""\
MinimumRequiredVersion: 5.0.0
ScheduleName: {schedule}
ArchitectureName: {architecture}
CUCount: null
DeviceNames: [Device 73f0]
ProblemType:
  Batched: true
DefaultSolution:
  StaggerU: 32
Solutions:
- SolutionIndex: 0
  SolutionUID: 0uA1
  SolutionNameMin: first
  CustomKernel:
    name: handwritten
- SolutionIndex: 1
  SolutionUID: 0uA2
  SolutionNameMin: second
  KernelLanguage: Assembly
  StaggerU: 16
IndexOrder: [2, 3, 0, 1]
ExactLogic: {table}
RangeLogic: null
TileSelectionIndices: null
PerfMetric: DeviceEfficiency
LibraryType: GridBased
"""


def load_file(path):
    return yaml.safe_load(path.read_bytes())
