targets: [llvm, opencl-cpu]
suites: [./tests]
