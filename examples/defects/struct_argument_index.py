"""An array in a struct argument, indexed in a loop that only some work-items enter.

Rusticl 22.3 on llvmpipe dies of SIGSEGV, or gives wrong sums.
"""

import numpy as np
import pyopencl as cl

SOURCE = """
typedef struct { int count; int terms[6]; } Terms;

__kernel void run(__global int *out, int n, Terms given) {
    int i = get_global_id(0);
    if (i < n) {
        int sum = 0;
        for (int k = given.count - 1; k >= 0; k--) sum += given.terms[k];
        out[i] = sum;
    }
}
"""

for platform in cl.get_platforms():
    if not (devices := platform.get_devices()):
        continue
    print(platform.name, platform.version, flush=True)
    context = cl.Context(devices[:1])
    queue = cl.CommandQueue(context)
    out = np.zeros(5, np.int32)
    buffer = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=out)
    given = np.int32([3, 1, 20, 300, 0, 0, 0])
    cl.Program(context, SOURCE).build().run(queue, (64,), (64,), buffer, np.int32(5), given)
    cl.enqueue_copy(queue, out, buffer)
    print(f"  expected 321 five times, got {out}")
