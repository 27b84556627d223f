# Defects of NVIDIA's OpenCL. The same sources are right on llvm and cuda.
# examples/defects/mad_sat_sign_step_normalize.py has an input for each.
known:
  - reason: NVIDIA's mad_sat on long wraps, or saturates at the wrong end, on some overflows.
    platform: NVIDIA CUDA
    driver_version: "580"
    message: '^wrong for results at a limit \([^)]*\)\n'
    case: builtins/test_integer.py::test_is_exact[mad_sat-long]

  - reason: NVIDIA's sign gives +0 for -0.
    platform: NVIDIA CUDA
    driver_version: "580"
    worst_error: 0
    message: '^wrong for zero \([^)]*\)\n'
    pattern: builtins/test_common.py::test_meets_its_bound[sign-{float,double}]

  - reason: NVIDIA's normalize is wrong for NaN, infinities, -0, and vectors with no normal lane.
    platform: NVIDIA CUDA
    driver_version: "580"
    message: '^wrong for NaN \(((float|double), )?\w+2\); infinity \([^)]*\); subnormal values \([^)]*\)(; zero \([^)]*\))?\n'
    pattern:
      - builtins/test_geometric.py::test_meets_its_bound[normalize-{float,double}]
      - builtins/test_geometric.py::test_vectors_meet_the_bound[normalize-*]
