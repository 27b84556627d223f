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
