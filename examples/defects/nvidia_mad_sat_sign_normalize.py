"""Three built-ins that NVIDIA's OpenCL gets wrong, run on each platform with PyOpenCL alone."""

import numpy as np
import pyopencl as cl

CALLS = [
    ("long", np.int64, "mad_sat(x[0], x[1], x[2])", [-1, 2, 1 - 2**63], -(2**63)),
    ("float", np.float32, "sign(x[0])", [-0.0], -0.0),
    ("float", np.float32, "normalize((float2)(x[0], x[1])).y", [0, np.inf], 1.0),
]

for platform in cl.get_platforms():
    print(platform.version)
    context = cl.Context(platform.get_devices()[:1])
    queue = cl.CommandQueue(context)
    for name, dtype, call, arguments, expected in CALLS:
        x = np.array(arguments, dtype)
        buffer = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=x)
        source = f"__kernel void run(__global {name} *x) {{ x[0] = {call}; }}"
        cl.Program(context, source).build().run(queue, (1,), None, buffer)
        cl.enqueue_copy(queue, x, buffer)
        print(f"  {call} with x = {arguments}: expected {expected}, got {x[0]}")
