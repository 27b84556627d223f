"""PoCL's optimiser takes abs_diff of two ints to be under 2^31, so a test of its sign is lost."""

import numpy as np
import pyopencl as cl
import pyopencl.array

SOURCE = "kernel void k(global int *x) { x[0] = (int)abs_diff(x[0], INT_MIN) < 0; }"

context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
for options in ([], ["-cl-opt-disable"]):
    x = cl.array.to_device(queue, np.int32([1]))
    cl.Program(context, SOURCE).build(options).k(queue, (1,), (1,), x.data).wait()
    print(f"{queue.device.driver_version} {options}: expected 1, got {x.get()[0]}")
