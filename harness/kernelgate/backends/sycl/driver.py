"""Opening a sycl target, and its programs, buffers and launches."""

import ctypes
import weakref
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from kernelgate.backends.groups import Limits, as_triple, check_local_memory, plan_grid
from kernelgate.backends.images import ImageArgument, Sampler
from kernelgate.backends.protocol import (
    Argument,
    Connection,
    Discovery,
    Geometry,
    KernelNeeds,
    LocalMemory,
    StructArgument,
    address_of,
)
from kernelgate.backends.sycl import Options
from kernelgate.backends.sycl.compile import Compiled, compile_program, compile_runtime
from kernelgate.backends.sycl.discover import (
    INSTALL_DPCPP,
    Device,
    Toolchain,
    choose,
    find_toolchain,
    parse_device,
)
from kernelgate.backends.sycl.library import Library, Slot, SlotKind, SyclError
from kernelgate.config.model import Target
from kernelgate.errors import BuildError, DeviceCrash, DeviceLost, LaunchError, ToolchainError
from kernelgate.toolchain.source import Source

_ALIGNMENT = 4096
# Standard SYCL has no query for this. It is what Level Zero's 32-bit counts can hold.
_MAX_GROUPS = (2**32 - 1,) * 3


def connect(target: Target) -> Connection:
    target = replace(target, options=target.options or Options())
    try:
        toolchain = find_toolchain(target.options.compiler)
        library = Library(compile_runtime(toolchain))
        devices = [_describe(library, i, toolchain) for i in range(library.fetch("count_devices"))]
    except (ToolchainError, DeviceCrash, SyclError) as error:
        remedy = f"use DPC++ 2025.3 or later, with g++ installed: {INSTALL_DPCPP}"
        return Connection(Discovery(None, str(error), remedy))
    index, discovery = choose(devices, target)
    if index is None or discovery.device is None:
        return Connection(discovery)
    try:
        driver = SyclDriver(library, index, toolchain, discovery.device.facts.features)
    except SyclError as error:
        reason = f"{discovery.device.name} cannot be opened: {error}"
        remedy = "check its driver with sycl-ls --verbose, or add it to `exclude`"
        return Connection(replace(discovery, device=None, reason=reason, remedy=remedy))
    return Connection(discovery, driver)


def _describe(library: Library, index: int, toolchain: Toolchain) -> Device | str:
    try:
        return parse_device(library.describe(index), toolchain.version)
    except SyclError as error:
        return str(error)


@dataclass(frozen=True)
class Buffer:
    address: int
    #: The address that kernels get.
    native: int


class Program:
    def __init__(self, library: Library, compiled: Compiled, bundle: int | None) -> None:
        self.compiled = compiled
        self.kernels = {name: kernel.parameters for name, kernel in compiled.kernels.items()}
        self.needs = {
            name: KernelNeeds(kernel.local_bytes, kernel.required_group_size)
            for name, kernel in compiled.kernels.items()
        }
        self.log = compiled.log
        #: The address of its `sycl::kernel_bundle`. A program without kernels has none.
        self.native = bundle
        if bundle:
            weakref.finalize(self, library.call, "unload", bundle)


class SyclDriver:
    def __init__(
        self, library: Library, index: int, toolchain: Toolchain, features: frozenset[str]
    ) -> None:
        self._library = library
        self._toolchain = toolchain
        self._features = features
        self._device = library.describe(index)
        #: The address of the `sycl::queue`.
        self.native: int = library.fetch("open", index)

    def build(self, source: Source) -> Program:
        compiled = compile_program(source, self._toolchain, self._features)
        bundle = self._load(source.name, compiled.spirv) if compiled.kernels else None
        return Program(self._library, compiled, bundle)

    def _load(self, name: str, spirv: bytes) -> int:
        # Unasked, a device may err by 2.5 ULP in a division and by 3 in a square root.
        exact = self._device["exact_divide_sqrt"] == "1"
        options = b"-cl-fp32-correctly-rounded-divide-sqrt" if exact else b""
        with _raising(BuildError, f"{name}: the device's compiler refused it"):
            return int(self._library.fetch("load", self.native, spirv, len(spirv), options))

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
        if geometry.global_offset:  # SYCL 2020 deprecates them.
            raise LaunchError(f"kernel {kernel}: a global offset has no equivalent on this backend")
        described = module.compiled.kernels[kernel]
        handles = (self.native, module.native, described.symbol.encode())
        with _raising(LaunchError, f"kernel {kernel}"):
            items = self._library.fetch("group_limit", *handles)
        longest = as_triple([int(each) for each in self._device["max_local_size"].split()])
        limits = Limits(items, longest, _MAX_GROUPS)
        grid = plan_grid(kernel, geometry, limits, described.required_group_size)
        asked = sum(each.nbytes for each in arguments if isinstance(each, LocalMemory))
        offered = int(self._device["local_memory"])
        check_local_memory(kernel, described.local_bytes + asked, offered)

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


def _address(data: Any) -> int:
    # ctypes gives the address of writable memory only.
    return int(np.frombuffer(data, np.uint8).ctypes.data)


def _slot(argument: Argument) -> Slot:
    if isinstance(argument, LocalMemory):
        return Slot(SlotKind.LOCAL, None, argument.nbytes)
    if isinstance(argument, bytes):
        return Slot(SlotKind.VALUE, _address(argument), len(argument))
    assert not isinstance(argument, ImageArgument | Sampler | StructArgument)
    return Slot(SlotKind.BUFFER, address_of(argument), 0)
