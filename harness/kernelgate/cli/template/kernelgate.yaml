# `kernelgate run` tests every suite on every target. `kernelgate devices` shows what each
# target found, and how to mend one that is unavailable.
version: 1

# A target is required unless it is optional: without its device, the run exits 3.
targets:
  - llvm                # clang compiles each kernel for the host, and checks every access
  - backend: llvm       # the same, with the macros and limits of an old and a new NVIDIA GPU
    arch: [sm_75, sm_120]
  # - {backend: llvm, arch: gfx90a}   # and of an AMD GPU, whose warps have 64 lanes
  - name: opencl-cpu    # an OpenCL CPU device; the `cpu` extra brings PoCL
    # expects: [fp64]   # a closed gate is then an error, and not a skip
    # limits: {max_group_size: 256, local_memory: 32 KiB}   # as a smaller device has them
  - name: opencl        # an OpenCL GPU
    optional: true
  - name: cuda          # needs the `cuda` extra
    optional: true
  - backend: cuda       # NVIDIA's compiler, with no GPU: it knows if a launch has the registers
    compile_only: true  # needs the `nvrtc` extra
    arch: [sm_75, sm_120]
    optional: true

# Folders of pytest tests, from this file; or bundled suites, such as atomics or vision.
suites:
  - ./kernel_tests

# Gates of your own, beside the defaults. A test names one with @pytest.mark.gate("big_groups").
# gates:
#   big_groups: {default: max_group_size >= 512}

# Seconds for one build or launch.
timeout: 60
