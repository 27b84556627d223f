"""Sound kernels that Oclgrind 21.10's check of uninitialised values reports, or gives up on.

PyOpenCL alone. Run it as `oclgrind --uninitialized python THIS`, or with OCL_ICD_VENDORS naming
Oclgrind's library and OCLGRIND_UNINITIALIZED=1. It should print nothing but the headings.
"""

import numpy as np
import pyopencl as cl

SOURCE = """
__kernel void copy(__global ulong *x) { x[1] = x[0] + x[99]; }
__kernel void sine(__global float *x) { float cosine; x[1] = sincos(x[0], &cosine); }
__kernel void fetch(__global float4 *x, __read_only image2d_t image)
{
    x[get_global_id(0)] = read_imagef(image, (int2)0);
}
__kernel void mix_up(__global ulong2 *x)
{
    size_t i = get_global_id(0);
    x[i] = shuffle(x[i], (ulong2)(i, 7));
}
__kernel void narrow(__global double *x)
{
    size_t i = get_global_id(0);
    vstore_half(x[i], 0, (__global half *)(x + i));
}
__kernel void join(__global float4 *x)
{
    float2 a = x[0].lo, b = x[1].hi;
    x[2] = (float4)(a, b);
}
"""

context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
program = cl.Program(context, SOURCE).build("-cl-opt-disable")
ones = np.ones(1 << 14, np.uint64)
buffers = [cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=ones) for _ in range(6)]

print("after a host write to part of a written buffer:", flush=True)
cl.enqueue_copy(queue, buffers[0], ones[:1], dst_offset=8)
program.copy(queue, (1,), None, buffers[0]).wait()

print("sincos with a private pointer:", flush=True)
program.sine(queue, (1,), None, buffers[1]).wait()

print("read_imagef:", flush=True)
image = cl.image_from_array(context, np.ones((2, 2, 4), np.float32), 4)
program.fetch(queue, (64,), (64,), buffers[2], image).wait()

print("shuffle:", flush=True)
program.mix_up(queue, (8192,), (64,), buffers[3]).wait()

print("vstore_half of a double:", flush=True)
program.narrow(queue, (8192,), (64,), buffers[4]).wait()

print("a vector made of vectors:", flush=True)
program.join(queue, (1,), None, buffers[5]).wait()
