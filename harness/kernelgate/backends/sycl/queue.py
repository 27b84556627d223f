"""Memory, programs and launches on one device. Repro folders use this too."""

import ctypes
import weakref
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from kernelgate.backends.groups import Limits, Triple, as_triple, check_local_memory, plan_grid
from kernelgate.backends.protocol import Argument, Geometry, LocalMemory
from kernelgate.backends.sycl.library import Library, Slot, SlotKind, SyclError
from kernelgate.errors import BuildError, DeviceLost, LaunchError

_ALIGNMENT = 4096
# Standard SYCL has no query for this. It is what Level Zero's 32-bit counts can hold.
_MAX_GROUPS = (2**32 - 1,) * 3


@dataclass(frozen=True)
class Buffer:
    address: int
    #: The address that kernels get.
    native: int


@dataclass(frozen=True)
class Kernel:
    name: str
    #: The name of its entry point.
    symbol: str
    required_group_size: Triple | None
    #: The bytes in its `__local` variables.
    local_bytes: int


class Bundle:
    """A `sycl::kernel_bundle`, which lasts as long as this object does."""

    def __init__(self, library: Library, address: int) -> None:
        self.address = address
        weakref.finalize(self, library.call, "unload", address)


class Queue:
    def __init__(self, library: Library, index: int) -> None:
        self._library = library
        self._device = library.describe(index)
        #: The address of the `sycl::queue`.
        self.native: int = library.fetch("open", index)

    def load(self, name: str, spirv: bytes) -> Bundle:
        # Unasked, a device may err by 2.5 ULP in a division and by 3 in a square root.
        exact = self._device["exact_divide_sqrt"] == "1"
        options = b"-cl-fp32-correctly-rounded-divide-sqrt" if exact else b""
        with _raising(BuildError, f"{name}: the device's compiler refused it"):
            address = self._library.fetch("load", self.native, spirv, len(spirv), options)
        return Bundle(self._library, address)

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

    def run(
        self, bundle: Bundle, kernel: Kernel, arguments: Sequence[Argument], geometry: Geometry
    ) -> None:
        handles = (self.native, bundle.address, kernel.symbol.encode())
        with _raising(LaunchError, f"kernel {kernel.name}"):
            items = self._library.fetch("group_limit", *handles)
        longest = as_triple([int(each) for each in self._device["max_local_size"].split()])
        limits = Limits(items, longest, _MAX_GROUPS)
        grid = plan_grid(kernel.name, geometry, limits, kernel.required_group_size)
        asked = sum(each.nbytes for each in arguments if isinstance(each, LocalMemory))
        offered = int(self._device["local_memory"])
        check_local_memory(kernel.name, kernel.local_bytes + asked, offered)

        slots = (Slot * len(arguments))(*map(_slot, arguments))
        sizes = ctypes.c_size_t * 3
        extent = (len(geometry.global_size), sizes(*geometry.global_size), sizes(*grid.local_size))
        # SYCL does not say whether a queue can be used after an error.
        with _raising(DeviceLost, f"kernel {kernel.name}"):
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
    return Slot(SlotKind.BUFFER, argument.native, 0)
