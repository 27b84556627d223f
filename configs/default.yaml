# What `kernelgate run` uses when there is no ./kernelgate.yaml: whatever this machine has.
# Every target is optional, so one that is absent is reported and does not fail the run.
# In CI, use a config whose targets are required, such as `kernelgate run cpu`.
version: 1
targets:
  - name: llvm          # clang compiles each kernel for the host
    optional: true
  - name: opencl-cpu    # an OpenCL CPU device, such as PoCL's
    optional: true
  - name: opencl        # an OpenCL GPU
    optional: true
  - name: cuda
    optional: true
