"""PoCL 7.1 cannot launch a kernel that calls get_global_offset in a loop over the dimensions.

POCL_DEBUG=err shows why: the compiled kernel has the undefined symbol _global_offset_z.
"""

import numpy as np
import pyopencl as cl
import pyopencl.array

SOURCE = """
kernel void k(global uint *x) { for (uint d = 0; d < 3; d++) x[d] = get_global_offset(d); }"""

context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
for options in ([], ["-cl-opt-disable"]):
    kernel = cl.Program(context, SOURCE).build(options).k
    x = cl.array.to_device(queue, np.zeros(3, np.uint32))
    try:
        kernel(queue, (1, 1, 1), (1, 1, 1), x.data, global_offset=(5, 6, 7)).wait()
        got = str(x.get())
    except cl.Error as error:
        got = str(error)
    print(f"{queue.device.driver_version} {options}: expected [5 6 7], got {got}")
