"""work_group_all must take any predicate but 0 for true. Intel's CPU runtime ANDs their bits."""

import numpy as np
import pyopencl as cl
import pyopencl.array

SOURCE = "kernel void k(global int *x) { int i = get_local_id(0); x[i] = work_group_all(x[i]); }"

context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
program = cl.Program(context, SOURCE).build(["-cl-std=CL3.0"])
x = cl.array.to_device(queue, np.array([1, 2], np.int32))
program.k(queue, (2,), (2,), x.data)
print(f"{queue.device.name}: work_group_all of 1 and 2: expected non-zero, got {x.get()}")
