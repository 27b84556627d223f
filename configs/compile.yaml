# Builds each program for GPUs that the machine need not have: `kernelgate run compile`.
# It needs the `nvrtc` extra and hipcc. `--target cuda` and `--target hip` each select their part.
version: 1
targets:
  - name: cuda
    compile_only: true
    arch: [sm_75, sm_90, sm_120]
    expects: [fp16]
  - name: hip
    arch: [gfx90a]
    expects: [fp16]
timeout: 300
