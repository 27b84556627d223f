"""A program as a shared library, with what the driver must know of it."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Self

from kernelgate.backends.groups import Triple, as_triple
from kernelgate.backends.llvm.ir import LOCAL_TAG
from kernelgate.backends.llvm.places import Place
from kernelgate.backends.llvm.scheduler import Span
from kernelgate.backends.protocol import Counters
from kernelgate.toolchain.cache import Entry, load_parameters
from kernelgate.toolchain.elf import Symbol, read_symbols
from kernelgate.toolchain.source import Parameter

#: The variables of our own headers, and the compiler's unnamed ones.
_NOT_THE_USERS = re.compile(r"_ZZ?N2kg(?!4user)|kg_(kernels|variables|counts)$|\.L|$")


@dataclass(frozen=True)
class Kernel:
    parameters: tuple[Parameter, ...]
    #: Its `__local` or `__shared__` variables, which are poisoned before each group.
    local_variables: Sequence[Span]
    required_group_size: Triple | None = None
    #: From its `__launch_bounds__`.
    max_group_size: int | None = None
    #: From its `intel_reqd_sub_group_size`.
    sub_group_size: int | None = None

    @property
    def local_bytes(self) -> int:
        return sum(size for _, size in self.local_variables)


@dataclass(frozen=True)
class Linked:
    """What the pipeline makes of a module."""

    #: The program's object file, and the library that has it and our runtime.
    code: bytes
    image: bytes
    symbols: Sequence[Symbol]
    log: str
    system_folders: Sequence[str]
    sites: Sequence[Place] = ()
    variables: Sequence[str] = ()
    counters: Counters | None = None

    def entry(self, kernels: Mapping[str, Kernel], log: str) -> Entry:
        """A `Compiled`, as the cache keeps it. `kernels` is in the order of `kg_kernels`."""
        owned = {span for kernel in kernels.values() for span in kernel.local_variables}
        spans = {each.name: (each.offset, each.size) for each in self.symbols if each.size}
        writable = [each.name for each in read_symbols(self.code) if each.writable and each.size]
        return self.image, {
            "kernels": {name: asdict(kernel) for name, kernel in kernels.items()},
            "local_variables": [
                span for name, span in spans.items() if LOCAL_TAG in name and span not in owned
            ],
            "offsets": {s.name: s.offset for s in self.symbols if s.name.startswith("kg_")},
            "symbols": {
                name: spans[name]
                for name in writable
                if not (LOCAL_TAG in name or _NOT_THE_USERS.match(name))
            },
            "log": log,
            "system_folders": self.system_folders,
            "sites": self.sites,
            "variables": self.variables,
            "counters": self.counters and vars(self.counters),
        }


@dataclass(frozen=True)
class Compiled:
    """Its offsets and spans count from the address at which `image` is loaded."""

    image: bytes
    kernels: Mapping[str, Kernel]
    #: The local variables that belong to no kernel, so that any may use them.
    local_variables: Sequence[Span]
    #: The offsets of our runtime's symbols, whose names start with `kg_`.
    offsets: Mapping[str, int]
    #: The user's variables that outlive a launch, by their mangled names.
    symbols: Mapping[str, Span]
    log: str
    #: Where our own headers lie, and the toolkit's and the standard ones.
    system_folders: Sequence[str]
    #: These two are those of `Instrumented`, and empty if no check is on.
    sites: Sequence[Place]
    variables: Sequence[str]
    #: None unless it was built for coverage.
    counters: Counters | None = None

    @classmethod
    def from_entry(cls, entry: Entry) -> Self:
        image, details = entry
        kernels = {}
        for name, stored in details["kernels"].items():
            kernel = Kernel(**stored | {"parameters": load_parameters(stored["parameters"])})
            size = kernel.required_group_size
            kernels[name] = replace(kernel, required_group_size=size and as_triple(size))
        own = {name: value for name, value in details.items() if name != "read"}  # The cache's.
        counters = Counters(**stored) if (stored := details.get("counters")) else None
        return cls(image, **{**own, "kernels": kernels, "counters": counters})


def is_users_file(system_folders: Sequence[str], file: str) -> bool:
    return not any(map(Path("/", file).is_relative_to, system_folders))
