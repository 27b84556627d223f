"""A compiled program, loaded into this process."""

import _ctypes
import ctypes
import itertools
import re
import sys
import weakref
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from kernelgate.backends.groups import Limits, Triple, check_local_memory, plan_grid
from kernelgate.backends.llvm.elf import read_symbols
from kernelgate.backends.llvm.findings import Finding
from kernelgate.backends.llvm.memory import HostBuffer
from kernelgate.backends.llvm.scheduler import MAX_GROUP_SIZE, KernelEntry, Scheduler, Span
from kernelgate.backends.protocol import Geometry, LocalMemory
from kernelgate.errors import BuildError, ToolchainError
from kernelgate.toolchain.memory_file import MemoryFile
from kernelgate.toolchain.source import Parameter, ParameterKind

#: Bytes for one group. Any size would work; this one is above every GPU's.
LOCAL_MEMORY = 256 * 1024
_LIMITS = Limits(MAX_GROUP_SIZE, (MAX_GROUP_SIZE,) * 3, (sys.maxsize,) * 3)
_TABLE = "kg_kernels"
LOCAL_TAG = b"B8kg_local"  # The `abi_tag` of KG_SHARED, as C++ mangles it.
_UNDEFINED = re.compile(r"undefined symbol: (?:_ZN2kg4userL?(\d+))?(\w+)")
#: The variables of our own headers, and the compiler's unnamed ones.
_NOT_THE_USERS = re.compile(rb"_ZZ?N2kg(?!4user)|kg_kernels$|\.L|$")

_serials = itertools.count()


@dataclass(frozen=True)
class KernelInfo:
    """What the translator found out about a kernel."""

    cpp_name: str
    parameters: tuple[Parameter, ...]
    required_group_size: Triple | None


@dataclass(frozen=True)
class Kernel:
    entry: KernelEntry
    required_group_size: Triple | None
    #: The `__local` variables that it declares.
    local_variables: tuple[Span, ...]


class Program:
    """`kernels` is in the order of the library's table of entry points."""

    def __init__(
        self,
        name: str,
        image: bytes,
        kernels: Mapping[str, KernelInfo],
        log: str,
        has_variables: bool = True,
    ) -> None:
        self.has_variables = has_variables
        self.log = log
        self.native = load_library(name, image)
        table = (KernelEntry * len(kernels)).in_dll(self.native, _TABLE)
        symbols = list(read_symbols(image))
        table_offset = next(each.offset for each in symbols if each.name == _TABLE.encode())
        self.image = image
        #: Where the image was loaded.
        self.base = base = ctypes.addressof(table) - table_offset
        local = [each for each in symbols if LOCAL_TAG in each.name]

        self.kernels: dict[str, tuple[Parameter, ...]] = {}
        self.loaded: dict[str, Kernel] = {}
        for (kernel, info), entry in zip(kernels.items(), table, strict=True):
            self.kernels[kernel] = tuple(
                replace(each, size=entry.parameter_sizes[index])
                if each.kind is ParameterKind.VALUE
                else each
                for index, each in enumerate(info.parameters)
            )
            function = info.cpp_name.encode()
            inside = tuple(
                b"_ZZN2kg4user%s%d%s" % (s, len(function), function) for s in (b"", b"L")
            )
            spans = tuple((base + v.offset, v.size) for v in local if v.name.startswith(inside))
            self.loaded[kernel] = Kernel(entry, info.required_group_size, spans)
        weakref.finalize(self, _ctypes.dlclose, self.native._handle)

    def launch(
        self,
        scheduler: Scheduler,
        kernel: str,
        arguments: Sequence[bytes | LocalMemory],
        geometry: Geometry,
        shuffled: bool,
        locate: Callable[[Finding], tuple[str, int]] = lambda finding: finding.place,
    ) -> None:
        loaded = self.loaded[kernel]
        grid = plan_grid(kernel, geometry, _LIMITS, loaded.required_group_size)
        spans = list(loaded.local_variables)
        asked = sum(each.nbytes for each in arguments if isinstance(each, LocalMemory))
        check_local_memory(kernel, asked + sum(size for _, size in spans), LOCAL_MEMORY)

        blocks: list[HostBuffer] = []  # Holds local memory until the kernel has ended.
        values = []
        for argument in arguments:
            if isinstance(argument, LocalMemory):
                blocks.append(HostBuffer(argument.nbytes))
                spans.append((blocks[-1].native, argument.nbytes))
                argument = as_pointer(blocks[-1].native)
            values.append(argument)
        dimensions = len(geometry.global_size)
        scheduler.run(
            self.native, kernel, loaded.entry, values, spans, grid, dimensions, shuffled, locate
        )


def has_variables(code: bytes) -> bool:
    """Whether an object file has memory of its own that outlives a launch."""
    return any(
        each.writable
        and each.size
        and not (LOCAL_TAG in each.name or _NOT_THE_USERS.match(each.name))
        for each in read_symbols(code)
    )


def as_pointer(address: int) -> bytes:
    return address.to_bytes(8, sys.byteorder)


def load_library(name: str, image: bytes) -> ctypes.CDLL:
    file = MemoryFile(image)
    # The loader takes a path that it has seen for the library that it has seen, and descriptors
    # are used again. So each load spells the path differently.
    padding = f"{next(_serials):b}".replace("0", "/").replace("1", "./")
    try:
        return ctypes.CDLL(f"{file.path.parent}/{padding}{file.path.name}")
    except OSError as error:
        if missing := _UNDEFINED.search(str(error)):
            symbol = missing[2][: int(missing[1])] if missing[1] else missing[2]
            raise BuildError(f"{name}: error: '{symbol}' is used but never defined") from None
        raise ToolchainError(f"cannot load the code compiled from {name}: {error}") from None
