"""An ordinary PyOpenCL test file. It knows nothing of Kernelgate."""

import numpy as np
import pyopencl as cl
import pyopencl.array
import pytest

DTYPES = {"int": np.int32, "half": np.float16, "float": np.float32, "double": np.float64}
SOURCE = """
#ifdef cl_khr_fp16
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#endif
kernel void saxpy(global const T *x, global T *y) {
    size_t i = get_global_id(0);
    y[i] += 2 * x[i];
}
"""


@pytest.mark.parametrize("kind", DTYPES)
def test_saxpy(kind):
    queue = cl.CommandQueue(cl.create_some_context(interactive=False))
    values = np.arange(64, dtype=DTYPES[kind])
    x, y = cl.array.to_device(queue, values), cl.array.to_device(queue, values)
    program = cl.Program(queue.context, SOURCE).build([f"-DT={kind}"])
    program.saxpy(queue, x.shape, None, x.data, y.data)
    np.testing.assert_array_equal(y.get(), 3 * values)
