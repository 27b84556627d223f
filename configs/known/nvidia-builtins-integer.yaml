# Defects of NVIDIA's OpenCL, seen on an H200. The same sources are right on llvm and cuda.
# examples/defects/nvidia_mad_sat_sign_normalize.py has one input for each.
known:
  # Right on PoCL too.
  - reason: NVIDIA's mad_sat on long wraps, or saturates at the wrong end, on some overflows.
    platform: NVIDIA CUDA
    driver_version: "580"
    message: '^mad_sat\(long, long, long\): .* wrong'
    case: builtins/test_integer.py::test_is_exact[mad_sat-long]

  # Right on PoCL too.
  - reason: NVIDIA's sign gives +0 for -0.
    platform: NVIDIA CUDA
    driver_version: "580"
    message: only the sign of zero differs
    worst_error: 0
    pattern: builtins/test_common.py::test_meets_its_bound[sign-{float,double}]

  - reason: NVIDIA's normalize gives 1 for a scalar NaN, and NaN for an infinite lane.
    platform: NVIDIA CUDA
    driver_version: "580"
    message: 'normalize\(nan\) = 0x1p\+0'
    pattern: builtins/test_geometric.py::test_meets_its_bound[normalize-{float,double}]
