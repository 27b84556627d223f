"""What a build gives, and its form in the disk cache."""

import io
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Self

from kernelgate.errors import BuildError
from kernelgate.toolchain.cache import Entry
from kernelgate.toolchain.source import Parameter, ParameterKind

Kernels = Mapping[str, tuple[Parameter, ...]]


@dataclass(frozen=True)
class CodeObject:
    #: The linked ELF file for one architecture.
    native: bytes
    kernels: Kernels
    #: The compiler's warnings.
    log: str

    def to_entry(self) -> Entry:
        kernels = {name: list(map(asdict, each)) for name, each in self.kernels.items()}
        return self.native, {"kernels": kernels, "log": self.log}

    @classmethod
    def from_entry(cls, entry: Entry) -> Self:
        image, details = entry
        kernels = {
            name: tuple(Parameter(**p | {"kind": ParameterKind(p["kind"])}) for p in parameters)
            for name, parameters in details["kernels"].items()
        }
        return cls(image, kernels, details["log"])


def read_kernels(image: bytes) -> Kernels:
    """The kernels of a code object that has debug information."""
    # These imports are slow, and most builds need none of them.
    from elftools.elf.elffile import ELFFile
    from elftools.elf.sections import SymbolTableSection

    from kernelgate.toolchain.signatures import read_signatures

    table = ELFFile(io.BytesIO(image)).get_section_by_name(".dynsym")
    assert isinstance(table, SymbolTableSection)
    # Each kernel has a descriptor, named after it.
    symbols = [each.name[:-3] for each in table.iter_symbols() if each.name.endswith(".kd")]
    kernels = {}
    for name, signature in read_signatures(symbols, image).items():
        if signature.parameters is None:
            raise BuildError(f"the kernel {name} has no debug information to give its parameters")
        kernels[name] = signature.parameters
    return kernels
