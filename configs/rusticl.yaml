# Mesa's rusticl on the CPU, which has no fp64: `kernelgate run rusticl`.
# apt install mesa-opencl-icd
version: 1
targets:
  - name: rusticl
    backend: opencl-cpu
    platform: rusticl
    env: {RUSTICL_ENABLE: llvmpipe}
timeout: 300    # its slowest build takes a minute of CPU
