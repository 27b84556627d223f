targets: [opencl-cpu]
suites: [./programs]
