"""Four promises of the OpenCL runtime that Rusticl 22.3 breaks, with PyOpenCL alone."""

import numpy as np
import pyopencl as cl

SOURCE = """
typedef struct __attribute__((packed)) { uchar flag; uint count; } Packed;
typedef struct { uchar tag; uint3 place; Packed packed; union { uint word; uchar bytes[4]; } u; } S;

__kernel void address(__global ulong *out) { *out = (size_t)out; }
__kernel void size(__global ulong *out) { *out = sizeof(S); }
__kernel void take(__global ulong *out, S s) { *out = s.tag; }
__kernel void percent(__global ulong *out) { printf("  printf, expected one sign: %%\\n"); }
"""


def run(queue, kernel, *values):
    out = np.zeros(1, np.uint64)
    buffer = cl.Buffer(queue.context, cl.mem_flags.READ_WRITE, 1000)
    event = kernel(queue, (1,), None, buffer, *values)
    cl.enqueue_copy(queue, out, buffer)
    return int(out[0]), event, buffer


for platform in cl.get_platforms():
    if not (devices := platform.get_devices()):
        continue
    print(platform.name, platform.version, flush=True)
    context = cl.Context(devices[:1])
    queue = cl.CommandQueue(context, properties=cl.command_queue_properties.PROFILING_ENABLE)
    kernels = {k.function_name: k for k in cl.Program(context, SOURCE).build().all_kernels()}
    runs = [run(queue, kernels["address"]) for _ in range(8)]
    print("  buffer addresses modulo 128, expected 0:", [address % 128 for address, *_ in runs])
    print("  end times, expected to rise:", [event.profile.end for _, event, _ in runs[:3]])
    size = run(queue, kernels["size"])[0]
    try:
        run(queue, kernels["take"], np.zeros(size, np.uint8))
        print(f"  a struct argument of sizeof = {size} bytes is taken", flush=True)
    except cl.Error as error:
        print(f"  a struct argument of sizeof = {size} bytes is refused: {error}", flush=True)
    run(queue, kernels["percent"])
