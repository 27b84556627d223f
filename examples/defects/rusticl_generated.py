"""Shrunk random kernels that Rusticl 22.3 on llvmpipe gets wrong or dies of. Name one, or none."""

import sys

import numpy as np
import pyopencl as cl
import pyopencl.array

#: A kernel's body, `in`, and what it leaves in `out`, which has a value for each work-item.
KERNELS = {
    "load_in_loop": (
        """uint v = 1, i = 0;
        do v = 0xffffffffu - in[0]; while (++i < (me & 1) + 1);
        out[me] = v;""",
        [1],
        [0xFFFFFFFE] * 2,
    ),
    "vector_array": (
        "ulong3 a[2] = {(ulong3)(6), (ulong3)(0xffffffffffffffffuL)}; out[me] = a[1].s2;",
        [0],
        [0xFFFFFFFF] * 2,
    ),
    "unreached_barrier": (
        """if ((me & 3) == 1) {
            for (uint i = 0; i < me % 3; i++) {
                if (!((me & 255) >= in[0])) continue; else barrier(CLK_LOCAL_MEM_FENCE);
                if (me % 5) break;
            }
            out[me] += 1;
        }""",
        [99],
        [0, 1, 0, 0] * 3,
    ),
    "local_char": (
        """local char tile[2];
        char v = in[me % 8];
        tile[me] = v - v;
        for (uint i = 0; i < (me & 3); i++) tile[me] = 1;
        out[me % 3] = tile[me];
        tile[me] = v ? (char)109 : v;""",
        [0, 0],
        [0, 1],
    ),
}

context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
for name in sys.argv[1:] or KERNELS:
    body, given, expected = KERNELS[name]
    source = f"""kernel void k(global const uint *in, global uint *out) {{
        uint me = get_local_id(0); {body} }}"""
    inputs = cl.array.to_device(queue, np.uint32(given))
    out = cl.array.to_device(queue, np.zeros(len(expected), np.uint32))
    cl.Program(context, source).build().k(queue, out.shape, out.shape, inputs.data, out.data)
    print(f"{name}: expected {expected}, got {out.get().tolist()}", flush=True)
