# Defects of Rusticl on llvmpipe that generated kernels meet. See docs/suites.md for the
# signatures. examples/defects/rusticl_generated.py shows each, and is right on Oclgrind and on
# Intel's CPU runtime.
known:
  - reason: Rusticl loses a value that is loaded in a loop whose rounds depend on the work-item.
    platform: rusticl
    driver_version: "22.3"
    intermittent: true
    message: '\Awrong values; barriers: none; built-ins: none; with: loop\n'
    pattern: generated/test_kernels.py::test_matches_evaluator[*]

  - reason: Rusticl reads 0 from a private array of ulong3.
    platform: rusticl
    driver_version: "22.3"
    intermittent: true
    message: '(?s)\Awrong values; barriers: none; built-ins: none; with: private array, vector\n.*long3 a\d+\['
    pattern: generated/test_kernels.py::test_matches_evaluator[*]

  - reason: Rusticl skips code after a loop that holds a barrier which none reaches.
    platform: rusticl
    driver_version: "22.3"
    intermittent: true
    message: '\Awrong values; barriers: unreached in [^;]*a loop; built-ins: none;'
    pattern: generated/test_kernels.py::test_matches_evaluator[*]

  - reason: Rusticl crashes on a kernel that stores to a local array of char in and around a loop.
    platform: rusticl
    driver_version: "22.3"
    intermittent: true
    status: crash
    message: '(?s)\Acrash \(SIGSEGV\); barriers: none; built-ins: none; with: local array, loop\n.*__local char '
    pattern: generated/test_kernels.py::test_matches_evaluator[*]
