"""shuffle on 64-bit lanes and on half, and what printf returns, with PyOpenCL alone."""

import numpy as np
import pyopencl as cl

ITEMS = 64
SHUFFLE = """
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
__kernel void run(__global T *x, __global const U *mask) {
    size_t i = get_global_id(0);
    x[i] = shuffle(x[i], mask[i]);
}
"""
PRINTF = '__kernel void run(__global int *x) { *x = printf("  printed\\n"); }'


def run(queue, source, options, items, *arrays):
    flags = cl.mem_flags.COPY_HOST_PTR
    buffers = [cl.Buffer(queue.context, flags, hostbuf=each) for each in arrays]
    cl.Program(queue.context, source).build(options).run(queue, (items,), (items,), *buffers)
    result = np.empty_like(arrays[0])
    cl.enqueue_copy(queue, result, buffers[0])
    return result


for platform in cl.get_platforms():
    if not (devices := platform.get_devices()):
        continue
    print(platform.name, platform.version)
    context = cl.Context(devices[:1])
    queue = cl.CommandQueue(context)
    rng = np.random.default_rng(0)
    for name, dtype, mask_name in (("ulong", np.uint64, "ulong"), ("half", np.uint16, "ushort")):
        if name == "half" and "cl_khr_fp16" not in queue.device.extensions:
            continue
        x, mask = rng.integers(np.iinfo(dtype).max, size=(2, ITEMS, 4), dtype=dtype)
        try:
            got = run(queue, SHUFFLE, f"-DT={name}4 -DU={mask_name}4", ITEMS, x, mask)
        except cl.RuntimeError as error:
            print(f"  shuffle of {name}4 does not build: {str(error).splitlines()[-5:]}")
            continue
        wrong = got != np.take_along_axis(x, (mask % 4).astype(int), 1)
        print(f"  shuffle of {name}4: {wrong.sum()} of {wrong.size} lanes are wrong")
    print(f"  printf returned {run(queue, PRINTF, '', 1, np.int32([-1]))[0]}, expected 0")
