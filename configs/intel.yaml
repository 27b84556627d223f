# Intel's CPU runtime, which has fp16 and sub-groups: `kernelgate run intel`.
# pip install intel-opencl-rt intel-cmplr-lib-rt, or set KERNELGATE_INTEL to its prefix.
version: 1
targets:
  - name: intel
    backend: opencl-cpu
    # pip's .icd file holds a placeholder, so the loader cannot find this by itself.
    library: ${KERNELGATE_INTEL:-${PYTHON_PREFIX}}/lib/libintelocl.so
    platform: Intel(R) OpenCL
    expects: [fp16, fp64, subgroups]
timeout: 120
