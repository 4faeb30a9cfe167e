---
- {MinimumRequiredVersion: 4.33.0}
- navi21
- gfx1030
- [Device 73a2]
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
    ISA: [10, 3, 0]
    KernelLanguage: Assembly
    MacroTile0: 48
    MacroTile1: 48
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
    SolutionNameMin: Cijk_Ailk_Bjlk_DB_MT48x48x8_SU32
    StaggerU: 32
    ThreadTile: [4, 4]
    WorkGroup: [16, 16, 1]
  - AssertMinApproxSize: 3
    DepthU: 8
    GlobalSplitU: 1
    ISA: [10, 3, 0]
    KernelLanguage: Assembly
    MacroTile0: 128
    MacroTile1: 128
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
    SolutionIndex: 1
    SolutionNameMin: Cijk_Ailk_Bjlk_DB_MT128x128x8_SU16
    StaggerU: 16
    ThreadTile: [4, 4]
    WorkGroup: [16, 16, 1]
- [2, 3, 0, 1]
- - - [64, 64, 1, 256]
    - [1, 1200.5]
  - - [128, 128, 1, 256]
    - [0, 1511.75]
- null
...
