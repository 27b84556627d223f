# Defects of PoCL that generated kernels meet. See docs/suites.md for the signatures.
# examples/defects/barrier_control_flow.py shows each that names no other evidence. Oclgrind gets
# them right, and finds no fault.
known:
  # examples/defects/untaken_exit.py shows it.
  - reason: >-
      With an exit that none takes in a branch or loop before a barrier, PoCL sends every work-item
      the way that the first one goes.
    platform: Portable Computing Language
    driver_version: 3.0 to 7.1
    intermittent: true
    status: [fail, crash, timeout]
    # A hang is shrunk only a little, so built-ins may be left.
    message: '\A((wrong values|crash \(SIGSEGV\)); barriers: after an untaken exit in divergent code[^;]*; built-ins: none;|time-out; barriers: after an untaken exit in divergent code)'
    pattern: generated/test_kernels.py::test_matches_evaluator[*]

  - reason: >-
      PoCL miscompiles control flow that depends on the work-item, in a kernel that has a barrier
      inside a branch or a loop, even one that nobody reaches.
    link: https://github.com/pocl/pocl/issues/1167
    platform: Portable Computing Language
    driver_version: 3.0 to 5.0
    intermittent: true
    status: [fail, crash, timeout]
    # A hang is shrunk only a little, so built-ins may be left. Without barriers it did not hang.
    message: '\A((wrong values|crash \(SIG(SEGV|ABRT)\)); barriers: [^;]*in a [^;]*; built-ins: (none|atomic_\w+);|time-out; barriers: [^;]*in a )'
    pattern: generated/test_kernels.py::test_matches_evaluator[*]

  - reason: >-
      In a kernel with a barrier, PoCL miscompiles nested loops whose bounds depend on the
      work-item: they run too few times, or never end.
    platform: Portable Computing Language
    driver_version: 3.0 to 5.0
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

  - reason: >-
      PoCL miscompiles a barrier in a branch, even one that nobody reaches: code around it runs
      twice, in the wrong work-item, or in one past the last.
    platform: Portable Computing Language
    driver_version: "7.1"
    intermittent: true
    message: '\A(wrong values|memory damage); barriers: [^;]*in a branch[^;]*; built-ins: none;'
    pattern: generated/test_kernels.py::test_matches_evaluator[*]

  # examples/defects/barrier_reload.py shows it.
  - reason: PoCL repeats a load after a barrier, when another work-item has changed the value.
    platform: Portable Computing Language
    driver_version: "7.1"
    intermittent: true
    message: '\Awrong values; barriers: unconditional; built-ins: none; with: none\n'
    pattern: generated/test_kernels.py::test_matches_evaluator[*]

  # examples/defects/abs_diff_range.py shows it.
  - reason: PoCL's optimiser takes abs_diff of two ints to be under 2^31.
    platform: Portable Computing Language
    driver_version: 3.0 to 7.1
    intermittent: true
    message: '\Awrong values; barriers: none; built-ins: abs_diff\(uint\);'
    pattern: generated/test_kernels.py::test_matches_evaluator[*]

  # The next three are for one draw each, since their signatures would hide too much. For the last
  # two the evidence is that Oclgrind, with no finding, and llvm pass those draws of seed 0.
  - reason: PoCL miscompiles nested loops whose bounds depend on the work-item, with no barrier.
    platform: Portable Computing Language
    driver_version: "7.1"
    intermittent: true
    message: '\Awrong values; barriers: none; built-ins: none; with: loop, private array\n'
    case: generated/test_kernels.py::test_matches_evaluator[55]

  - reason: PoCL never ends loops that hold a return.
    platform: Portable Computing Language
    driver_version: "7.1"
    intermittent: true
    status: timeout
    message: '\Atime-out; barriers: none; built-ins: none; with: [^\n]*loop, return'
    case: generated/test_kernels.py::test_matches_evaluator[80]

  - reason: PoCL loses the second work-item's private array across a barrier.
    platform: Portable Computing Language
    driver_version: "7.1"
    intermittent: true
    message: '\Awrong values; barriers: unconditional; built-ins: none; with: [^\n]*private array'
    case: generated/test_kernels.py::test_matches_evaluator[158]

  # The entry for a barrier in a branch covers this draw once it is shrunk. Its smaller forms fail
  # only at times, so shrinking may give up. Intel, Rusticl, llvm and NVIDIA get the draw right.
  - reason: >-
      PoCL miscompiles a barrier in a branch, even one that nobody reaches: code around it runs
      twice, in the wrong work-item, or in one past the last.
    platform: Portable Computing Language
    driver_version: "7.1"
    intermittent: true
    message: '\Awrong values; barriers: unreached in a branch and a loop; [^\n]*\nIt is not shrunk'
    case: generated/test_kernels.py::test_matches_evaluator[138]
