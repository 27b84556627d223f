"""The kernels in a cubin, and where their arguments go."""

import io
import struct
from collections.abc import Iterator

from elftools.elf.elffile import ELFFile
from elftools.elf.sections import SymbolTableSection

from kernelgate.backends.cuda.compiled import Slot

# The names are those that `cuobjdump --dump-elf` prints.
_STO_CUDA_ENTRY = 0x10
_EIFMT_SVAL = 4
_EIATTR_KPARAM_INFO = 0x17
_EIATTR_KPARAM_INFO_V2 = 0x45  # For more than 4 KiB of parameters.


def read_entries(cubin: bytes) -> dict[str, tuple[Slot, ...]]:
    """Each kernel's slots, by its symbol.

    They cannot be worked out from the types: one that is aligned to more than 16 bytes lands at
    offsets that differ between architectures.
    """
    elf = ELFFile(io.BytesIO(cubin))
    sections = {section.name: section for section in elf.iter_sections()}
    table = sections[".symtab"]
    assert isinstance(table, SymbolTableSection)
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
