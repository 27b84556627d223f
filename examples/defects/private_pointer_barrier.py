"""A pointer to one of two private variables, used across barriers. PoCL 3.1 gets it wrong."""

import numpy as np
import pyopencl as cl
import pyopencl.array

SOURCE = """
#define ME (get_local_id(1) * get_local_size(0) + get_local_id(0))
#define STEP                                   \\
    tile[ME] = word;                           \\
    barrier(CLK_LOCAL_MEM_FENCE);              \\
    word = stir(word, tile[(ME + 1) % 15]);    \\
    barrier(CLK_LOCAL_MEM_FENCE);              \\
    *side += word;                             \\
    side = word & 16 ? &left : &right

uint stir(uint state, uint word) { return (state ^ state >> 15) * 2654435761u + word; }

kernel void k(global uint *x) {
    local uint tile[64];
    uint word = x[ME], left = 1, right = 2, *side = &left;
    STEP; STEP; STEP;
    x[ME] = stir(stir(left, right), *side);
}"""


def stir(state, word):
    return (state ^ state >> 15) * np.uint32(2654435761) + word


words = first = np.random.default_rng(0).integers(0, 1000, 15, np.uint32)
sides, side = np.uint32([[1] * 15, [2] * 15]), (np.zeros(15, int), np.arange(15))
for _ in range(3):
    words = stir(words, np.roll(words, -1))
    sides[side] += words
    side = np.where(words & 16, 0, 1), np.arange(15)
expected = stir(stir(*sides), sides[side])

context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
for options in ([], ["-cl-opt-disable"]):
    x = cl.array.to_device(queue, first)
    cl.Program(context, SOURCE).build(options).k(queue, (5, 3), (5, 3), x.data)
    print(f"{options}: expected no wrong work-item, got {np.flatnonzero(x.get() != expected)}")
