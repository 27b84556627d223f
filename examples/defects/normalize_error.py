"""normalize of n floats against MPFR, on each platform. The specification allows 2 + n ULP."""

import gmpy2
import numpy as np
import pyopencl as cl

VECTORS = [
    ["-0x1.c6baecp+105", "0x1.017bdap+102"],
    ["-0x1.b8c52cp-51", "-0x1.8f03cp-54", "-0x0p+0"],
]

gmpy2.get_context().precision = 200
for platform in cl.get_platforms():
    print(platform.name, platform.version)
    context = cl.Context(platform.get_devices()[:1])
    queue = cl.CommandQueue(context)
    for vector in VECTORS:
        n, lanes = len(vector), list(map(float.fromhex, vector))
        exact = lanes[0] / gmpy2.sqrt(sum(gmpy2.square(lane) for lane in lanes))
        x = np.array(lanes, np.float32)
        buffer = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=x)
        body = f"vstore{n}(normalize(vload{n}(0, x)), 0, x);"
        source = f"__kernel void run(__global float *x) {{ {body} }}"
        cl.Program(context, source).build().run(queue, (1,), (1,), buffer)
        cl.enqueue_copy(queue, x, buffer)
        error = abs(float(x[0]) - exact) / float(np.spacing(np.float32(abs(exact))))
        print(f"  normalize({', '.join(vector)}).x: {error:.2f} ULP off, {2 + n} allowed")
