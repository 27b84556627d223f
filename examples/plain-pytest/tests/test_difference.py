from pathlib import Path

import numpy as np
import pytest

import kernelgate

KERNEL = Path(__file__).with_name("difference.cl")
DTYPES = {"float": np.float32, "double": np.float64}


@pytest.mark.parametrize("kind", ["float", pytest.param("double", marks=pytest.mark.gate("fp64"))])
def test_each_difference_is_correctly_rounded(device, rng, kind):
    program = device.build(KERNEL, defines={"T": kind})
    x = rng.random(1001).astype(DTYPES[kind])
    y = device.empty(1000, x.dtype)
    program.difference(device.array(x), y, np.int32(y.size), global_size=1024, local_size=64)
    kernelgate.assert_close(y.get(), np.diff(x), ulp=0)


@pytest.mark.only_on("opencl", reason="only OpenCL's compiler defines __OPENCL_VERSION__")
def test_the_compiler_knows_opencl_1_2(device):
    source = "kernel void version(global int *out) { *out = __OPENCL_VERSION__; }"
    out = device.empty(1, np.int32)
    device.build(source).version(out, global_size=1)
    assert out.get()[0] >= 120
