"""Which source lines a return address stands for, from a library's debug information."""

import io
from collections.abc import Iterator, Sequence
from pathlib import PurePath
from typing import Any

from elftools.elf.elffile import ELFFile


def source_lines(image: bytes, return_offsets: Sequence[int]) -> Iterator[tuple[str, int]]:
    """Each call's file and line, innermost first, with the calls that were inlined."""
    dwarf: Any = ELFFile(io.BytesIO(image)).get_dwarf_info()
    for offset in return_offsets:
        for unit in dwarf.iter_CUs():
            table = dwarf.line_program_for_CU(unit)
            top = unit.get_top_DIE()
            calls = [*_inlined_calls(dwarf, top, offset - 1), *_row(table, offset - 1)]
            for number, line in reversed(calls):
                file = table["file_entry"][number - 1]
                folder = [b"", *table["include_directory"]][file.dir_index]
                parts = (each.decode(errors="replace") for each in (folder, file.name))
                if line:  # Code that the optimiser merged has none.
                    yield str(PurePath(*parts)), line


def _row(table: Any, offset: int) -> Iterator[tuple[int, int]]:
    previous = None
    for state in (entry.state for entry in table.get_entries() if entry.state):
        if previous and previous.address <= offset < state.address:
            yield previous.file, previous.line
        previous = None if state.end_sequence else state


def _inlined_calls(dwarf: Any, parent: Any, offset: int) -> Iterator[tuple[int, int]]:
    """Outermost first."""
    for child in parent.iter_children():
        if _covers(dwarf, child, offset):
            if "DW_AT_call_line" in (attributes := child.attributes):
                yield attributes["DW_AT_call_file"].value, attributes["DW_AT_call_line"].value
            yield from _inlined_calls(dwarf, child, offset)


def _covers(dwarf: Any, entry: Any, offset: int) -> bool:
    values = {name: each.value for name, each in entry.attributes.items()}
    if "DW_AT_high_pc" in values:
        return bool(0 <= offset - values["DW_AT_low_pc"] < values["DW_AT_high_pc"])
    if "DW_AT_ranges" not in values:
        return False
    base = entry.cu.get_top_DIE().attributes["DW_AT_low_pc"].value
    for each in dwarf.range_lists().get_range_list_at_offset(values["DW_AT_ranges"]):
        if hasattr(each, "base_address"):
            base = each.base_address
        elif each.begin_offset <= offset - base < each.end_offset:
            return True
    return False
