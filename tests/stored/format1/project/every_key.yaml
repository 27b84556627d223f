# The keys that kernelgate.yaml leaves out.
targets:
  - {name: clang, backend: llvm, compiler: clang}
  - {name: checked, backend: cuda, sanitize: true, tools: [memcheck]}
  - {name: old, backend: cuda, compile_only: true, arch: sm_75}
systems:
  - name: lib
    pytest: [mine]
    python: python3
    env: {default: {MODE: fast}}
    gates: {"*double*": fp64}
    min_passed: 2
    timeout: 30
  - {name: app, build: [make], build_timeout: 90, command: [./app], junit: app.xml}
