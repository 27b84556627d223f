# For a machine with an NVIDIA GPU: `kernelgate run gpu`. It needs the `cuda` and `cpu` extras.
# Every target is required, so a lost GPU or driver makes the run exit 3.
version: 1
targets:
  - name: cuda
    expects: [fp16]     # if this gate is closed, that is an error and not a skip
  - opencl
  - opencl-cpu
