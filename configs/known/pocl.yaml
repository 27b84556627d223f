# Confirmed defects of PoCL. See docs/known-failures.md for the keys, and for what confirms one.
known:
  # The same source is right on Oclgrind, on llvm, and on PoCL with -cl-opt-disable.
  - reason: >-
      PoCL miscompiles a barrier inside an if/else that a whole group takes:
      work-items run a loop that they should skip.
    platform: Portable Computing Language
    driver_version: 3.0 to 3.1
    status: fail
    message: values are wrong
    case: runtime/test_groups.py::test_barrier_in_a_branch_that_the_whole_group_takes[7]
