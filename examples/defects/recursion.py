"""A driver may refuse recursion or run it. PoCL 3.1 dies of SIGSEGV at the launch."""

import numpy as np
import pyopencl as cl
import pyopencl.array

SOURCE = """
uint f(uint n) { return n < 2 ? n : 3 * f(n - 1) - f(n - 2); }
kernel void k(global uint *x) { x[0] = f(x[0]); }"""

context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
try:
    program = cl.Program(context, SOURCE).build()
except cl.Error:
    print("refused")
else:
    print("it built", flush=True)
    x = cl.array.to_device(queue, np.uint32([1]))
    program.k(queue, (1,), (1,), x.data).wait()
    print("and it ran")
