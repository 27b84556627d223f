"""The private names of PyOpenCL that Kernelgate uses. pyproject.toml bounds its version.

The public `Program.build` adds a disk cache, options of its own, warnings and text around the log.
"""

import ctypes
import os

import pyopencl as cl
from pyopencl import _cl

from kernelgate.toolchain.compiler import machine_fault

RawProgram = _cl._Program
# The public `enqueue_copy` refuses images of one dimension.
write_image = _cl._enqueue_write_image
read_image = _cl._enqueue_read_image


def create_program(context: cl.Context, source: bytes) -> RawProgram:
    """PyOpenCL up to 2026.1.1 takes only text that is UTF-8, so this calls its loader directly."""
    create = ctypes.CDLL(_cl.__file__).clCreateProgramWithSource
    create.restype = ctypes.c_void_p
    text, status = ctypes.pointer(ctypes.c_char_p(source)), ctypes.c_int()
    handle = create(ctypes.c_void_p(context.int_ptr), 1, text, None, ctypes.byref(status))
    if status.value:
        raise machine_fault(f"clCreateProgramWithSource failed with the status {status.value}")
    return RawProgram.from_int_ptr(handle, retain=False)


def build_program(program: RawProgram, device: cl.Device, options: str) -> None:
    program._build(options=os.fsencode(options), devices=[device])
