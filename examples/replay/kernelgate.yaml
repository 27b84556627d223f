targets: [opencl-cpu, llvm]
systems:
  - name: blur
    pytest: [tests/]
    must_launch: ["*large*"]
    replay: [llvm]
