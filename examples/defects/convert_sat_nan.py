"""A saturated conversion turns NaN into 0. Some drivers give an end of the type's range."""

import numpy as np
import pyopencl as cl
import pyopencl.array

SOURCE = """
kernel void k(global const float *x, global long *out) {
    out[0] = convert_int_sat(x[0]);
    out[1] = convert_uint_sat(x[0]);
    out[2] = convert_long_sat(x[0]);
}"""

for platform in cl.get_platforms():
    context = cl.Context(platform.get_devices()[:1])
    queue = cl.CommandQueue(context)
    x = cl.array.to_device(queue, np.array([np.nan], np.float32))
    out = cl.array.to_device(queue, np.ones(3, np.int64))
    cl.Program(context, SOURCE).build().k(queue, (1,), None, x.data, out.data)
    print(f"{queue.device.driver_version}: int, uint, long: expected [0 0 0], got {out.get()}")
