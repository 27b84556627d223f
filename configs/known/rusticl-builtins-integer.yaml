# Defects of Rusticl on llvmpipe. The same sources are right on llvm.
# examples/defects/mad_sat_sign_step_normalize.py has an input for each.
known:
  - reason: Rusticl's mad_sat on long saturates at the wrong end, and where nothing overflows.
    platform: rusticl
    driver_version: "22.3"
    message: '^wrong for ordinary values \([^)]*\); results at a limit \([^)]*\)\n'
    case: builtins/test_integer.py::test_is_exact[mad_sat-long]

  - reason: Rusticl's sign gives +0 for -0.
    platform: rusticl
    driver_version: "22.3"
    worst_error: 0
    message: '^wrong for zero \([^)]*\)\n'
    case: builtins/test_common.py::test_meets_its_bound[sign-float]

  - reason: Rusticl's normalize is wrong for NaN, infinities and a scalar -0.
    platform: rusticl
    driver_version: "22.3"
    message: '^wrong for NaN \([^)]*\); infinity \(\w+\d(, \w+\d)*\)(; zero \(float\))?\n'
    pattern:
      - builtins/test_geometric.py::test_meets_its_bound[normalize-float]
      - builtins/test_geometric.py::test_vectors_meet_the_bound[normalize-float]

  - reason: Rusticl's fast_normalize gives +0 for a scalar -0.
    platform: rusticl
    driver_version: "22.3"
    worst_error: 0
    message: '^wrong for zero \(float\)\n'
    case: builtins/test_geometric.py::test_meets_its_bound[fast_normalize-float]
