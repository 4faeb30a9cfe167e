# A benchmark config: each parameter lists the values to try.
GlobalParameters:
  MinimumRequiredVersion: 4.33.0

BenchmarkProblems:
  - - {OperationType: GEMM, DataType: d, TransposeB: True}
    - ForkParameters:
        - DepthU: [4, 8]
        - ReplacementKernel: [False, True]
