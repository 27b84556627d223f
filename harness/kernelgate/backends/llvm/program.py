"""A compiled program, loaded into this process."""

import _ctypes
import ctypes
import itertools
import re
import weakref
from collections.abc import Mapping
from dataclasses import dataclass, replace

from kernelgate.backends.groups import Triple
from kernelgate.backends.llvm.elf import read_symbols
from kernelgate.backends.llvm.scheduler import KernelEntry, Span
from kernelgate.backends.memory_file import MemoryFile
from kernelgate.dialect.source import Parameter, ParameterKind
from kernelgate.errors import BuildError, ToolchainError

_TABLE = "kg_kernels"
LOCAL_TAG = b"B8kg_local"  # The `abi_tag` of KG_SHARED, as C++ mangles it.
_UNDEFINED = re.compile(r"undefined symbol: (?:_ZN2kg4userL?(\d+))?(\w+)")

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
        self, name: str, image: bytes, kernels: Mapping[str, KernelInfo], log: str
    ) -> None:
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
