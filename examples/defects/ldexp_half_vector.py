"""Intel's CPU runtime cannot build ldexp of a half vector and a scalar exponent.

Every platform that has cl_khr_fp16 is tried. The extension lists `halfn ldexp(halfn x, int k)`.
"""

import pyopencl as cl

SOURCE = """#pragma OPENCL EXTENSION cl_khr_fp16 : enable
__kernel void run(__global half4 *x, int n) { *x = ldexp(*x, n); }"""

for platform in cl.get_platforms():
    device = platform.get_devices()[0]
    if "cl_khr_fp16" not in device.extensions:
        continue
    try:
        cl.Program(cl.Context([device]), SOURCE).build()
        print(f"{platform.version}: built")
    except cl.Error as error:
        print(f"{platform.version}: expected a program, got {error}")
