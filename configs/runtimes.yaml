# Five CPU runtimes side by side: `kernelgate run runtimes`. docs/targets.md installs them.
# Each is required. `--target NAME` takes those that you have.
version: 1
targets:
  - llvm
  - name: pocl-3.1
    backend: opencl-cpu
    driver: PoCL 3.1
    timeout: 60     # at `full`, it can hang in six known cases, and each costs this long
  - name: pocl-latest
    backend: opencl-cpu
    library: ${KERNELGATE_POCL:-${PYTHON_PREFIX}}/lib/libpocl.so.2
    driver: PoCL 7
    expects: [fp64, subgroups]
  - name: intel
    backend: opencl-cpu
    library: ${KERNELGATE_INTEL:-${PYTHON_PREFIX}}/lib/libintelocl.so
    platform: Intel(R) OpenCL
    expects: [fp16, fp64, subgroups]
  - name: rusticl
    backend: opencl-cpu
    platform: rusticl
    env: {RUSTICL_ENABLE: llvmpipe}
    timeout: 300    # its slowest build takes a minute of CPU
timeout: 120
