"""For a function given to `device.call` that uses an OpenCL device other than its target's."""

from typing import Any

from kernelgate.backends.opencl.workarounds import pocl_cpu, pocl_linker


def prepare_device(device: Any) -> bool:
    """Give a PyOpenCL device the help that it would get as a target. Says whether it can build."""
    is_pocl = "Portable Computing Language" in device.platform.name
    ready = not is_pocl or (pocl_linker.provide_linker() and pocl_cpu.ensure_known(device))
    return bool(ready and device.available and device.compiler_available)
