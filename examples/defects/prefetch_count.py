"""prefetch's count is a size_t (OpenCL C 1.2, 6.12.10). NVIDIA's OpenCL refuses a uint."""

import pyopencl as cl

SOURCE = "kernel void k(global const int *x, uint n) { prefetch(x, n); }"

try:
    cl.Program(cl.create_some_context(interactive=False), SOURCE).build()
except cl.Error as error:
    print(
        "expected it to build, but:",
        *(each for each in str(error).splitlines() if "error:" in each),
    )
else:
    print("built, as expected")
