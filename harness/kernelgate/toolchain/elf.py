"""The symbols of an ELF file, and a hash of its code."""

import hashlib
import io
import struct
from typing import NamedTuple

#: `Elf64_Sym`, little-endian: its name, section, value and size.
_SYMBOL = struct.Struct("<I2xHQQ")


class Symbol(NamedTuple):
    name: str
    #: Its distance from the address at which the file is loaded.
    offset: int
    size: int
    section: str
    writable: bool


def read_symbols(image: bytes) -> list[Symbol]:
    """The symbols that the file defines."""
    # pyelftools is slow to import, and a build that the cache answers does not need it.
    from elftools.elf.constants import SH_FLAGS
    from elftools.elf.elffile import ELFFile
    from elftools.elf.sections import SymbolTableSection

    sections = dict(enumerate(ELFFile(io.BytesIO(image)).iter_sections()))
    tables = {each.name: each for each in sections.values() if isinstance(each, SymbolTableSection)}
    table = tables[".symtab" if ".symtab" in tables else ".dynsym"]
    names, symbols = sections[table["sh_link"]].data(), []
    # `iter_symbols` would take a third of a small build's time.
    for start, index, value, size in _SYMBOL.iter_unpack(table.data()):
        if (home := sections.get(index)) is not None and index:
            name = names[start : names.index(0, start)].decode(errors="replace")
            writable = bool(home["sh_flags"] & SH_FLAGS.SHF_WRITE)
            symbols.append(Symbol(name, value, size, home.name, writable))
    return symbols


def hash_loaded(image: bytes) -> str:
    """A hash of the sections that are loaded, which leaves out line tables and symbols."""
    from elftools.elf.constants import SH_FLAGS
    from elftools.elf.elffile import ELFFile

    sections = ELFFile(io.BytesIO(image)).iter_sections()
    loaded = (each.data() for each in sections if each["sh_flags"] & SH_FLAGS.SHF_ALLOC)
    return hashlib.sha256(b"".join(loaded)).hexdigest()
