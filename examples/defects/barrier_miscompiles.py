"""Valid kernels with barriers that PoCL gets wrong. The last aborts PoCL 3.0 and 3.1."""

import numpy as np
import pyopencl as cl
import pyopencl.array

SOURCE = """
kernel void unreached(global int *x, int zero) {
    int me = get_local_id(0), sum = x[me];
    for (int t = 0; t <= me; t++) {
        sum = 3 * sum + t;
        if (zero) barrier(CLK_LOCAL_MEM_FENCE);
    }
    x[me] = sum;
}
kernel void in_switch(global int *x, int zero) {
    int me = get_local_id(0), v = x[me];
    switch (zero) {
    case 0:
        barrier(CLK_GLOBAL_MEM_FENCE);
        x[me] = v + 5;
        barrier(CLK_GLOBAL_MEM_FENCE);
        v += x[1 - me];
        barrier(CLK_GLOBAL_MEM_FENCE);
        break;
    case 3:
        v *= v;
    case 5:
        barrier(CLK_GLOBAL_MEM_FENCE);
        v += x[1 - me];
        barrier(CLK_GLOBAL_MEM_FENCE);
        break;
    default:
        v *= 7;
    }
    x[me] = v;
}
"""
EXPECTED = {"unreached": [0, 10, 59, 261], "in_switch": [6, 6]}

context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
for name, expected in EXPECTED.items():
    kernel = cl.Kernel(cl.Program(context, SOURCE).build(), name)
    x = cl.array.to_device(queue, np.arange(len(expected), dtype=np.int32))
    kernel(queue, x.shape, x.shape, x.data, np.int32(0))
    print(f"{name}: expected {expected}, got {x.get().tolist()}", flush=True)
