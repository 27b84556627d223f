"""_rtp rounds up and _rtn down. Oclgrind 21.10 swaps them for a negative number."""

import numpy as np
import pyopencl as cl
import pyopencl.array

SOURCE = """
kernel void k(global float *x, global int *out) {
    out[0] = convert_int_rtp(*x);
    out[1] = convert_int_rtn(*x);
}"""

context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
x = cl.array.to_device(queue, np.array([-1.25], np.float32))
out = cl.array.to_device(queue, np.zeros(2, np.int32))
cl.Program(context, SOURCE).build().k(queue, (1,), None, x.data, out.data)
print(f"{queue.device.name}: _rtp and _rtn of -1.25: expected [-1 -2], got {out.get()}")
