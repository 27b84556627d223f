"""The sycl backend's part of the device process."""

import ctypes
import weakref
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

import numpy as np

from kernelgate.backends.groups import Limits, check_local_memory, plan_grid
from kernelgate.backends.protocol import Argument, Connection, Discovery, Geometry, LocalMemory
from kernelgate.backends.sycl import Options
from kernelgate.backends.sycl.builder import Compiled, compile_program, compile_runtime
from kernelgate.backends.sycl.devices import Device, choose, parse_device
from kernelgate.backends.sycl.library import Library, Slot, SlotKind, SyclError
from kernelgate.backends.sycl.toolchain import INSTALL_DPCPP, Toolchain, find_toolchain
from kernelgate.config.model import Target
from kernelgate.dialect.source import Language, Source
from kernelgate.errors import BuildError, DeviceCrash, DeviceLost, LaunchError, ToolchainError

_ALIGNMENT = 4096
# SYCL has no query for this. It is what Level Zero's 32-bit counts can hold.
_MAX_GROUPS = (2**32 - 1,) * 3


def connect(target: Target) -> Connection:
    try:
        toolchain = find_toolchain((target.options or Options()).compiler)
        library = Library(compile_runtime(toolchain))
        devices = [_describe(library, i, toolchain) for i in range(library.fetch("count_devices"))]
    except (ToolchainError, DeviceCrash, SyclError) as error:
        remedy = f"use DPC++ 2025.3 or later, with g++ installed: {INSTALL_DPCPP}"
        return Connection(Discovery(None, str(error), remedy))
    index, discovery = choose(devices, target)
    if index is None:
        return Connection(discovery)
    device = devices[index]
    assert isinstance(device, Device)
    try:
        queue = library.fetch("open", index)
    except SyclError as error:
        reason = f"{device.info.name} cannot be opened: {error}"
        remedy = "check its driver with sycl-ls --verbose, or add it to `exclude`"
        return Connection(replace(discovery, device=None, reason=reason, remedy=remedy))
    return Connection(discovery, SyclDriver(library, queue, device, toolchain))


def _describe(library: Library, index: int, toolchain: Toolchain) -> Device | str:
    try:
        description = library.fetch("describe", index)
    except SyclError as error:
        return str(error)
    return parse_device(description.decode(errors="replace"), toolchain.version)


@dataclass(frozen=True)
class Buffer:
    address: int
    #: The address that kernels get.
    native: int


class Program:
    def __init__(self, compiled: Compiled, bundle: int | None) -> None:
        #: The address of its `sycl::kernel_bundle`. None if it has no kernel.
        self.native = bundle
        self.compiled = compiled.kernels
        self.kernels = {name: each.parameters for name, each in compiled.kernels.items()}
        self.log = compiled.log


class SyclDriver:
    def __init__(self, library: Library, queue: int, device: Device, toolchain: Toolchain) -> None:
        #: The address of the `sycl::queue`.
        self.native = queue
        self._library = library
        self._device = device
        self._toolchain = toolchain

    def build(self, source: Source) -> Program:
        if source.language is not Language.OPENCL:
            raise BuildError(
                f"{source.name} is {source.language.name} source, which the sycl backend does not "
                "build: write the kernel in portable OpenCL C"
            )
        compiled = compile_program(source, self._toolchain, self._device.info.facts.features)
        if not compiled.kernels:
            return Program(compiled, None)
        # Unasked, a GPU may err by 2.5 ULP in a division and by 3 in a square root.
        options = b"-cl-fp32-correctly-rounded-divide-sqrt" * self._device.exact_divide_sqrt
        with _raising(BuildError, f"{source.name}: the device's compiler refused it"):
            code = compiled.spirv
            bundle = self._library.fetch("load", self.native, code, len(code), options)
        program = Program(compiled, bundle)
        weakref.finalize(program, self._library.call, "unload", bundle)
        return program

    def allocate(self, size: int, start: int) -> Buffer:
        with _raising(LaunchError, f"cannot allocate {size:,} bytes"):
            address = self._library.fetch("allocate", self.native, _ALIGNMENT, size)
        return Buffer(address, address + start)

    def free(self, buffer: Buffer) -> None:
        with _raising(DeviceLost, "cannot free a buffer"):
            self._library.call("free", self.native, buffer.address)

    def write(self, buffer: Buffer, offset: int, data: memoryview) -> None:
        self._copy(buffer.address + offset, _address(data), data.nbytes)

    def read(self, buffer: Buffer, offset: int, into: memoryview) -> None:
        self._copy(_address(into), buffer.address + offset, into.nbytes)

    def finish(self) -> None:
        """Copies are done when they return."""

    def launch(
        self, module: Program, kernel: str, arguments: Sequence[Argument], geometry: Geometry
    ) -> None:
        compiled = module.compiled[kernel]
        handles = (self.native, module.native, compiled.symbol.encode())
        with _raising(LaunchError, f"kernel {kernel}"):
            items = self._library.fetch("group_limit", *handles)
        limits = Limits(items, self._device.max_local_size, _MAX_GROUPS)
        grid = plan_grid(kernel, geometry, limits, compiled.required_group_size)
        asked = sum(each.nbytes for each in arguments if isinstance(each, LocalMemory))
        check_local_memory(
            kernel, compiled.local_bytes + asked, self._device.number("local_memory")
        )

        slots = (Slot * len(arguments))(*map(_slot, arguments))
        sizes = ctypes.c_size_t * 3
        extent = (len(geometry.global_size), sizes(*geometry.global_size), sizes(*grid.local_size))
        # SYCL does not say whether a queue can be used after an error.
        with _raising(DeviceLost, f"kernel {kernel}"):
            self._library.call("launch", *handles, slots, len(slots), *extent)

    def _copy(self, to: int, source: int, size: int) -> None:
        with _raising(DeviceLost, f"a copy of {size:,} bytes failed"):
            self._library.call("copy", self.native, to, source, size)


@contextmanager
def _raising(kind: type[Exception], context: str) -> Iterator[None]:
    try:
        yield
    except SyclError as error:
        raise kind(f"{context}: {error}") from None


def _address(data: memoryview | bytes) -> int:
    # ctypes gives the address of writable memory only.
    return int(np.frombuffer(data, np.uint8).ctypes.data)


def _slot(argument: Argument) -> Slot:
    if isinstance(argument, LocalMemory):
        return Slot(SlotKind.LOCAL, None, argument.nbytes)
    if isinstance(argument, bytes):
        return Slot(SlotKind.VALUE, _address(argument), len(argument))
    return Slot(SlotKind.BUFFER, argument.native, 0)
