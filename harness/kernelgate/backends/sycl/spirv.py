"""Reads from a SPIR-V module what the SYCL runtime does not tell."""

import re
import struct
from collections.abc import Iterator
from dataclasses import dataclass

_MAGIC = struct.pack("<I", 0x07230203)
_HEADER_WORDS = 5
_ENTRY_POINT, _CAPABILITY, _TYPE_INT, _TYPE_ARRAY = 15, 17, 21, 28
_TYPE_POINTER, _CONSTANT, _VARIABLE = 32, 43, 59
_WORKGROUP = 4
_FLOAT64 = 10


@dataclass(frozen=True)
class EntryPoint:
    symbol: str
    parameter_sizes: tuple[int, ...]
    #: The bytes in its `__local` variables.
    local_bytes: int


def entry_points(module: bytes) -> dict[int, EntryPoint]:
    """Each kernel by its index, which is in its name; see `Name` in native/platform.hpp."""
    local = _local_variables(module)
    found = {}
    for opcode, operands in _instructions(module):
        if opcode == _ENTRY_POINT:
            symbol = struct.pack(f"<{len(operands) - 2}I", *operands[2:]).partition(b"\0")[0]
            used = operands[2 + len(symbol) // 4 + 1 :]
            index, *sizes = map(int, re.findall(rb"Lm(\d+)E", symbol))
            local_bytes = sum(local.get(each, 0) for each in used)
            found[index] = EntryPoint(symbol.decode(), tuple(sizes), local_bytes)
    return found


def uses_double(module: bytes) -> bool:
    return (_CAPABILITY, (_FLOAT64,)) in _instructions(module)


def _local_variables(module: bytes) -> dict[int, int]:
    """The size of each, by its id. The compiler makes them all arrays of bytes."""
    constants: dict[int, int] = {}
    sizes: dict[int, int] = {}  # Of a type, or of what a pointer type points to.
    variables = {}
    for opcode, operands in _instructions(module):
        if opcode == _CONSTANT:
            constants[operands[1]] = operands[2]
        elif opcode == _TYPE_INT:
            sizes[operands[0]] = operands[1] // 8
        elif opcode == _TYPE_ARRAY:
            sizes[operands[0]] = sizes.get(operands[1], 0) * constants[operands[2]]
        elif opcode == _TYPE_POINTER:
            sizes[operands[0]] = sizes.get(operands[2], 0)
        elif opcode == _VARIABLE and operands[2] == _WORKGROUP:
            variables[operands[1]] = sizes[operands[0]]
    return variables


def _instructions(module: bytes) -> Iterator[tuple[int, tuple[int, ...]]]:
    if not module.startswith(_MAGIC):  # A build option such as -S asked for something else.
        return
    words = struct.unpack(f"<{len(module) // 4}I", module)
    at = _HEADER_WORDS
    while at < len(words):
        length, opcode = divmod(words[at], 1 << 16)
        yield opcode, words[at + 1 : at + length]
        at += max(length, 1)
