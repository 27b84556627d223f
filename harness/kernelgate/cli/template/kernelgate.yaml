# `kernelgate run` tests every suite on every target. `kernelgate devices` shows what each
# target found, and how to mend one that is unavailable.
version: 1

# A target is required unless it is optional: without its device, the run exits 3.
targets:
  - llvm                # clang compiles each kernel for the host
  - name: opencl-cpu    # an OpenCL CPU device; the `cpu` extra brings PoCL
    # expects: [fp64]   # a closed gate is then an error, and not a skip
  - name: opencl        # an OpenCL GPU
    optional: true
  - name: cuda          # needs the `cuda` extra
    optional: true

# Folders of pytest tests, from this file; or bundled suites, such as atomics or vision.
suites:
  - ./kernel_tests

# Gates of your own, beside the defaults. A test names one with @pytest.mark.gate("big_groups").
# gates:
#   big_groups: {default: max_group_size >= 512}

# Seconds for one build or launch.
timeout: 60
