"""Beyond the last dimension a size is 1 and an id is 0 (OpenCL C 1.2, 6.12.1).

PoCL 3.1 and Oclgrind give sizes of 0. Rusticl answers for the third dimension. PoCL 7.1 crashes
on a huge constant.
"""

import numpy as np
import pyopencl as cl
import pyopencl.array

SOURCE = """
kernel void k(global uint *x, uint d) {
    x[0] = get_global_size(d);
    x[1] = get_local_size(d);
    x[2] = get_num_groups(d);
    x[3] = get_global_id(d);
    x[4] = get_local_id(d);
    x[5] = get_group_id(d);
    x[6] = get_global_offset(d);
}"""

context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
kernel = cl.Program(context, SOURCE).build().k
x = cl.array.empty(queue, 7, np.uint32)
for dimension in (3, 4, 5):
    kernel(queue, (2, 2, 4), (1, 1, 2), x.data, np.uint32(dimension))
    print(f"dimension {dimension}: expected [1 1 1 0 0 0 0], got {x.get()}")

print("the constant 2^31: expected [1 1 1 0 0 0 0], got ", end="", flush=True)
kernel = cl.Program(context, SOURCE.replace("(d)", "(0x80000000u)")).build().k
kernel(queue, (2, 2, 4), (1, 1, 2), x.data, np.uint32(0))
print(x.get())
