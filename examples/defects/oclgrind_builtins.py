"""Integer, common and relational built-ins that Oclgrind 21.10 gets wrong. PyOpenCL alone."""

import numpy as np
import pyopencl as cl

TYPES = {"long": "i8", "float": "f4", "double": "f8"}
CALLS = [
    ("long", "min(vload4(0, x), x[4]).w", [-9, 2, 3, 4, -7], -7),
    ("long", "max(vload4(0, x), x[4]).w", [9, 2, 3, 4, 7], 7),
    ("long", "clamp(vload4(0, x), x[4], x[5]).w", [8, 2, 3, 4, 7, 9], 7),
    ("long", "add_sat(x[0], x[0])", [-(2**63)], -(2**63)),
    ("long", "sub_sat(x[0], x[1])", [0, -(2**63)], 2**63 - 1),
    ("long", "mad_sat(x[0], x[1], x[2])", [1 - 2**63, -2, -(2**63)], 2**63 - 2),
    ("long", 'printf("")', [5], 0),
    ("float", "sign(x[0])", [0.0], 0.0),
    ("double", "sign(x[0])", [0.0], 0.0),
    ("float", "isnormal(x[0])", [2.0**-149], 0.0),
    ("float", "bitselect(x[0], x[1], x[2])", [1, 1.5, 2.0**-127], 1.5),
]

context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
for name, call, arguments, expected in CALLS:
    x = np.array(arguments, TYPES[name])
    buffer = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=x)
    source = f"__kernel void run(__global {name} *x) {{ x[0] = {call}; }}"
    cl.Program(context, source).build().run(queue, (1,), None, buffer)
    cl.enqueue_copy(queue, x, buffer)
    print(f"{name} {call} with x = {arguments}: expected {expected}, got {x[0]}")
