# Defects of Rusticl on llvmpipe outside the built-in functions.
known:
  # examples/defects/struct_argument_index.py shows it. PoCL, Intel and llvm are right.
  - reason: Rusticl crashes when only some work-items index an array in a struct argument.
    platform: rusticl
    driver_version: "22.3"
    status: crash
    message: 'SIGSEGV .* while running kernel .*\nMESA: warning: Treating load_kernel_arg in control flow'
    pattern: tensor/test_strided.py::test_matches_reference[*]

  # examples/defects/rusticl_runtime.py shows the next four. PoCL is right.
  - reason: Rusticl aligns a buffer to 64 bytes, and a long16 needs 128.
    platform: rusticl
    driver_version: "22.3"
    intermittent: true
    message: '^bytes that a buffer of \w+ is off by: .*\n.* is 64 '
    case: runtime/test_layout.py::test_objects_are_aligned_in_every_address_space

  - reason: Rusticl refuses some struct arguments of the size that its own sizeof gives.
    platform: rusticl
    driver_version: "22.3"
    message: '^a record is not 64 bytes here: .*INVALID_ARG_SIZE'
    pattern: runtime/test_layout.py::test_structs_match_the_hosts_in_buffers_and_by_value[*]

  - reason: Rusticl's profiling gives the same made-up times for every event.
    platform: rusticl
    driver_version: "22.3"
    message: '^launches of an in-order queue overlap: \[\(2, 3\), \(2, 3\),'
    case: runtime/test_opencl_queues.py::test_nested_timers_agree_with_each_other_and_with_the_host

  - reason: Rusticl's printf prints both signs of %%.
    platform: rusticl
    driver_version: "22.3"
    message: '^the text is wrong .*\n- plain 100%\n\+ plain 100%%\Z'
    case: runtime/test_printf.py::test_printf_formats_each_kind_of_value

  # examples/defects/finish_early.py shows it, in 3% of its rounds. PoCL is right in all.
  - reason: Rusticl's clFinish can return before the queue's earlier events are complete.
    platform: rusticl
    driver_version: "22.3"
    intermittent: true
    message: '^after clFinish, only steps \[[\d, ]*6\] of 6 are complete'
    pattern: runtime/test_opencl_queues.py::test_commands_wait_for_their_events[*]
