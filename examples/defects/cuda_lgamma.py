"""CUDA's double lgamma is 5 steps from the rounded value here. NVIDIA's table has seen 4."""

import gmpy2
import numpy as np
import pycuda.autoinit  # noqa: F401
from pycuda.compiler import SourceModule
from pycuda.driver import InOut

X = float.fromhex("-0x1.159053580e875p+1")

values = np.array([X])
module = SourceModule("__global__ void run(double *x) { *x = lgamma(*x); }")
module.get_function("run")(InOut(values), block=(1, 1, 1))
print(f"lgamma({X.hex()}): expected {float(gmpy2.lgamma(X)[0]).hex()}, got {values[0].hex()}")
