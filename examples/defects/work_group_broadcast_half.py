"""The compiler of Intel's CPU runtime crashes on work_group_broadcast of a half."""

import pyopencl as cl

SOURCE = """
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
kernel void k(global half *x) {
    x[get_global_id(0)] = work_group_broadcast(x[get_global_id(0)], 0);
}"""

context = cl.create_some_context(interactive=False)
print(f"{context.devices[0].name}: expected the word 'built'", flush=True)
cl.Program(context, SOURCE).build(["-cl-std=CL3.0"])
print("built")
