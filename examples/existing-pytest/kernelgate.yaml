targets: [opencl-cpu]
systems:
  - name: saxpy
    pytest: [tests/]
    gates: {"*half*": [fp16], "*double*": [fp64]}
    min_passed: 2
