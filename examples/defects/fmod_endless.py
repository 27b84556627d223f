"""PoCL's fmod, remainder and remquo of a double8 hang or go wrong on a CPU with AVX-512.

Usage: fmod_endless.py DRIVER [FUNCTION], such as fmod_endless.py "PoCL 3.1" remquo
"""

import math
import os
import sys
import threading

import numpy as np
import pyopencl as cl

name = sys.argv[2] if len(sys.argv) > 2 else "fmod"
call = f"{name}(x[0], x[1]{', &n' if name == 'remquo' else ''})"
reference = math.fmod if name == "fmod" else math.remainder
source = f"__kernel void run(__global double8 *x) {{ int8 n; x[0] = {call}; }}"

platform = next(each for each in cl.get_platforms() if sys.argv[1] in each.version)
context = cl.Context(platform.get_devices()[:1])
queue = cl.CommandQueue(context)
kernel = cl.Program(context, source).build().run


def give_up() -> None:
    print("expected a result, got none after 10 s", flush=True)
    os._exit(1)


# The first call compiles the kernel. In the second, one lane divides by zero beside a subnormal.
for x, y in (((7.0, 7.0), (2.0, 2.0)), ((1e-316, 4e-317), (0.0, 7e-320))):
    print(f"{platform.version}: {name}({x}, {y}): ", end="")
    values = np.concatenate([np.resize(x, 8), np.resize(y, 8)])
    buffer = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=values)
    watchdog = threading.Timer(10, give_up)
    watchdog.start()
    kernel(queue, (1,), None, buffer)
    cl.enqueue_copy(queue, values, buffer)
    watchdog.cancel()
    print(f"in the second lane expected {reference(x[1], y[1])}, got {values[1]}")
