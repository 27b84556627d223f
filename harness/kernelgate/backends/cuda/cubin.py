"""A compiled program: its kernels, where their arguments go, and its form in the disk cache."""

import io
import re
import struct
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple, Self

from kernelgate.backends.architectures import GpuArchitecture
from kernelgate.backends.groups import Triple, as_triple
from kernelgate.backends.protocol import KernelNeeds, KernelResources
from kernelgate.toolchain.cache import Entry, load_parameters
from kernelgate.toolchain.source import Parameter

# The names are those that `cuobjdump --dump-elf` prints.
_STO_CUDA_ENTRY = 0x10
_EIFMT_SVAL = 4
_EIATTR_KPARAM_INFO = 0x17
_EIATTR_KPARAM_INFO_V2 = 0x45  # For more than 4 KiB of parameters.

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
    #: The most threads in a block, if it has `__launch_bounds__`.
    launch_bounds: int | None = None
    #: None if build options keep the assembler from telling.
    resources: KernelResources | None = None

    @property
    def needs(self) -> KernelNeeds:
        used = self.resources or KernelResources(0, 0, 0, 0)
        return KernelNeeds(
            used.shared_memory,
            self.required_group_size,
            self.launch_bounds,
            registers=used.registers,
        )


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

    @property
    def parameters(self) -> Mapping[str, Sequence[Parameter]]:
        return {name: each.parameters for name, each in self.kernels.items()}

    @property
    def resources(self) -> Mapping[str, KernelResources]:
        return {name: each.resources for name, each in self.kernels.items() if each.resources}

    def needs_on(self, architecture: GpuArchitecture) -> Mapping[str, KernelNeeds]:
        return {name: architecture.with_registers(k.needs) for name, k in self.kernels.items()}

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
        load_parameters(fields["parameters"]),
        tuple(Slot(*each) for each in fields["slots"]),
        as_triple(required) if required else None,
        fields["launch_bounds"],
        KernelResources(**fields["resources"]) if fields["resources"] else None,
    )


def read_entries(cubin: bytes) -> dict[str, tuple[Slot, ...]]:
    """Each kernel's slots, by its symbol.

    They cannot be worked out from the types: one that is aligned to more than 16 bytes lands at
    offsets that differ between architectures.
    """
    from elftools.elf.elffile import ELFFile  # It is slow, and a cached build does not need it.

    sections: dict[str, Any] = {s.name: s for s in ELFFile(io.BytesIO(cubin)).iter_sections()}
    table = sections[".symtab"]
    entries = {}
    # pyelftools drops the vendor's bits of `st_other`.
    for index, (other,) in enumerate(struct.iter_unpack("<5xB18x", table.data())):
        if other & _STO_CUDA_ENTRY:
            symbol = table.get_symbol(index).name
            numbered = sorted(_slots(sections[f".nv.info.{symbol}"].data()))
            entries[symbol] = tuple(slot for _, slot in numbered)
    return entries


def _slots(attributes: bytes) -> Iterator[tuple[int, Slot]]:
    position = 0
    while position < len(attributes):
        form, attribute, length = struct.unpack_from("<BBH", attributes, position)
        position += 4
        if attribute in (_EIATTR_KPARAM_INFO, _EIATTR_KPARAM_INFO_V2):
            ordinal, offset, bits = struct.unpack_from("<4xHHI", attributes, position)
            size = bits >> 18 if attribute == _EIATTR_KPARAM_INFO else bits & 0xFFFF
            yield ordinal, Slot(offset, size)
        if form == _EIFMT_SVAL:  # The other forms hold their value in place of a length.
            position += length
