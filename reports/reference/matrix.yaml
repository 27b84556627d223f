# The targets of the reference run. docs/targets.md installs the CPU runtimes.
version: 1
targets:
  - llvm
  - {backend: llvm, arch: [sm_75, sm_120, gfx90a]}
  - {name: pocl-3.0, backend: opencl-cpu, driver: PoCL 3.0, timeout: 60}
  - {name: pocl-3.1, backend: opencl-cpu, driver: PoCL 3.1, timeout: 60}
  - name: pocl-7.1
    backend: opencl-cpu
    library: ${KERNELGATE_POCL:-${PYTHON_PREFIX}}/lib/libpocl.so.2
    driver: PoCL 7.1
    expects: [fp64, subgroups]
    timeout: 60
  - name: intel
    backend: opencl-cpu
    library: ${KERNELGATE_INTEL:-${PYTHON_PREFIX}}/lib/libintelocl.so
    platform: Intel(R) OpenCL
    expects: [fp16, fp64, subgroups]
  - {name: rusticl, backend: opencl-cpu, platform: rusticl, env: {RUSTICL_ENABLE: llvmpipe}, timeout: 300}
  - {name: oclgrind, backend: opencl-cpu, sanitize: true, timeout: 300}
  - {name: cuda, expects: [fp16]}
  - {name: opencl, fallback: false}
  # The same two for `exhaustive`, since a merge takes each target from one run.
  - {name: cuda-exhaustive, backend: cuda}
  - {name: opencl-exhaustive, backend: opencl, fallback: false}
timeout: 120
