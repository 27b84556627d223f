"""PoCL 3.0 to 7.1 gives an alpha of 0 in an integer CL_R image, and in a CL_R image's border."""

import numpy as np
import pyopencl as cl
import pyopencl.array

SOURCE = """
constant sampler_t clamped = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
kernel void k(read_only image2d_t ints, read_only image2d_t floats, global float *alpha)
{
    alpha[0] = read_imagei(ints, clamped, (int2)(0, 0)).w;
    alpha[1] = read_imagef(floats, clamped, (int2)(-1, 0)).w;
}"""

context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
images = [cl.image_from_array(context, np.full((2, 2), 7, each)) for each in (np.int32, np.float32)]
alpha = cl.array.to_device(queue, np.full(2, -1, np.float32))
cl.Program(context, SOURCE).build().k(queue, (1,), (1,), *images, alpha.data)
print(f"{queue.device.driver_version}: expected [1. 1.], got {alpha.get()}")
