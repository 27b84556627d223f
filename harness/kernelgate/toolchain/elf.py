"""The symbols of an ELF file."""

import io
from typing import NamedTuple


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
    symbols = []
    for each in tables[".symtab" if ".symtab" in tables else ".dynsym"].iter_symbols():
        if (home := sections.get(each["st_shndx"])) is not None:
            writable = bool(home["sh_flags"] & SH_FLAGS.SHF_WRITE)
            symbols.append(
                Symbol(each.name, each["st_value"], each["st_size"], home.name, writable)
            )
    return symbols
