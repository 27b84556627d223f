# Confirmed defects of PoCL in conversions and sub-group functions.
known:
  # examples/defects/convert_sat_nan.py shows it. PoCL 3.1 and llvm are right.
  - reason: PoCL's convert_T_sat gives an end of the range for NaN, not 0.
    platform: Portable Computing Language
    driver_version: "3.0"
    message: '^wrong for NaN \((convert_\w+_sat\w*,? ?)+\)\n'
    pattern: builtins/test_conversions.py::test_convert_rounds_and_saturates[convert_*{char,short,int,long}-{float,double}*]

  # examples/defects/sub_group_of_one.py shows it. Intel's CPU runtime is right.
  - reason: PoCL aborts in a sub-group function if the work-group has one work-item.
    platform: Portable Computing Language
    driver_version: "5.0"
    status: crash
    message: "undefined symbol: __pocl_work_group_alloca"
    case: builtins/test_groups.py::test_sub_group_functions_of_a_lone_work_item

  # Intel's CPU runtime, llvm and cuda on an H200 are right, here and in the next.
  - reason: PoCL's shuffles give wrong values if only some of a sub-group call them.
    platform: Portable Computing Language
    driver_version: ["5.0", "7.1"]
    message: '^wrong for partly active sub-groups \([^;]*\)\n'
    pattern: builtins/test_sub_groups.py::test_active_work_items_compute_together[shuffle-*]

  - reason: PoCL reports cl_khr_subgroup_ballot, and lacks most of its functions.
    platform: Portable Computing Language
    driver_version: ["5.0", "7.1"]
    status: build-error
    message: 'Cannot find symbol \w+sub_group_broadcast_first'
    pattern: builtins/test_sub_groups.py::test_active_work_items_compute_together[ballot-*]
