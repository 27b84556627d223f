"""A stand-in for nvcc, whose programs run their kernels on the llvm backend."""
