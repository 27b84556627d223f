# PoCL 7: `kernelgate run pocl-latest`.
# micromamba create -p PREFIX -c conda-forge pocl-cpu=7, and set KERNELGATE_POCL to PREFIX.
version: 1
targets:
  - name: pocl-latest
    backend: opencl-cpu
    library: ${KERNELGATE_POCL:-${PYTHON_PREFIX}}/lib/libpocl.so.2
    driver: PoCL 7
    expects: [fp64, subgroups]
timeout: 120
