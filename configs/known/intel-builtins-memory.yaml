# Defects of Intel's CPU runtime in conversions, and in work-group and sub-group functions.
known:
  # examples/defects/work_group_all.py shows it. The same runtime's sub_group_all is right.
  - reason: Intel's work_group_all ANDs the predicates' bits, so 1 and 2 give 0.
    platform: Intel(R) OpenCL
    driver_version: "2026.22"
    message: "^all in work-groups of .*\\n.* is 0[. ].*expected 1"
    pattern: builtins/test_groups.py::test_work_group_function[all-*]

  # examples/defects/work_group_broadcast_half.py shows it. One program holds a type's functions.
  - reason: Intel's vectoriser crashes on work_group_broadcast of a half.
    platform: Intel(R) OpenCL
    driver_version: "2026.22"
    status: crash
    message: 'Running pass "vplan-vec"'
    pattern: builtins/test_groups.py::test_work_group_*[*-half]

  # examples/defects/convert_sat_nan.py shows it. PoCL 3.1 and llvm are right.
  - reason: Intel's convert_uint_sat gives the largest uint for NaN, not 0.
    platform: Intel(R) OpenCL
    driver_version: "2026.22"
    message: '^wrong for NaN \((convert_uint\d*_sat(_rtz)?,? ?)+\)\n'
    pattern: builtins/test_conversions.py::test_convert_rounds_and_saturates[convert_uint-{half,float}*]

  # With every predicate 1, the inclusive scan gives true, false, and then only true. llvm is right.
  - reason: Intel's non-uniform logical_xor of a sub-group is not the parity of its predicates.
    platform: Intel(R) OpenCL
    driver_version: "2026.22"
    message: '^wrong for whole sub-groups \((non_uniform_\w+_logical_xor,? ?)+\)\n'
    case: builtins/test_sub_groups.py::test_active_work_items_compute_together[non_uniform_arithmetic-uint]

  # The same runtime's scans of int and double are right.
  - reason: Intel's non-uniform exclusive sum of floats includes work-items that are not active.
    platform: Intel(R) OpenCL
    driver_version: "2026.22"
    message: '^wrong for partly active sub-groups \(non_uniform_scan_exclusive_add\)\n'
    case: builtins/test_sub_groups.py::test_active_work_items_compute_together[non_uniform_arithmetic-float]

  # The kernel passes llvm's checks, and the same runtime gets each of its calls right alone.
  - reason: Intel crashes in a kernel with sub_group_broadcast_first and non-uniform broadcasts.
    platform: Intel(R) OpenCL
    driver_version: "2026.22"
    status: crash
    intermittent: true
    message: "killed by SIG(BUS|SEGV) .* while running kernel 'call'"
    pattern: builtins/test_sub_groups.py::test_active_work_items_compute_together[ballot-*]
