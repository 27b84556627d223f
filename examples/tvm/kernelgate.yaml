targets:
  - llvm
  - opencl-cpu
  - {name: cuda, optional: true}
suites: [./kernel_tests]
