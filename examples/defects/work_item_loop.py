"""PoCL 7.1 cannot link a kernel in which a loop asks get_num_groups about each dimension.

The launch fails, unless an earlier program had a kernel of the same name: then that kernel runs
instead. With --more, that process goes on to crash when PoCL unloads its oldest kernels.
"""

import sys

import numpy as np
import pyopencl as cl
import pyopencl.array

SOURCE = "kernel void NAME(global uint *x) { for (uint d = 0; d < 3; d++) x[d] = QUERY(d); }"

context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)


def show(name: str, query: str, expected: list[int]) -> None:
    program = cl.Program(context, SOURCE).build([f"-DNAME={name}", f"-DQUERY={query}"])
    x = cl.array.to_device(queue, np.zeros(3, np.uint32))
    try:
        cl.Kernel(program, name)(queue, (10, 18, 28), (2, 3, 4), x.data).wait()
        got = str(x.get().tolist())
    except cl.Error as error:
        got = str(error)
    print(f"{query} in {name}: expected {expected}, got {got}", flush=True)


show("first", "get_local_size", [2, 3, 4])
show("first", "get_num_groups", [5, 6, 7])
if "--more" in sys.argv:
    for number in range(200):
        show(f"more{number}", "get_local_size", [2, 3, 4])
show("second", "get_num_groups", [5, 6, 7])
