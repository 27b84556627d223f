# Defects of Intel's CPU runtime in work-group functions.
known:
  # examples/defects/work_group_all.py shows it. The same runtime's sub_group_all is right.
  - reason: Intel's work_group_all ANDs the predicates' bits, so 1 and 2 give 0.
    platform: Intel(R) OpenCL
    driver_version: "2026.22"
    message: "^all in work-groups of .*\\n.* is 0 .*expected 1"
    pattern: builtins/test_groups.py::test_work_group_function[all-*]
