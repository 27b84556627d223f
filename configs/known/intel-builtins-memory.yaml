# Defects of Intel's CPU runtime in conversions and work-group functions.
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
