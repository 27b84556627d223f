"""The largest absolute error of CUDA's fast logarithms, sine and cosine, against its guide.

Every float of the guide's range is tried, down to 2^-12 for the sine and cosine.
"""

import numpy as np
import pycuda.autoinit  # noqa: F401
import pycuda.driver as cuda
from cuda.bindings import nvrtc

CALLS = [
    ("__logf", np.log, 0.5, 2, -21.41),
    ("__log2f", np.log2, 0.5, 2, -22),
    ("__log10f", np.log10, 0.5, 2, -24),
    ("__sinf", np.sin, 2**-12, 3.1415925, -21.41),
    ("__cosf", np.cos, 2**-12, 3.1415925, -21.19),
]
SOURCE = """
extern "C" __global__ void apply(float *x, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        x[i] = FUNCTION(x[i]);
}
"""

for name, reference, low, high, exponent in CALLS:
    source = SOURCE.replace("FUNCTION", name).encode()
    _, program = nvrtc.nvrtcCreateProgram(source, b"apply.cu", 0, [], [])
    nvrtc.nvrtcCompileProgram(program, 0, [])
    ptx = b" " * nvrtc.nvrtcGetPTXSize(program)[1]
    nvrtc.nvrtcGetPTX(program, ptx)
    apply = cuda.module_from_buffer(ptx).get_function("apply")

    first, last = np.array([low, high], np.float32).view(np.int32)
    x = np.arange(first, last + 1, dtype=np.int32).view(np.float32)
    if reference in (np.sin, np.cos):
        x = np.concatenate([x, -x])
    got = x.copy()
    apply(cuda.InOut(got), np.int32(x.size), block=(256, 1, 1), grid=(x.size // 256 + 1, 1))
    errors = abs(got - reference(x.astype(np.float64)))
    print(
        f"{name}: {np.count_nonzero(errors > 2**exponent)} of {x.size} are beyond 2^{exponent};"
        f" worst {errors.max():.5g} ({errors.max() / 2**exponent:.4f} of the bound)"
        f" at {float(x[errors.argmax()]).hex()}"
    )
