"""Intel's CPU runtime never ends this build. The alarm ends the script after 20 seconds."""

import signal

import pyopencl as cl

SOURCE = """
__kernel void run(__global const int *mode, __global const char *in, __global char *out) {
    size_t i = get_local_id(0);
    if (*mode == 0) {
        out[i] = in[i] >> in[i + 1];
    } else {
        char3 value = ((__global const char3 *)in)[i];
        value--;
        ((__global char3 *)out)[i] = value;
    }
}
"""

for platform in cl.get_platforms():
    if devices := platform.get_devices():
        print(platform.name, platform.version, flush=True)
        signal.alarm(20)
        cl.Program(cl.Context(devices[:1]), SOURCE).build()
        print("  built")
