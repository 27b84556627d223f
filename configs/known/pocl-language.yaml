# Defects that the `language` suite finds in PoCL. The same sources are right on llvm and on Intel's
# CPU runtime. The scripts are in examples/defects/.
known:
  # barrier_miscompiles.py shows this one. Oclgrind is right.
  - reason: >-
      With a barrier that none reaches in a loop, PoCL runs it as often in every work-item as in the
      first.
    link: https://github.com/pocl/pocl/issues/1167
    platform: Portable Computing Language
    driver_version: 3.0 to 7.1
    message: '^values by group and work-item: \d+ of \d+ values are wrong'
    pattern: &uneven_loops language/test_unreached.py::test_unreached_code_changes_nothing[{last_in_loop,in_else_in_loop,in_loop_of_no_rounds}-{barrier,helper}-*-{id,buffer}-{local,private,global}-*]

  - reason: The same miscompiled loops at times crash PoCL.
    platform: Portable Computing Language
    driver_version: ["5.0", "7.1"]
    intermittent: true
    status: crash
    message: SIGSEGV .* while running kernel
    pattern: *uneven_loops

  # barrier_after_return.py shows it. Oclgrind and PoCL 3.1 are right.
  - reason: PoCL miscompiles barriers after a return that no work-item takes.
    platform: Portable Computing Language
    driver_version: "7.1"
    message: '^values by group and work-item: \d+ of \d+ values are wrong'
    pattern: language/test_barriers.py::test_a_barrier_orders_the_group[after_returns-*]

  # untaken_exit.py shows the next five. Oclgrind is right, and so is PoCL without the exit.
  - reason: &untaken_exit >-
      With an exit that none takes in a branch before a barrier, PoCL sends every work-item down
      the branch that the first one takes.
    platform: Portable Computing Language
    driver_version: 3.0 to 7.1
    message: '^values by group and work-item: \d+ of \d+ values are wrong'
    pattern:
      - language/test_exits.py::test_an_untaken_exit_changes_nothing[{before,between}-{branch,else}-*]
      - language/test_exits.py::test_an_untaken_exit_changes_nothing[between-uniform_branch-branch-*]

  - reason: *untaken_exit
    platform: Portable Computing Language
    driver_version: 3.0 to 5.0
    message: '^values by group and work-item: \d+ of \d+ values are wrong'
    pattern:
      - language/test_exits.py::test_an_untaken_exit_changes_nothing[in_rounds-{branch,else}-*]
      - language/test_exits.py::test_an_untaken_exit_changes_nothing[in_rounds-uniform_branch-switch-*]

  - reason: *untaken_exit
    platform: Portable Computing Language
    driver_version: [3.0 to 3.1, "7.1"]
    message: '^values by group and work-item: \d+ of \d+ values are wrong'
    pattern: language/test_exits.py::test_an_untaken_exit_changes_nothing[before-loop-branch-*]

  - reason: >-
      With an exit that none takes in a loop before a barrier, PoCL runs the loop as often in every
      work-item as in the first.
    platform: Portable Computing Language
    driver_version: "7.1"
    message: '^values by group and work-item: \d+ of \d+ values are wrong'
    pattern: language/test_exits.py::test_an_untaken_exit_changes_nothing[between-{loop,uniform_branch-loop}-*]

  - reason: With an exit that none takes between two exchanges, PoCL gets a group's last two values wrong.
    platform: Portable Computing Language
    driver_version: "7.1"
    message: '^values by group and work-item: 8 of 32 values are wrong'
    pattern: language/test_exits.py::test_an_untaken_exit_changes_nothing[between-uniform_loop-uniform_loop-*]

  # barrier_reload.py shows it. Oclgrind and PoCL 3.0 to 5.0 are right.
  - reason: PoCL repeats a load after a barrier, when another work-item has changed the value.
    platform: Portable Computing Language
    driver_version: "7.1"
    message: '^values by group and work-item: 4 of \d+ values are wrong'
    pattern: language/test_barriers.py::test_a_barrier_orders_the_group[passed_on-*]

  # barrier_miscompiles.py shows it. Oclgrind is right.
  - reason: PoCL aborts on barriers in a switch, in a group of two. It leaves broken.dot files behind.
    platform: Portable Computing Language
    driver_version: 3.0 to 5.0
    status: crash
    message: Could not find a dominating alternative variable
    case: language/test_barriers.py::test_a_barrier_orders_the_group[in_switch-local-while-buffer-2]

  # barrier_control_flow.py shows it. A build with assertions aborts in WorkitemLoops.cc.
  - reason: PoCL's compiler crashes on barriers in a branch.
    platform: Portable Computing Language
    driver_version: "5.0"
    status: crash
    message: SIG(SEGV|ABRT) .* while running kernel 'in_(both_branches|branch_with_uneven_loops)'
    pattern: language/test_barriers.py::test_a_barrier_orders_the_group[in_{both_branches,branch_with_uneven_loops}-*]
    intermittent: true

  # The script from `kernelgate repro` crashes too, inside LLVM's formLCSSA. PoCL 3.1 and 7.1 pass.
  - reason: PoCL's compiler crashes on some strided copies into local memory.
    platform: Portable Computing Language
    driver_version: "5.0"
    intermittent: true
    status: crash
    message: SIGSEGV .* while running kernel '(into_tile|in_parts)'
    pattern: language/test_group_copies.py::test_a_strided_copy_moves_its_elements_and_no_others[{into_tile,in_parts}-*]

  # private_pointer_barrier.py shows it on 3.1. Both are right with -cl-opt-disable, as is Oclgrind.
  - reason: PoCL miscompiles a pointer to a private variable that is used across barriers.
    platform: Portable Computing Language
    driver_version: 3.0 to 3.1
    message: '^\d+ of 60 values are wrong'
    pattern: language/test_live.py::test_private_state_outlives_barriers[private_pointer-{straight,branch}-5x3]

  # invalid_dimension.py shows it. OpenCL C 1.2, 6.12.1 says 1.
  - reason: PoCL gives a size of 0, not 1, for a dimension beyond the third.
    platform: Portable Computing Language
    driver_version: 3.0 to 5.0
    message: 'expected 1 .*\npattern: every wrong value is zero'
    pattern: language/test_queries.py::test_each_dimension_has_its_answer[{get_global_size,get_local_size,get_num_groups}-*-{beyond,huge}]

  # invalid_dimension.py shows it. PoCL 3.1 builds and runs the same kernel.
  - reason: PoCL's compiler crashes on the constant dimension 2^31.
    platform: Portable Computing Language
    driver_version: "7.1"
    status: crash
    message: SIGSEGV .* while running kernel 'literal_huge'
    pattern: language/test_queries.py::test_each_dimension_has_its_answer[*-literal-huge]

  # work_item_loop.py and global_offset_loop.py show it.
  - reason: PoCL cannot launch a kernel in which a loop asks about each dimension.
    platform: Portable Computing Language
    driver_version: "7.1"
    message: '^in_loop_xyz failed: '
    pattern: language/test_queries.py::test_each_dimension_has_its_answer[*-in_loop-xyz]

  # recursion.py shows it. PoCL 7.1 and Intel's CPU runtime refuse the program.
  - reason: PoCL crashes when it compiles a recursive function for a launch.
    link: https://github.com/pocl/pocl/issues/1826
    platform: Portable Computing Language
    driver_version: 3.0 to 5.0
    status: crash
    message: SIGSEGV .* while running kernel 'calls'
    pattern: language/test_invalid.py::test_what_opencl_does_not_support_is_refused_or_runs[{direct,mutual}_recursion]
