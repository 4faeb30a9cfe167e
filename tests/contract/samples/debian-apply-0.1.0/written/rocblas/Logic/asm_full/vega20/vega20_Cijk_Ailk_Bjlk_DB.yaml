- {MinimumRequiredVersion: 4.33.0}
- vega20
- gfx906
- [Device 66a0, Device 66a1, Device 66a7, Device 66af, Device 66a2, Device 66a3, Vega
    20]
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
    MacroTile0: 32
    MacroTile1: 32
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
    SolutionNameMin: Cijk_Ailk_Bjlk_DB_MT32x32x8_SU32
    StaggerU: 32
    ThreadTile: &id001 [4, 4]
    WorkGroup: &id002 [16, 16, 1]
  - AssertMinApproxSize: 3
    DepthU: 8
    GlobalSplitU: 1
    ISA: [9, 0, 6]
    KernelLanguage: Assembly
    MacroTile0: 64
    MacroTile1: 64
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
    SolutionNameMin: Cijk_Ailk_Bjlk_DB_MT64x64x8_SU0
    StaggerU: 0
    ThreadTile: *id001
    WorkGroup: [16, 16, 1]
  - AssertMinApproxSize: 3
    DepthU: 8
    GlobalSplitU: 1
    ISA: [9, 0, 6]
    KernelLanguage: Assembly
    MacroTile0: 96
    MacroTile1: 96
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
    SolutionIndex: 2
    SolutionNameMin: Cijk_Ailk_Bjlk_DB_MT96x96x8_SU32
    StaggerU: 32
    ThreadTile: *id001
    WorkGroup: *id002
- [2, 3, 0, 1]
- - - [64, 64, 1, 256]
    - [0, 1200.5]
  - - [128, 128, 1, 256]
    - [1, 1511.75]
  - - [192, 192, 1, 256]
    - [2, 1823.0]
  - - [256, 256, 1, 256]
    - [1, 2134.25]
- null
