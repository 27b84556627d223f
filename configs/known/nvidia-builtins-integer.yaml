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

  # examples/defects/normalize_error.py measures both against MPFR. A message names the worst call
  # of each kind, so naming these two, of `exhaustive` at seed 0, keeps a worse one of theirs red.
  - reason: NVIDIA's float normalize, besides its wrong edge values, can be just over its 2 + n ULP.
    platform: NVIDIA CUDA
    driver_version: "580"
    message: '(?s)^wrong for NaN \(float, float2\); infinity \([^)]*\); ordinary values \(float3\); subnormal values \([^)]*\); zero \([^)]*\)\n.*normalize\(\(-0x1.b8c52cp-51, -0x1.8f03cp-54, -0x0p\+0\)\) = \(-0x1.fcc0c2p-1, -0x1.cc8ea4p-4, '
    case: builtins/test_geometric.py::test_meets_its_bound[normalize-float]

  - reason: NVIDIA's float normalize, besides its wrong edge values, can be just over its 2 + n ULP.
    platform: NVIDIA CUDA
    driver_version: "580"
    message: '(?s)^wrong for NaN \(float2\); huge values \(float2\); infinity \([^)]*\); subnormal values \([^)]*\); zero \([^)]*\)\n.*normalize\(\(-0x1.c6baecp\+105, 0x1.017bdap\+102\)\) = \(-0x1.feb8f2p-1, 0x1.213044p-4\)'
    case: builtins/test_geometric.py::test_vectors_meet_the_bound[normalize-float]
