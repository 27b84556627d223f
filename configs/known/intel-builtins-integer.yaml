# Defects of Intel's CPU runtime. The same sources are right on llvm.
# examples/defects/mad_sat_sign_step_normalize.py has an input for each but the last.
# A defect of vectors also shows on scalars, where the compiler joins work-items into vectors.
known:
  - reason: Intel's mad_sat on long saturates at the wrong end on some overflows.
    platform: Intel(R) OpenCL
    driver_version: "2026.22"
    message: '^wrong for results at a limit \([^)]*\)\n'
    case: builtins/test_integer.py::test_is_exact[mad_sat-long]

  - reason: Intel's mad_sat on vectors of int is wrong for many inputs; 1 * 1 - 3 gives INT_MAX.
    platform: Intel(R) OpenCL
    driver_version: "2026.22"
    message: '^wrong for ordinary values \([^)]*\); results at a limit \([^)]*\)\n'
    case: builtins/test_integer.py::test_is_exact[mad_sat-int]

  - reason: Intel's mad_sat on vectors of uint wraps on some overflows, and saturates 1 * 2^31 + 0.
    platform: Intel(R) OpenCL
    driver_version: "2026.22"
    message: '^wrong for (ordinary values \(uint2, uint3, uint4\); )?results at a limit \([^)]*\)\n'
    case: builtins/test_integer.py::test_is_exact[mad_sat-uint]

  - reason: Intel's step on vectors gives 0 for a NaN, although x < edge is false.
    platform: Intel(R) OpenCL
    driver_version: "2026.22"
    message: '^wrong for NaN \([^)]*\)\n'
    pattern: builtins/test_common.py::test_meets_its_bound[step-{float,double}]

  - reason: Intel's normalize gives NaN for a vector with an infinite lane, or of float zeros.
    platform: Intel(R) OpenCL
    driver_version: "2026.22"
    message: '^wrong for infinity \(\w+\d(, \w+\d)*\)(; zero \(float2, float3, float4\))?\n'
    pattern:
      - builtins/test_geometric.py::test_meets_its_bound[normalize-{float,double}]
      - builtins/test_geometric.py::test_vectors_meet_the_bound[normalize-*]

  # examples/defects/geometric_half.py shows it. One program holds all of half's functions.
  - reason: Intel's dot of a scalar half does not link.
    platform: Intel(R) OpenCL
    driver_version: "2026.22"
    status: build-error
    message: 'Symbols not found: \[ _Z17__ocl_reduce_faddDh \]'
    pattern: builtins/test_geometric.py::test_meets_its_bound[*-half]
