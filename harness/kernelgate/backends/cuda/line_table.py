"""The user's line for an instruction of a cubin built with -lineinfo.

compute-sanitizer gives no callers for a race, so one in a built-in would be laid to our header.
For some barriers it gives no line at all.
"""

import io
from collections.abc import Collection, Iterator
from typing import Any

from elftools.dwarf.structs import DWARFStructs
from elftools.elf.elffile import ELFFile

from kernelgate.backends.cuda.sanitizer_log import Frame, Place

_DW_LNE_SET_ADDRESS = 2


def users_line(
    cubin: bytes, symbol: str, frame: Frame, user_files: Collection[str]
) -> Place | None:
    """Inlined code has a row for each of its calls, outermost first, and then its own."""
    places = [place for name, at, place in _rows(cubin) if name == symbol and at <= frame.offset]
    if frame.place and places[-1:] != [frame.place]:  # It is in a function that was not inlined.
        return None
    return next((place for place in reversed(places) if place[0] in user_files), None)


def _rows(cubin: bytes) -> Iterator[tuple[str, int, Place]]:
    elf: Any = ELFFile(io.BytesIO(cubin))
    symbols = elf.get_section_by_name(".symtab")
    sections = filter(None, map(elf.get_section_by_name, (".rel.debug_line", ".rela.debug_line")))
    relocations = [each for section in sections for each in section.iter_relocations()]
    if not relocations:
        return
    # Each function's rows start by setting an address, which a relocation fills in.
    relocations.sort(key=lambda each: each["r_offset"])
    functions = (symbols.get_symbol(each["r_info_sym"]).name for each in relocations)
    dwarf, start, function = elf.get_dwarf_info(relocate_dwarf_sections=False), 0, ""
    while start < dwarf.debug_line_sec.size:
        # The public way in is through a compilation unit, and -lineinfo writes none.
        table = dwarf._parse_line_program_at_offset(start, DWARFStructs(True, 32, 8))
        for entry in table.get_entries():
            if entry.is_extended and entry.command == _DW_LNE_SET_ADDRESS:
                function = next(functions, "")
            if row := entry.state:
                file = table["file_entry"][row.file - 1].name.decode(errors="replace")
                yield function, row.address, (file, row.line)
        start = table.program_end_offset
