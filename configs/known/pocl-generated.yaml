# Defects of PoCL that generated kernels meet. See docs/generated.md for the signatures.
# examples/defects/barrier_control_flow.py shows each. Oclgrind gets them right, and finds no fault.
known:
  - reason: >-
      PoCL miscompiles control flow that depends on the work-item, in a kernel that has a barrier
      inside a branch or a loop, even one that nobody reaches.
    link: https://github.com/pocl/pocl/issues/1167
    platform: Portable Computing Language
    driver_version: 3.0 to 3.1
    intermittent: true
    status: [fail, crash, timeout]
    # A hang is shrunk only a little, so built-ins may be left. Without barriers it did not hang.
    message: '\A((wrong values|crash \(SIG(SEGV|ABRT)\)); barriers: [^;]*in a [^;]*; built-ins: (none|atomic_\w+);|time-out; barriers: [^;]*in a )'
    pattern: generated/test_kernels.py::test_matches_evaluator[*]

  - reason: >-
      In a kernel with a barrier, PoCL miscompiles nested loops whose bounds depend on the
      work-item: they run too few times, or never end.
    platform: Portable Computing Language
    driver_version: 3.0 to 3.1
    intermittent: true
    status: [fail, timeout]
    message: '\A(wrong values|time-out); barriers: unconditional; built-ins: (none|atomic_\w+); with: [^\n]*loop'
    pattern: generated/test_kernels.py::test_matches_evaluator[*]

  - reason: PoCL's compiler aborts on a barrier in one case of a switch.
    platform: Portable Computing Language
    driver_version: "7.1"
    intermittent: true
    status: crash
    message: '(?s)\Acrash \(SIGABRT\); barriers: [^;]*in a branch[^\n]*switch.*Could not find a dominating alternative variable'
    pattern: generated/test_kernels.py::test_matches_evaluator[*]

  - reason: PoCL miscompiles a branch on the work-item that holds barriers which nobody reaches.
    platform: Portable Computing Language
    driver_version: "7.1"
    intermittent: true
    message: '\Awrong values; barriers: [^;]*unreached in a branch[^;]*; built-ins: none;'
    pattern: generated/test_kernels.py::test_matches_evaluator[*]
