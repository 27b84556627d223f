"""CUDA's jn and jnf give NaN at x = 0 for orders from 2 up, where the value is 0."""

import gmpy2
import numpy as np
import pycuda.autoinit  # noqa: F401
import pycuda.driver as cuda
from cuda.bindings import nvrtc

SOURCE = b"""
extern "C" __global__ void bessel(double *out, int n, double x)
{
    out[0] = jnf(n, x);
    out[1] = jn(n, x);
}
"""

_, program = nvrtc.nvrtcCreateProgram(SOURCE, b"bessel.cu", 0, [], [])
nvrtc.nvrtcCompileProgram(program, 0, [])
ptx = b" " * nvrtc.nvrtcGetPTXSize(program)[1]
nvrtc.nvrtcGetPTX(program, ptx)
bessel = cuda.module_from_buffer(ptx).get_function("bessel")

for n, x in ((1, 0.0), (2, 0.0), (128, 0.0), (128, 2.0**-8)):
    out = np.zeros(2)
    bessel(cuda.Out(out), np.int32(n), np.float64(x), block=(1, 1, 1))
    print(
        f"jn({n}, {x}): expected {float(gmpy2.jn(n, x))}, got {out[0]} (float), {out[1]} (double)"
    )
