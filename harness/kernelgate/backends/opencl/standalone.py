"""Every OpenCL call that a repro folder makes."""

import os
from argparse import ArgumentParser, Namespace
from collections.abc import Mapping, Sequence
from contextlib import chdir
from pathlib import Path
from typing import Any

import numpy as np
import pyopencl as cl
from pyopencl import _cl

from kernelgate.backends.opencl.oclgrind import activate, fault_in
from kernelgate.backends.opencl.pocl_cpu import ensure_known
from kernelgate.backends.protocol import Geometry, LocalMemory
from kernelgate.errors import BuildError, LaunchError, ToolchainError


class Runtime:
    faults: tuple[type[Exception], ...] = (cl.Error,)

    @staticmethod
    def add_options(parser: ArgumentParser) -> None:
        parser.add_argument("--platform", default="", help="an index, or part of a name")
        parser.add_argument("--device", default="", help="an index, or part of a name")

    def __init__(self, recorded: Mapping[str, str], options: Namespace) -> None:
        os.environ.setdefault("CUDA_CACHE_DISABLE", "1")  # NVIDIA's cache hides an edited header.
        elsewhere = options.platform or options.device
        self.watched = recorded.get("mode") == "sanitized" and not elsewhere
        self._log = activate(dict(os.environ)) if self.watched else None
        self._device = device = _choose(recorded, options)
        ensure_known(device)
        self.name, self.version = device.name.strip(), device.driver_version.strip()
        self._context = cl.Context([device])
        self._queue = cl.CommandQueue(self._context)

    def build(self, folder: Path, recipe: Mapping[str, Any]) -> Any:
        # The public Program.build would add a cache and options of its own.
        text = (folder / recipe["source"]).read_text("utf-8", "replace")
        program = _cl._Program(self._context, text)
        # No way of quoting a space in an option works on every driver.
        held = [os.open(folder / name, os.O_RDONLY) for name in recipe["include"]]
        options = [*(f"-I/proc/self/fd/{each}" for each in held), *recipe["options"]]
        try:
            with chdir(held[0] if held else folder):
                program._build(options=" ".join(options).encode(), devices=[self._device])
        except cl.Error as error:
            log = program.get_build_info(self._device, cl.program_build_info.LOG)
            raise BuildError(f"{error}\n{log}") from None
        return {kernel.function_name: kernel for kernel in program.all_kernels()}

    def allocate(self, size: int, start: int) -> tuple[Any, Any]:
        whole = cl.Buffer(self._context, cl.mem_flags.READ_WRITE, size)
        return whole, whole.get_sub_region(start, size - start)

    def write(self, whole: Any, offset: int, data: Any) -> None:
        cl.enqueue_copy(self._queue, whole, data, dst_offset=offset)

    def poison(self, whole: Any, data: Any) -> None:
        """Oclgrind maps a buffer's own memory, and counts a mapping for reading as no write."""
        map_buffer: Any = cl.enqueue_map_buffer  # Its stub has the wrong result.
        mapped, _ = map_buffer(self._queue, whole, cl.map_flags.READ, 0, data.shape, np.uint8)
        with mapped.base:
            mapped[:] = data

    def read(self, whole: Any, offset: int, into: Any) -> None:
        cl.enqueue_copy(self._queue, into, whole, src_offset=offset)

    def launch(self, program: Any, name: str, arguments: Sequence[Any], sizes: Geometry) -> None:
        kernel = program[name]
        for index, each in enumerate(arguments):
            local = isinstance(each, LocalMemory)
            kernel.set_arg(index, cl.LocalMemory(each.nbytes) if local else each)
        event = cl.enqueue_nd_range_kernel(self._queue, kernel, sizes.global_size, sizes.local_size)
        event.wait()
        if self._log and (found := self._log.read()):
            raise fault_in(found)
        if status := event.command_execution_status:
            raise LaunchError(f"the event of {name} has the status {status}")


def _choose(recorded: Mapping[str, str], options: Namespace) -> Any:
    """Of the devices that the options allow, the one most like the recorded one."""

    def allows(choice: str, index: int, name: str) -> bool:
        return int(choice) == index if choice.isdecimal() else choice.lower() in name.lower()

    def likeness(device: Any) -> tuple[bool, bool]:
        same_driver = device.driver_version.strip() == recorded["version"]
        return device.name.strip() == recorded["name"], same_driver

    wanted = options.platform or ("" if options.device else recorded["platform"])
    allowed, listed = [], ""
    for p, platform in enumerate(cl.get_platforms()):
        try:
            devices = platform.get_devices()
        except cl.Error:
            continue
        for d, device in enumerate(devices):
            listed += f"\n  --platform {p} --device {d}: {platform.name}, {device.name}"
            if allows(wanted, p, platform.name) and allows(options.device, d, device.name):
                allowed.append(device)
    if not allowed:
        asked = f"platform {wanted!r}, device {options.device!r}"
        raise ToolchainError(f"nothing matches {asked}. There are:{listed or ' none'}")
    return max(allowed, key=likeness)
