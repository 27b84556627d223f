"""convert_int_rtp rounds up. Oclgrind 21.10 rounds negative numbers down."""

import numpy as np
import pyopencl as cl
import pyopencl.array

SOURCE = "kernel void k(global float *x, global int *out) { *out = convert_int_rtp(*x); }"

context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
x = cl.array.to_device(queue, np.array([-1.25], np.float32))
out = cl.array.to_device(queue, np.zeros(1, np.int32))
cl.Program(context, SOURCE).build().k(queue, (1,), None, x.data, out.data)
print(f"{queue.device.name}: convert_int_rtp(-1.25): expected [-1], got {out.get()}")
