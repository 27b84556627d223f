"""PoCL 5.0 aborts in a sub-group function if the work-group has one work-item."""

import numpy as np
import pyopencl as cl
import pyopencl.array

SOURCE = """
kernel void k(global int *x) { x[get_global_id(0)] = sub_group_reduce_add(x[get_global_id(0)]); }"""

context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
kernel = cl.Program(context, SOURCE).build(["-cl-std=CL3.0"]).k
x = cl.array.to_device(queue, np.array([7], np.int32))
kernel(queue, (1,), (1,), x.data)
print(f"{queue.device.driver_version}: expected [7], got {x.get()}")
