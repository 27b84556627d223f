targets:
  - llvm
  - name: llvm-sanitized    # threads in a shuffled order, and checks for undefined behaviour
    backend: llvm
    sanitize: true
suites: [./kernels]
