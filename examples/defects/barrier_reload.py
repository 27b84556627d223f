"""Each work-item takes its neighbour's value, twice. PoCL 7.1 repeats a load after the barrier."""

import numpy as np
import pyopencl as cl
import pyopencl.array

STEP = """
    tile[me] = v;
    barrier(CLK_LOCAL_MEM_FENCE);
    v = tile[(me + 1) % 5];
    barrier(CLK_LOCAL_MEM_FENCE);"""
SOURCE = f"""
kernel void k(global int *x) {{
    local int tile[5];
    int me = get_local_id(0), v = x[me];{STEP * 2}
    x[me] = v;
}}"""

context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
x = cl.array.to_device(queue, np.int32([0, 1, 2, 3, 4]))
cl.Program(context, SOURCE).build().k(queue, (5,), (5,), x.data)
print("expected [2 3 4 0 1], got", x.get())
