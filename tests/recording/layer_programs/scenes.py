"""An OpenCL program that knows nothing of Kernelgate, but for marking each scene as a test.

It runs the scenes that its arguments name. Each checks its own results.
"""

import ctypes
import json
import os
import signal
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pyopencl as cl

SOURCE = """
kernel void add(global int *out, global const int *in, int amount) {
    out[get_global_id(0)] = in[get_global_id(0)] + amount;
}
kernel void optional(global int *out, global int *absent, local int *scratch) { *out = !absent; }
kernel void idle(global int *out) { *out = 0; }
"""
FILL = "kernel void fill(global int *out) { *out = VALUE; }"
START = np.arange(256, dtype=np.int32)

context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
queue = cl.CommandQueue(context)
program = cl.Program(context, SOURCE).build()
add = cl.Kernel(program, "add")


def buffer(flags=0):
    return cl.Buffer(context, flags | cl.mem_flags.COPY_HOST_PTR, hostbuf=START)


def read(memory):
    values = np.empty(memory.size // 4, np.int32)
    cl.enqueue_copy(queue, values, memory)
    return values


def launch(out, given, amount, *, size=8, on=queue, kernel=add, **options):
    return kernel(on, (size,), (1,), out, given, np.int32(amount), **options)


def fill(built, expected):
    out = buffer()
    cl.Kernel(built, "fill")(queue, (1,), None, out)
    assert read(out)[0] == expected


def nothing():
    pass


def plain():
    out = buffer()
    launch(out, buffer(), 5, global_offset=(2,))
    assert read(out)[2] == 7


def repeated():
    for _ in range(3):
        launch(buffer(), buffer(), 5)


def refused():
    add.set_args(out := buffer(), out, np.int32(1))
    try:
        cl.enqueue_nd_range_kernel(queue, add, (2**30,), (2**30,))
    except cl.Error:
        return
    raise AssertionError("the driver took it")


def aliased():
    launch(both := buffer(), both, 1)


def sub_buffers():
    parent = buffer()
    launch(parent[512:768], parent[0:640], 1)
    launch(parent[512:768], parent[0:128], 1)


def hidden():
    launch(buffer(cl.mem_flags.HOST_NO_ACCESS), buffer(cl.mem_flags.HOST_WRITE_ONLY), 3)


def null_and_local():
    cl.Kernel(program, "optional")(queue, (1,), None, buffer(), None, cl.LocalMemory(48))


def several_queues():
    unordered = cl.command_queue_properties.OUT_OF_ORDER_EXEC_MODE_ENABLE
    other, out = cl.CommandQueue(context, properties=unordered), buffer()
    written = cl.enqueue_copy(queue, out, START * 2, is_blocking=False)
    first = launch(out, out, 1, on=other, wait_for=[written])
    launch(out, out, 10, wait_for=[first])
    assert read(out)[3] == 17


def user_event():
    gate, out = cl.UserEvent(context), buffer()
    launch(out, out, 1, wait_for=[gate])
    launch(out, out, 2)
    gate.set_status(cl.command_execution_status.COMPLETE)
    launch(out, out, 4)
    assert read(out)[0] == 7


def threads():
    def work(amount, kernel):
        own = cl.CommandQueue(context)
        for _ in range(3):
            launch(out, out, amount, on=own, kernel=kernel, global_offset=(8 * amount,))
        own.finish()

    out = buffer()
    kernels = {amount: cl.Kernel(program, "add") for amount in range(1, 5)}
    workers = [threading.Thread(target=work, args=each) for each in kernels.items()]
    for each in workers:
        each.start()
    for each in workers:
        each.join()
    assert read(out)[32] == 44


def child():
    subprocess.run([sys.executable, __file__, "--unmarked", "plain"], check=True)


def forked():
    launch(buffer(), buffer(), 1).wait()
    if not (pid := os.fork()):
        cl.Kernel(program, "idle")  # A driver's threads are gone, so it cannot launch.
        os._exit(0)
    assert os.waitpid(pid, 0)[1] == 0
    launch(buffer(), buffer(), 2).wait()


def includes():
    folder = Path("my headers").absolute()
    (folder / "deep").mkdir(parents=True)
    files = {
        folder / "deep/a.h": '# /* first */ include "../b.h"\n',
        folder / "b.h": '#define NAME "c.h"\n#include NAME\n',
        folder / "c.h": "#define VALUE (40 + EXTRA + LAST)\n",
        Path("absolute.h").absolute(): "#define LAST 1\n",
    }
    for path, text in files.items():
        path.write_text(text)
    source = f'#include <deep/a.h>\n#include "{Path("absolute.h").absolute()}"\n{FILL}'
    Path("link").symlink_to(folder)
    built = cl.Program(context, source).build(["-I", "link", "-DEXTRA=1"])
    for path in files:
        path.unlink()
    fill(built, 42)


def from_binary():
    binaries = cl.Program(context, FILL).build(["-DVALUE=7"]).binaries
    Path("binary").write_bytes(binaries[0])
    stored_binary()


def stored_binary():
    fill(cl.Program(context, context.devices, [Path("binary").read_bytes()]).build(), 7)


def linked():
    header = cl.Program(context, "int value(void);\n#define VALUE value()\n")
    main = cl.Program(context, f'#include "value.h"\n{FILL}').compile(headers=[("value.h", header)])
    part = cl.Program(context, "int value(void) { return NINE; }").compile(["-DNINE=9"])
    fill(cl.link_program(context, [main, part]), 9)


def cloned():
    add.set_args(out := buffer(), out, np.int32(6))
    clone = add.clone()
    add.set_arg(2, np.int32(100))
    cl.enqueue_nd_range_kernel(queue, clone, (8,), (1,))
    assert read(out)[0] == 6


def svm():
    shared = cl.SVM(cl.csvm_empty(context, 8, np.int32))
    # NVIDIA's driver refuses a buffer in an argument that has held such a pointer.
    launch(shared, buffer(), 1, kernel=cl.Kernel(program, "add")).wait()


def image():
    """From rows with gaps into an array of images that the host may not read, and a buffer."""
    source = """
    kernel void spread(read_only image2d_t a, sampler_t s, write_only image2d_array_t b,
                       read_only image1d_buffer_t c, global int *same) {
        int4 p = (int4)(get_global_id(0), get_global_id(1), 1, 0);
        write_imagei(b, p, read_imagei(a, s, p.xy) + read_imagei(c, 1));
    }"""
    flags, form = cl.mem_flags, cl.ImageFormat(cl.channel_order.RGBA, cl.channel_type.SIGNED_INT32)
    a = cl.create_image(context, flags.COPY_HOST_PTR, form, (3, 2), (64,), START)
    b = cl.create_image(context, flags.HOST_NO_ACCESS, form, (3, 2, 2), is_array=True)
    c = cl.create_image(context, flags.READ_ONLY, form, (2,), buffer=(same := buffer()))
    sampler = cl.Sampler(context, False, cl.addressing_mode.CLAMP, cl.filter_mode.NEAREST)
    cl.Program(context, source).build().spread(queue, (3, 2), None, a, sampler, b, c, same).wait()


def task():
    """Through the system's loader, which is then the second in this process."""
    system = ctypes.CDLL("libOpenCL.so.1")
    system.clGetPlatformIDs(0, None, ctypes.byref(ctypes.c_uint()))
    add.set_args(out := buffer(), out, np.int32(6))
    handles = [ctypes.c_void_p(each.int_ptr) for each in (queue, add)]
    assert system.clEnqueueTask(*handles, 0, None, None) == 0
    assert read(out)[0] == 6


def long_loop():
    out = buffer()
    for amount in range(2000):
        launch(out, out, amount)
    launch(out, out, 0, size=16).wait()


def killed():
    launch(buffer(), buffer(), 1).wait()
    os.kill(os.getpid(), signal.SIGKILL)


def crashed():
    source = "kernel void wild(global int *out, long far) { out[far] = 1; }"
    cl.Program(context, source).build().wild(queue, (1,), None, buffer(), np.int64(2**58)).wait()


def mark(test):
    folder = Path(os.environ["KERNELGATE_WATCH"])
    with (folder / "tests").open("a") as tests:
        print(json.dumps(test), file=tests)
    with (folder / "test").open("r+b") as current:
        current.write((folder / "tests").stat().st_size.to_bytes(8, "little"))


for name in sys.argv[1:]:
    if name != "--unmarked":
        if "--unmarked" not in sys.argv:
            mark(name)
        globals()[name]()
        queue.finish()
