"""The private names of PyOpenCL that Kernelgate uses. pyproject.toml bounds its version.

The public `Program.build` adds a disk cache, options of its own, warnings and text around the log.
"""

import os

import pyopencl as cl
from pyopencl._cl import _Program as RawProgram

__all__ = ["RawProgram", "build_program"]


def build_program(program: RawProgram, device: cl.Device, options: str) -> None:
    program._build(options=os.fsencode(options), devices=[device])
