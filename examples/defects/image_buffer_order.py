"""PoCL aborts at the launch of a kernel that asks for the channel order of an image1d_buffer_t."""

import numpy as np
import pyopencl as cl
import pyopencl.array

SOURCE = """
kernel void k(read_only image1d_buffer_t image, global int *x) {
    x[0] = get_image_channel_order(image) == CLK_RGBA;
}"""

context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
texels = cl.Buffer(context, cl.mem_flags.READ_ONLY, 64)
layout = cl.ImageFormat(cl.channel_order.RGBA, cl.channel_type.FLOAT)
image = cl.create_image(context, cl.mem_flags.READ_ONLY, layout, shape=(4,), buffer=texels)
x = cl.array.to_device(queue, np.int32([0]))
cl.Program(context, SOURCE).build().k(queue, (1,), (1,), image, x.data).wait()
print(f"{queue.device.driver_version}: expected 1, got {x.get()[0]}")
