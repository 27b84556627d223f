"""Valid kernels with a barrier that PoCL gets wrong, shrunk from generated ones.

The first five fail on PoCL 3.1, the sixth on PoCL 5.0, and the others on PoCL 7.1.
PyOpenCL alone. Each runs in a process of its own, since some crash or hang.
`oclgrind --data-races python THIS` gives the expected values, and reports nothing.
"""

import subprocess
import sys

import numpy as np
import pyopencl as cl
import pyopencl.array

HEAD = "kernel void k(global const uint *in, global uint *out) { uint me = get_local_id(0);"
UNREACHED = """
    for (%s uint i = 0; i < me %% 3; i++) {
        if ((me & 255) < in[3]) out[me] += 1;
        else barrier(CLK_LOCAL_MEM_FENCE);
    }"""
KERNELS = {
    "unreached barrier in a loop": (UNREACHED % "volatile", [0, 1, 2, 0]),
    "the same, with a plain counter": (UNREACHED % "", [0, 1]),
    "the same, in two branches": (
        """
        out[me] += 1;
        for (volatile uint i = 0; i < 1; i++) {
            if (me % 3) {
                if (in[0] != 7) out[me] += 2;
                else barrier(CLK_LOCAL_MEM_FENCE);
                out[me] += 3;
            }
        }""",
        [1],
    ),
    "barrier after a return that nobody takes": (
        """
        if (me >= in[3]) return;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (me <= 1) return;
        if (in[me % 3]) return;
        out[me] += 1;""",
        [0, 0, 1, 1],
    ),
    "nested loops before a barrier": (
        """
        uint v = me;
        for (uint i = 0; i < (me & 3) + 1; i++)
            for (uint j = 0; j < i % 3; j++) v += v;
        barrier(CLK_LOCAL_MEM_FENCE);
        out[me] = v;""",
        [0, 2, 16, 24],
    ),
    "unreached barriers in nested branches": (
        """
        uint gid = get_global_id(0);
        if ((me & 255) == in[3]) {
            if (me) {
                out[gid] += 1;
                barrier(CLK_LOCAL_MEM_FENCE);
            } else {
                out[gid] += 2;
            }
            barrier(CLK_LOCAL_MEM_FENCE);
        }
        out[gid] += 3;""",
        [3, 3, 3, 3],
    ),
    "barrier in a branch, in a group of one": (
        """
        out[get_global_id(0)] += 1;
        if (me == in[0]) barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);""",
        [1],
    ),
    "nested loops and no barrier": (
        """
        uint v = 0, table[5] = {in[me], 1, 2, v, 8};
        for (uint i = 0; i < (me & 3) + 1; i++)
            for (uint j = 0; j < i % 3; j++) v = 1;
        out[me] = table[~v % 5];""",
        [0, 8],
    ),
    "two unreached barriers in a branch": (
        """
        if (me % 5 == 1) {
            if (in[0] == 1) {
                barrier(CLK_LOCAL_MEM_FENCE);
                barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
            }
            out[me] += 1;
        }""",
        [0, 1, 0, 0],
    ),
    "barrier in a switch": (
        """
        uint gid = get_global_id(0), size = get_local_size(0);
        switch (in[0] - size) {
        case 1:
            out[gid] += 1;
            break;
        case 3:
            barrier(CLK_LOCAL_MEM_FENCE);
            out[gid] += 2;
        }""",
        [0, 0],
    ),
}

if len(sys.argv) > 1:
    context = cl.create_some_context(interactive=False)
    queue = cl.CommandQueue(context)
    given, out = (cl.array.to_device(queue, np.uint32([0, 0, 0, last])) for last in (99, 0))
    body, expected = KERNELS[sys.argv[1]]
    kernel, size = cl.Program(context, HEAD + body + "}").build().k, len(expected)
    kernel(queue, (size,), (size,), given.data, out.data)
    print(f"{out.get()[:size].tolist()} on {queue.device.driver_version}")
else:
    for name, (_, expected) in KERNELS.items():
        try:
            ran = subprocess.run(
                [sys.executable, __file__, name], stdout=subprocess.PIPE, text=True, timeout=30
            )
            got = ran.stdout.strip() or f"exit code {ran.returncode}"
        except subprocess.TimeoutExpired:
            got = "no end after 30 s"
        print(f"{name}: expected {expected}, got {got}", flush=True)
