# Defects of Rusticl on llvmpipe outside the built-in functions.
known:
  # examples/defects/struct_argument_index.py shows it. PoCL, Intel and llvm are right.
  - reason: Rusticl crashes when only some work-items index an array in a struct argument.
    platform: rusticl
    driver_version: "22.3"
    status: crash
    message: 'SIGSEGV .* while running kernel .*\nMESA: warning: Treating load_kernel_arg in control flow'
    pattern: tensor/test_strided.py::test_matches_reference[*]
