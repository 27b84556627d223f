"""atomic_compare_exchange on a float is in OpenCL C 3.0. NVIDIA cannot link it; Rusticl aborts."""

import pyopencl as cl

SOURCE = """
kernel void k(global atomic_float *cell, global int *done) {
    float seen = 0;
    *done = atomic_compare_exchange_strong_explicit(
        cell, &seen, 1.0f, memory_order_relaxed, memory_order_relaxed, memory_scope_work_group);
}"""

for platform in cl.get_platforms():
    device = platform.get_devices()[0]
    try:
        cl.Program(cl.Context([device]), SOURCE).build("-cl-std=CL3.0")
        print(f"{device.driver_version}: expected a build, got one")
    except cl.Error as error:
        print(f"{device.driver_version}: expected a build, got {error}")
