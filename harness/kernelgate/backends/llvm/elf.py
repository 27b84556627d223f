"""Reads the symbol table of a 64-bit little-endian ELF file."""

import struct
from collections.abc import Iterator
from typing import NamedTuple

_SYMBOL_TABLE = 2
_SHF_WRITE = 1


class Symbol(NamedTuple):
    name: bytes
    #: From where the file is loaded.
    offset: int
    size: int
    writable: bool


class _Section(NamedTuple):
    type: int
    flags: int
    offset: int
    size: int
    link: int


def read_symbols(image: bytes) -> Iterator[Symbol]:
    start, stride, count = struct.unpack_from("<40xQ10xHH", image)
    sections = [
        _Section(*struct.unpack_from("<4xIQ8xQQI", image, start + index * stride))
        for index in range(count)
    ]
    for table in sections:
        if table.type != _SYMBOL_TABLE:
            continue
        names = sections[table.link].offset
        rows = image[table.offset : table.offset + table.size]
        for name, section, offset, size in struct.iter_unpack("<I2xHQQ", rows):
            text = image[names + name : image.index(b"\0", names + name)]
            writable = section < count and bool(sections[section].flags & _SHF_WRITE)
            yield Symbol(text, offset, size, writable)
