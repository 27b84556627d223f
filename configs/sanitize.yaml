# Races, stray accesses and undefined behaviour, with no GPU: `kernelgate run sanitize`.
# It needs the `llvm` extra and Oclgrind.
version: 1
targets:
  - {name: oclgrind, backend: opencl-cpu, sanitize: true}
  - {name: llvm-sanitized, backend: llvm, sanitize: true}
timeout: 300    # Oclgrind interprets each instruction
