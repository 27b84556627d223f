"""PoCL's scalar normalize gives 0 for a NaN. OpenCL C: a NaN in any element gives all NaNs."""

import numpy as np
import pyopencl as cl

SOURCE = "__kernel void run(__global T *x) { x[0] = normalize(x[0]); }"

for platform in cl.get_platforms():
    context = cl.Context(platform.get_devices()[:1])
    queue = cl.CommandQueue(context)
    for name, dtype in (("float", np.float32), ("double", np.float64)):
        x = np.array([np.nan], dtype)
        buffer = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=x)
        cl.Program(context, SOURCE).build(f"-DT={name}").run(queue, (1,), None, buffer)
        cl.enqueue_copy(queue, x, buffer)
        print(f"{platform.version}: normalize(({name})NAN): expected nan, got {x[0]}")
