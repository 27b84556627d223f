"""Barriers after a return that no work-item takes. PoCL 7.1 gets them wrong in larger groups."""

import numpy as np
import pyopencl as cl
import pyopencl.array

SOURCE = """
#define ME ((uint)((get_local_id(2) * get_local_size(1) + get_local_id(1)) * get_local_size(0) \\
                   + get_local_id(0)))
#define SIZE ((uint)(get_local_size(0) * get_local_size(1) * get_local_size(2)))
#define EXCHANGE                                                    \\
    tile[ME] = v;                                                   \\
    barrier(CLK_LOCAL_MEM_FENCE);                                   \\
    v = stir(stir(v, tile[(ME + 1) % SIZE]), tile[SIZE - 1 - ME]);  \\
    barrier(CLK_LOCAL_MEM_FENCE)

uint stir(uint state, uint word) { return (state ^ state >> 15) * 2654435761u + word; }

kernel void k(global uint *x, uint limit) {
    local uint tile[64];
    uint v = x[ME];
    if ((limit & 7) == 0) return;
    EXCHANGE;
    if (ME >= limit) return;
    EXCHANGE;
    x[ME] = v;
}"""


def stir(state, word):
    return (state ^ state >> 15) * np.uint32(2654435761) + word


expected = first = np.arange(64, dtype=np.uint32)
for _ in range(2):
    expected = stir(stir(expected, np.roll(expected, -1)), expected[::-1])

context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
x = cl.array.to_device(queue, first)
cl.Program(context, SOURCE).build().k(queue, (64,), (64,), x.data, np.uint32(453))
print(f"expected no wrong value, got {np.count_nonzero(x.get() != expected)}")
