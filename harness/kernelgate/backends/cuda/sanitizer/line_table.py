"""The user's line for an instruction of a cubin built with -lineinfo.

compute-sanitizer gives no callers for a race, so one in a built-in would be laid to our header.
For some barriers it gives no line at all. pyelftools drops the opcode with which NVIDIA marks
inlined calls, so it parses the header of a line program, and the opcodes are run here.
"""

import io
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any

from elftools.dwarf.structs import DWARFStructs
from elftools.elf.elffile import ELFFile

from kernelgate.backends.cuda.sanitizer.log import Frame, Place

# Standard opcodes, and then extended ones.
_COPY, _ADVANCE_PC, _ADVANCE_LINE, _SET_FILE, _CONST_ADD_PC = 1, 2, 3, 4, 8
_END_SEQUENCE, _SET_ADDRESS = 1, 2
#: Its first operand is the caller's row, counted from 1 in this function; 0 is no caller.
_INLINED_CALL = 0x90
_DWARF: Any = DWARFStructs(little_endian=True, dwarf_format=32, address_size=8)
_unsigned = _DWARF.Dwarf_uleb128("").parse_stream
_signed = _DWARF.Dwarf_sleb128("").parse_stream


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
    unit = stream.tell()
    header = _DWARF.Dwarf_lineprog_header.parse_stream(stream)
    step, first_special = header.minimum_instruction_length, header.opcode_base
    files = [each.name.decode(errors="replace") for each in header.file_entry]
    # In DWARF 2 to 4, each length counts from the end of its own field.
    end = unit + 4 + header.unit_length
    stream.seek(unit + 10 + header.header_length)
    rows: list[Row] = []
    offset, file, line, caller, address_at = 0, 1, 1, 0, 0
    while stream.tell() < end:
        (opcode,) = stream.read(1)
        if opcode >= first_special:
            steps, lines = divmod(opcode - first_special, header.line_range)
            offset, line = offset + steps * step, line + header.line_base + lines
        elif opcode == 0:
            operands = io.BytesIO(stream.read(_unsigned(stream)))
            (extended,) = operands.read(1)
            if extended == _SET_ADDRESS:
                address_at = stream.tell() - 8
            elif extended == _INLINED_CALL:
                caller = _unsigned(operands)
            elif extended == _END_SEQUENCE:
                yield address_at, rows
                rows, offset, file, line, caller = [], 0, 1, 1, 0
        elif opcode == _ADVANCE_PC:
            offset += _unsigned(stream) * step
        elif opcode == _CONST_ADD_PC:
            offset += (255 - first_special) // header.line_range * step
        elif opcode == _ADVANCE_LINE:
            line += _signed(stream)
        elif opcode == _SET_FILE:
            file = _unsigned(stream)
        else:
            for _ in range(header.standard_opcode_lengths[opcode - 1]):
                _unsigned(stream)
        if opcode >= first_special or opcode == _COPY:
            callers = rows[caller - 1].stack if 0 < caller <= len(rows) else ()
            rows.append(Row(offset, ((files[file - 1], line), *callers)))
