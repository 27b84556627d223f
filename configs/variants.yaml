# One PoCL, with three sets of build options: `kernelgate run variants`. It needs the `cpu` extra.
version: 1
x-pocl: &pocl {backend: opencl-cpu, platform: Portable Computing Language}
targets:
  - <<: *pocl
    name: no-opt
    build_options: [-cl-opt-disable]
  - <<: *pocl
    name: cl3
    requires: [opencl_c >= 3.0]
    build_options: [-cl-std=CL3.0]
  - <<: *pocl
    name: relaxed     # looser bounds, finite inputs, and closed gates where no bound is left
    build_options: [-cl-fast-relaxed-math]
timeout: 60     # at `full`, PoCL 3 can hang in six known cases, and each costs this long
