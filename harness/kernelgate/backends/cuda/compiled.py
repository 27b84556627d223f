"""What a compilation gives, and its form in the disk cache."""

import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple, Self

from kernelgate.backends.groups import Triple, as_triple
from kernelgate.toolchain.cache import Entry
from kernelgate.toolchain.source import Parameter, ParameterKind

_VARIABLE = re.compile(
    r"^[ \t]*(?:\.\w+ )*\.(?:global|const) [^=;\[]*?([\w$]+) ?[=;\[]", re.MULTILINE
)
#: Strings, initial values, the math library's tables, and the variables of our own headers.
_NOT_THE_USERS = re.compile(
    r"\$str|__unnamed|__const[_$]|__cudart|kernelgate_|_ZZ?N(?:\d+_INTERNAL_\w+?)?2kg(?!4user)"
)


class Slot(NamedTuple):
    """One argument's bytes in a launch's parameter buffer."""

    offset: int
    size: int


@dataclass(frozen=True)
class Kernel:
    #: The name of its entry point in the cubin.
    symbol: str
    parameters: tuple[Parameter, ...]
    slots: tuple[Slot, ...]
    required_group_size: Triple | None = None


@dataclass(frozen=True)
class Compiled:
    cubin: bytes
    ptx: str
    kernels: Mapping[str, Kernel]
    #: The compiler's warnings.
    log: str

    @property
    def has_variables(self) -> bool:
        return not all(map(_NOT_THE_USERS.match, _VARIABLE.findall(self.ptx)))

    def to_entry(self) -> Entry:
        kernels = {name: asdict(kernel) for name, kernel in self.kernels.items()}
        return self.cubin, {"ptx": self.ptx, "kernels": kernels, "log": self.log}

    @classmethod
    def from_entry(cls, entry: Entry) -> Self:
        cubin, details = entry
        kernels = {name: _kernel(each) for name, each in details["kernels"].items()}
        return cls(cubin, details["ptx"], kernels, details["log"])


def _kernel(fields: Mapping[str, Any]) -> Kernel:
    required = fields["required_group_size"]
    return Kernel(
        fields["symbol"],
        tuple(Parameter(**p | {"kind": ParameterKind(p["kind"])}) for p in fields["parameters"]),
        tuple(Slot(*each) for each in fields["slots"]),
        as_triple(required) if required else None,
    )
