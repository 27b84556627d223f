targets:
  - llvm
  - {name: cuda, optional: true}
suites: [./kernels]
