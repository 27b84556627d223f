"""With unsafe math, PoCL's vector 1 / x and x / y are beyond the 2.5 ULP that still hold."""

import numpy as np
import pyopencl as cl

SOURCE = """__kernel void run(__global float4 *v)
{
    v[get_global_id(0)] = NUMERATOR / v[get_global_id(0)];
}"""
# Every float from 1 to 2.
x = (1 + np.arange(2**23) * 2.0**-23).astype(np.float32)

for platform in cl.get_platforms():
    context = cl.Context(platform.get_devices()[:1])
    queue = cl.CommandQueue(context)
    for numerator in ("0x1p+0", "0x1.03b62ep+4"):
        options = f"-cl-std=CL3.0 -cl-fast-relaxed-math -DNUMERATOR={numerator}f"
        buffer, got = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=x), np.empty_like(x)
        cl.Program(context, SOURCE).build(options).run(queue, (x.size // 4,), (64,), buffer)
        cl.enqueue_copy(queue, got, buffer)
        exact = float.fromhex(numerator) / x.astype(np.float64)
        errors = abs(got - exact) / 2.0 ** (np.frexp(exact)[1] - 24)
        print(f"{platform.version[:30]}: {numerator} / x is off by up to {errors.max():.3f} ULP")
