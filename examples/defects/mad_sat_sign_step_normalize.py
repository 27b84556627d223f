"""Built-ins that some driver gets wrong, run on each platform with PyOpenCL alone."""

import numpy as np
import pyopencl as cl

TYPES = {"int": "i4", "uint": "u4", "long": "i8", "float": "f4", "double": "f8"}
# Enough for a compiler to turn a scalar call into the vector one.
ITEMS = 64
# The type, the width, the call, each argument's value in all lanes, and the right result.
CALLS = [
    ("long", "", "mad_sat(x[0], x[1], x[2])", [-1, 2, 1 - 2**63], -(2**63)),
    ("long", "", "mad_sat(x[0], x[1], x[2])", [-2, 0, 2**63 - 1], 2**63 - 1),
    ("long", "", "mad_sat(x[0], x[1], x[2])", [-2, 0, 1], 1),
    ("int", 2, "mad_sat(x[0], x[1], x[2])", [0, 1, -(2**31)], -(2**31)),
    ("int", 2, "mad_sat(x[0], x[1], x[2])", [1, 1, -3], -2),
    ("int", "", "mad_sat(x[0], x[1], x[2])", [1, 1, -3], -2),
    ("uint", "", "mad_sat(x[0], x[1], x[2])", [2**31 - 1, 1, 2**31 + 1], 2**32 - 1),
    ("uint", 8, "mad_sat(x[0], x[1], x[2])", [2**31 - 1, 1, 2**31 + 1], 2**32 - 1),
    ("uint", 2, "mad_sat(x[0], x[1], x[2])", [1, 2**31, 0], 2**31),
    ("float", "", "sign(x[0])", [-0.0], -0.0),
    ("float", "", "step(x[0], x[1])", [0, np.nan], 1.0),
    ("double", "", "step(x[0], x[1])", [0, np.nan], 1.0),
    ("float", 2, "step(x[0], x[1])", [0, np.nan], 1.0),
    ("double", 4, "step(x[0], x[1])", [np.nan, 0], 1.0),
    ("float", "", "normalize(x[0])", [np.nan], np.nan),
    ("float", "", "normalize(x[0])", [-0.0], -0.0),
    ("float", "", "fast_normalize(x[0])", [-0.0], -0.0),
    ("float", 2, "normalize((float2)(x[0].x, x[1].x))", [0, np.nan], np.nan),
    ("float", 2, "normalize((float2)(x[0].x, x[1].x))", [np.nan, 0], np.nan),
    ("float", 2, "normalize((float2)(x[0].x, x[1].x))", [-np.inf, 0], -1.0),
    ("float", 2, "normalize(x[0])", [-0.0], -0.0),
    ("float", 4, "normalize(x[0])", [np.inf], 0.5),
    ("double", 4, "normalize(x[0])", [np.inf], 0.5),
    ("float", 2, "normalize(x[0])", [2.0**-149], 0.5**0.5),
    ("double", 2, "normalize(x[0])", [1.7e308], 0.5**0.5),
    ("double", 2, "normalize(x[0])", [2.0**-1074], 0.5**0.5),
]

for platform in cl.get_platforms():
    print(platform.name, platform.version)
    context = cl.Context(platform.get_devices()[:1])
    queue = cl.CommandQueue(context)
    for name, width, call, arguments, expected in CALLS:
        if name == "double" and not queue.device.double_fp_config:
            continue
        x = np.tile(np.array(arguments, TYPES[name]).repeat(width or 1), ITEMS)
        buffer = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=x)
        body = f"x += {len(arguments)} * get_global_id(0); x[0] = {call};"
        source = f"__kernel void run(__global {name}{width} *x) {{ {body} }}"
        cl.Program(context, source).build().run(queue, (ITEMS,), (ITEMS,), buffer)
        cl.enqueue_copy(queue, x, buffer)
        print(f"  {name}{width} {call} with x = {arguments}: expected {expected}, got {x[0]}")
