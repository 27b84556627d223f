"""The user's line for an instruction of a cubin built with -lineinfo.

compute-sanitizer gives no callers for a race, so one in a built-in would be laid to our header.
For some barriers it gives no line at all. pyelftools drops the opcode with which NVIDIA marks
inlined calls, so the line program of DWARF 2 to 4 is run here.
"""

import io
import struct
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any

from elftools.elf.elffile import ELFFile

from kernelgate.backends.cuda.sanitizer_log import Frame, Place

# Standard opcodes, and then extended ones.
_COPY, _ADVANCE_PC, _ADVANCE_LINE, _SET_FILE, _CONST_ADD_PC = 1, 2, 3, 4, 8
_END_SEQUENCE, _SET_ADDRESS = 1, 2
#: Its first operand is the caller's row, counted from 1 in this function; 0 is no caller.
_INLINED_CALL = 0x90


@dataclass(frozen=True)
class Row:
    offset: int
    #: Its own place, and then those of the calls that it was inlined by.
    stack: tuple[Place, ...]


def users_line(
    cubin: bytes, symbol: str, frame: Frame, user_files: Collection[str]
) -> Place | None:
    rows = [row for row in read_rows(cubin).get(symbol, ()) if row.offset <= frame.offset]
    if not rows or frame.place not in (None, rows[-1].stack[0]):  # Its function was not inlined.
        return None
    return next((place for place in rows[-1].stack if place[0] in user_files), None)


def read_rows(cubin: bytes) -> dict[str, list[Row]]:
    """By the symbol of each function."""
    elf: Any = ELFFile(io.BytesIO(cubin))
    symbols, lines = map(elf.get_section_by_name, (".symtab", ".debug_line"))
    sections = filter(None, map(elf.get_section_by_name, (".rel.debug_line", ".rela.debug_line")))
    names = {
        each["r_offset"]: symbols.get_symbol(each["r_info_sym"]).name
        for section in sections
        for each in section.iter_relocations()
    }
    data = lines.data() if lines else b""
    stream = io.BytesIO(data)
    functions: dict[str, list[Row]] = {}
    while stream.tell() < len(data):
        functions |= {names.get(at, ""): rows for at, rows in _run_program(stream)}
    return functions


def _run_program(stream: io.BytesIO) -> Iterator[tuple[int, list[Row]]]:
    """Each function's rows, with where its address stands in the section."""
    length, version, header_length = struct.unpack("<IHI", stream.read(10))
    start, end = stream.tell() + header_length, stream.tell() - 6 + length
    form = "<BxxbBB" if version >= 4 else "<BxbBB"
    step, line_base, line_range, first_special = struct.unpack(
        form, stream.read(struct.calcsize(form))
    )
    operand_counts = stream.read(first_special - 1)
    files = _file_names(stream)
    stream.seek(start)
    rows: list[Row] = []
    offset, file, line, caller, address_at = 0, 1, 1, 0, 0
    while stream.tell() < end:
        (opcode,) = stream.read(1)
        if opcode >= first_special:
            steps, lines = divmod(opcode - first_special, line_range)
            offset, line = offset + steps * step, line + line_base + lines
        elif opcode == 0:
            operands = io.BytesIO(stream.read(_number(stream)))
            (extended,) = operands.read(1)
            if extended == _SET_ADDRESS:
                address_at = stream.tell() - 8
            elif extended == _INLINED_CALL:
                caller = _number(operands)
            elif extended == _END_SEQUENCE:
                yield address_at, rows
                rows, offset, file, line, caller = [], 0, 1, 1, 0
        elif opcode == _ADVANCE_PC:
            offset += _number(stream) * step
        elif opcode == _CONST_ADD_PC:
            offset += (255 - first_special) // line_range * step
        elif opcode == _ADVANCE_LINE:
            line += _number(stream, signed=True)
        elif opcode == _SET_FILE:
            file = _number(stream)
        else:
            for _ in range(operand_counts[opcode - 1]):
                _number(stream)
        if opcode >= first_special or opcode == _COPY:
            callers = rows[caller - 1].stack if 0 < caller <= len(rows) else ()
            rows.append(Row(offset, ((files[file - 1], line), *callers)))


def _file_names(stream: io.BytesIO) -> list[str]:
    while _string(stream):  # The folders.
        pass
    names = []
    while name := _string(stream):
        names.append(name.decode(errors="replace"))
        for _ in ("folder", "time", "size"):
            _number(stream)
    return names


def _string(stream: io.BytesIO) -> bytes:
    return bytes(iter(lambda: stream.read(1)[0], 0))


def _number(stream: io.BytesIO, signed: bool = False) -> int:
    """In LEB128: seven bits a byte, the lowest first."""
    value, bits, byte = 0, 0, 0x80
    while byte & 0x80:
        (byte,) = stream.read(1)
        value, bits = value | (byte & 0x7F) << bits, bits + 7
    return value - (1 << bits) if signed and byte & 0x40 else value
