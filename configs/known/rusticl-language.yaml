# Defects that the `language` suite finds in Rusticl on llvmpipe. The same sources are right on llvm
# and on Intel's CPU runtime. The scripts are in examples/defects/.
known:
  # rusticl_language.py shows the next five, and is right on Oclgrind.
  - reason: Rusticl folds x + 0, x * 0 and the like as if there were no -0, NaN or infinity.
    platform: rusticl
    driver_version: "22.3"
    message: '^wrong: a \+ b; a - b; a \* b; b - a; -\(a - b\); \(a \+ b\) - b; a \* b \+ a\n'
    case: language/test_folding.py::test_floating_expressions[one_literal-float]

  - reason: Rusticl crashes on the lesser of a char and a constant.
    platform: rusticl
    driver_version: "22.3"
    status: crash
    message: SIGSEGV .* while running kernel 'one_literal'
    case: language/test_folding.py::test_integer_expressions[one_literal-char]

  - reason: Rusticl confuses a private struct with its copy.
    platform: rusticl
    driver_version: "22.3"
    message: '^\d+ of \d+ values are wrong'
    pattern:
      - language/test_live.py::test_private_state_outlives_barriers[record-{straight,helper}-*]
      - language/test_structs.py::test_a_struct_reads_alike_wherever_it_lies[passed_and_returned-{argument,private}]

  - reason: Rusticl skips a loop in some work-items if it holds a barrier that none reaches.
    platform: rusticl
    driver_version: "22.3"
    message: '^values by group and work-item: \d+ of 60 values are wrong'
    case: language/test_unreached.py::test_unreached_code_changes_nothing[in_loop_of_no_rounds-helper-for-uniform-id-private-5x3]

  - reason: Rusticl's compiler aborts on a constant dimension beyond the third.
    platform: rusticl
    driver_version: "22.3"
    status: crash
    message: SIGABRT .* while building queries.cl\n.*panicked
    pattern: language/test_queries.py::test_each_dimension_has_its_answer[*-literal-{beyond,huge}]

  # struct_argument_index.py shows it.
  - reason: Rusticl crashes when work-items index an array in a struct argument.
    platform: rusticl
    driver_version: "22.3"
    status: crash
    message: SIGSEGV .* while running kernel
    pattern: language/test_structs.py::test_a_struct_reads_alike_wherever_it_lies[{indexed,summed_by_some}-argument]

  # recursion.py shows it.
  - reason: Rusticl's compiler crashes on a recursive function.
    platform: rusticl
    driver_version: "22.3"
    status: crash
    message: SIGSEGV .* while building invalid.cl
    pattern: language/test_invalid.py::test_what_opencl_does_not_support_is_refused_or_runs[{direct,mutual}_recursion]

  # invalid_dimension.py shows it.
  - reason: Rusticl answers for a valid dimension when it is asked about one beyond the third.
    platform: rusticl
    driver_version: "22.3"
    message: '^get_\w+ of dimensions \d+ to \d+, in groups of \w+: \d+ of \d+ values are wrong'
    pattern: language/test_queries.py::test_each_dimension_has_its_answer[{get_global_size,get_local_size,get_num_groups,get_global_id,get_local_id,get_group_id}-{in_loop,from_buffer,in_helper_between_barriers}-{beyond,huge}]
