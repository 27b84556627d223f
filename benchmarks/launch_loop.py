"""Launches one kernel N times, each on new data. Prints the resident bytes that the loop added."""

import resource
import sys
from pathlib import Path

import numpy as np
import pyopencl as cl

SOURCE = "kernel void add(global int *x, int amount) { x[get_global_id(0)] += amount; }"


def resident() -> int:
    return int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize()


def main() -> None:
    context = cl.create_some_context(interactive=False)
    queue = cl.CommandQueue(context)
    kernel = cl.Program(context, SOURCE).build().add
    buffer = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=np.arange(1024, dtype=np.int32))
    kernel(queue, (1024,), (64,), buffer, np.int32(0)).wait()  # The driver compiles here.
    before = resident()
    for amount in range(1, int(sys.argv[1])):
        kernel(queue, (1024,), (64,), buffer, np.int32(amount))
        if amount % 100 == 0:  # A queue that grew would be the program's own memory.
            queue.finish()
    queue.finish()
    print(resident() - before)


if __name__ == "__main__":
    main()
