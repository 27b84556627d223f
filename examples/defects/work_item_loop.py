"""PoCL 7.1 gives wrong answers, or cannot launch, when a loop asks about each dimension."""

import numpy as np
import pyopencl as cl
import pyopencl.array

SOURCE = "kernel void k(global uint *x) { for (uint d = 0; d < 3; d++) x[d] = QUERY(d); }"

context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
for query, expected in {"get_local_size": [2, 3, 4], "get_num_groups": [5, 6, 7]}.items():
    kernel = cl.Program(context, SOURCE).build([f"-DQUERY={query}"]).k
    x = cl.array.to_device(queue, np.zeros(3, np.uint32))
    try:
        kernel(queue, (10, 18, 28), (2, 3, 4), x.data).wait()
        got = str(x.get().tolist())
    except cl.Error as error:
        got = str(error)
    print(f"{query}: expected {expected}, got {got}")
