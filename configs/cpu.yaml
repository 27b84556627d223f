# For a machine with no GPU: `kernelgate run cpu`. The `cpu` extra installs all that it needs.
# Both targets are required, so the run exits 3 if either is unavailable.
version: 1
targets:
  - llvm          # clang compiles each kernel for the host
  - opencl-cpu    # an OpenCL CPU device, such as PoCL's
