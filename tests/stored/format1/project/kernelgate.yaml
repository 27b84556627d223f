# Every key of config format 1.
version: 1
x-slow: &slow {timeout: 3}
targets:
  - <<: *slow
    name: llvm
    optional: false
    fallback: false
    requires: [max_group_size >= 1]
    expects: [fp64]
    build_options: [-DSTORED=1]
    prelude: "#define PRELUDE 1\n"
    env: {STORED: "1"}
    wrapper: [env]
    workers: 1
    compile_only: false
    sanitize: false
  - {name: absent, backend: opencl-cpu, optional: true, platform: no such, device: 0, driver: none, exclude: [other], library: /no/such/library.so}
  - {name: nvrtc, backend: cuda, compile_only: true, arch: sm_75, optional: true}
gates:
  never: {llvm: [max_group_size >= 1000000000], default: false}
suites: [./mine]
known: [written.yaml]
timeout: 60
