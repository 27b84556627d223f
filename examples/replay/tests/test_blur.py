"""An ordinary PyOpenCL function with its tests. It knows nothing of Kernelgate."""

import numpy as np
import pyopencl as cl
import pyopencl.array
import pytest

SOURCE = """
kernel void blur(global const float *x, global float *y, int count) {
    int i = get_global_id(0);
    if (i < count)
        y[i] = (x[i] + x[i + 1]) / 2;
}
"""


def blur(values):
    if values.size < 16:  # Too few to be worth a launch.
        return (values[:-1] + values[1:]) / 2
    queue = cl.CommandQueue(cl.create_some_context(interactive=False))
    x, y = cl.array.to_device(queue, values), cl.array.empty(queue, values.size - 1, np.float32)
    kernel = cl.Program(queue.context, SOURCE).build().blur
    kernel(queue, x.shape, None, x.data, y.data, np.int32(y.size))
    return y.get()


@pytest.mark.parametrize("count", [8, 100], ids=["small", "large"])
def test_blur(count):
    values = np.arange(count, dtype=np.float32)
    np.testing.assert_array_equal(blur(values), values[:-1] + 0.5)
