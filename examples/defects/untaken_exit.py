"""An exit that no work-item takes, before a barrier. Each kernel is right without it.

PoCL 3.0 to 7.1 send every work-item down the branch that the first one takes. PoCL 7.1 also gives
each the first one's rounds of a loop, and gets the end of an exchange wrong.
"""

import numpy as np
import pyopencl as cl
import pyopencl.array

NESTED = """
kernel void k(global uint *x, global const uint *own, global const uint *limit) {
    uint me = get_local_id(0);
    barrier(CLK_GLOBAL_MEM_FENCE);
    NEST {
        if (me >= limit[0]) { EXIT }
        x[me] = 3 * x[me] + 1;
    }
    barrier(CLK_GLOBAL_MEM_FENCE);
    x[me] += 10;
}"""
EXCHANGES = """
kernel void k(global uint *x, global const uint *own, global const uint *limit) {
    local uint tile[4];
    uint me = get_local_id(0), next = (me + 1) % get_local_size(0), v = own[me];
    tile[me] = v;    barrier(CLK_LOCAL_MEM_FENCE);
    v += tile[next]; barrier(CLK_LOCAL_MEM_FENCE);
    if (limit[0] == 0) { EXIT }
    tile[me] = v;    barrier(CLK_LOCAL_MEM_FENCE);
    x[me] = v + tile[next];
}"""
KERNELS = {
    "in a branch": (NESTED.replace("NEST", "if (own[me] != 1)"), [11, 10, 11, 11]),
    "in a loop": (NESTED.replace("NEST", "for (uint i = 0; i <= own[me]; i++)"), [11, 14, 23, 11]),
    "between exchanges": (EXCHANGES, [4, 5, 2, 1]),
}
EXITS = {"no exit": "", "return": "return;", "spin": 'printf("stopped"); for (;;) {}'}

context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
if queue.device.type == cl.device_type.GPU:
    del EXITS["spin"]  # A miscompile could hang it.
for place, (source, expected) in KERNELS.items():
    for name, leave in EXITS.items():
        x, own, limit = (
            cl.array.to_device(queue, np.array(each, np.uint32))
            for each in ([0, 0, 0, 0], [0, 1, 2, 0], [4])
        )
        program = cl.Program(context, source.replace("EXIT", leave)).build()
        program.k(queue, (4,), (4,), x.data, own.data, limit.data)
        print(f"{name} {place}: expected {expected}, got {x.get().tolist()}")
