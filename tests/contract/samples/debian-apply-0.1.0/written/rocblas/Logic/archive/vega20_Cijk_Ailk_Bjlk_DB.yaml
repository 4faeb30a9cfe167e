- {MinimumRequiredVersion: 4.33.0}
- vega20
- {Architecture: gfx906, CUCount: 60}
- [Device 66a1]
- Batched: true
  DataType: 1
  IndexAssignmentsA: [0, 3, 2]
  NumIndiciesLD: 4
  OperationType: GEMM
  TransposeB: true
  UseBeta: true
- - AssertMinApproxSize: 3
    DepthU: 8
    GlobalSplitU: 1
    ISA: [9, 0, 6]
    KernelLanguage: Assembly
    MacroTile0: 16
    MacroTile1: 16
    ProblemType:
      Batched: true
      DataType: 1
      IndexAssignmentsA: [0, 3, 2]
      NumIndiciesLD: 4
      OperationType: GEMM
      TransposeB: true
      UseBeta: true
    ReplacementKernel: false
    ScheduleGlobalRead: 1
    ScheduleIterAlg: 1
    ScheduleLocalWrite: 1
    SolutionIndex: 0
    SolutionNameMin: Cijk_Ailk_Bjlk_DB_MT16x16x8_SU0
    StaggerU: 0
    ThreadTile: [4, 4]
    WorkGroup: [16, 16, 1]
- [2, 3, 0, 1]
- - - [64, 64, 1, 256]
    - [0, 1200.5]
- null
