"""Reads the symbol table of a 64-bit little-endian ELF file."""

import struct
from collections.abc import Iterator
from typing import NamedTuple

_SYMBOL_TABLE = 2


class Symbol(NamedTuple):
    name: bytes
    #: From where the file is loaded.
    offset: int
    size: int


class _Section(NamedTuple):
    type: int
    offset: int
    size: int
    link: int


def read_symbols(image: bytes) -> Iterator[Symbol]:
    start, stride, count = struct.unpack_from("<40xQ10xHH", image)
    sections = [
        _Section(*struct.unpack_from("<4xI16xQQI", image, start + index * stride))
        for index in range(count)
    ]
    for table in sections:
        if table.type != _SYMBOL_TABLE:
            continue
        names = sections[table.link].offset
        rows = image[table.offset : table.offset + table.size]
        for name, offset, size in struct.iter_unpack("<I4xQQ", rows):
            text = image[names + name : image.index(b"\0", names + name)]
            yield Symbol(text, offset, size)
