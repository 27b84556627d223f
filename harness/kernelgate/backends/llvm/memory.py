"""Host memory with inaccessible pages around it, so that a stray access faults at once."""

import ctypes
import mmap
import os

from kernelgate.backends.groups import round_up
from kernelgate.errors import LaunchError

#: The private memory of one work-item, its guard page included. This number of pages spreads
#: the stacks over the sets of a TLB; with 129, a barrier takes twice as long on Skylake.
STACK_SIZE = 139 * mmap.PAGESIZE
_FENCE = 1024 * 1024
_PROT_NONE = 0

_libc = ctypes.CDLL(None, use_errno=True)
_libc.mprotect.argtypes = (ctypes.c_void_p, ctypes.c_size_t, ctypes.c_int)


class Pages:
    """Zeroed memory, outside Python's heap. A page costs nothing until it is touched."""

    def __init__(self, size: int) -> None:
        try:
            self._map = mmap.mmap(-1, size, flags=mmap.MAP_PRIVATE)
        except (OSError, OverflowError) as error:
            raise LaunchError(f"cannot allocate {size:,} bytes: {error}") from None
        self.address = ctypes.addressof(ctypes.c_char.from_buffer(self._map))
        self.view = memoryview(self._map)

    def forbid(self, offset: int, size: int) -> None:
        if _libc.mprotect(self.address + offset, size, _PROT_NONE):
            raise LaunchError(f"cannot make a guard page: {os.strerror(ctypes.get_errno())}")


class Region(ctypes.Structure):
    """A buffer or a variable, as native/launch.hpp has it."""

    LOCAL, GLOBAL = range(2)
    _fields_ = (
        ("start", ctypes.c_ulong),
        ("size", ctypes.c_ulong),
        ("written", ctypes.c_void_p),
        ("pages", ctypes.c_void_p),
        ("space", ctypes.c_int),
        ("aliased", ctypes.c_bool),
    )


class HostBuffer:
    """Its memory lasts as long as it does."""

    def __init__(self, size: int, start: int = 0, space: int = Region.GLOBAL) -> None:
        inner = round_up(size, mmap.PAGESIZE)
        pages = Pages(_FENCE + inner + _FENCE)
        pages.forbid(0, _FENCE)
        pages.forbid(_FENCE + inner, _FENCE)
        self.view = pages.view[_FENCE : _FENCE + size]
        #: The part between the guard zones, which kernels see.
        self.region = Region(pages.address + _FENCE + start, size - 2 * start, space=space)
        self._written: Pages | None = None

    @property
    def native(self) -> int:
        """Its address. Whoever has that may write to it unseen."""
        self.mark_written()
        return int(self.region.start)

    def mark_unwritten(self) -> None:
        self._written = Pages(self.region.size // 8 + 16)  # The checks read whole words of bits.
        self.region.written = self._written.address

    def mark_written(self) -> None:
        self._written = self.region.written = None


class Variable:
    """A program's variable, which the host copies to and from as it does with a buffer."""

    def __init__(self, address: int, size: int) -> None:
        self.native = address
        self.view = memoryview((ctypes.c_char * size).from_address(address)).cast("B")

    def mark_written(self) -> None:
        """It has had a value from the start."""


def allocate_stacks(count: int) -> Pages:
    stacks = Pages(count * STACK_SIZE)
    for index in range(count):
        stacks.forbid(index * STACK_SIZE, mmap.PAGESIZE)
    return stacks
