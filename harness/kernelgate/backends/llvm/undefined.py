"""A failed check of undefined behaviour, which native/checks/undefined.cpp records."""

import io
from collections.abc import Iterator, Sequence
from ctypes import (
    POINTER,
    Structure,
    Union,
    addressof,
    c_char_p,
    c_ubyte,
    c_uint,
    c_ulong,
    c_ushort,
    string_at,
)
from pathlib import PurePath
from typing import Any


# The next three are laid out by clang: see compiler-rt's ubsan_value.h and ubsan_handlers.h.
class _Type(Structure):
    """Its name follows it. `info` is twice the logarithm of an integer's bits, plus 1 if signed."""

    _fields_ = (("kind", c_ushort), ("info", c_ushort))


class _Detail(Union):
    _fields_ = (("index_type", POINTER(_Type)), ("log_alignment", c_ubyte))


class _Site(Structure):
    _fields_ = (
        ("file", c_char_p),
        ("line", c_uint),
        ("column", c_uint),
        ("type", POINTER(_Type)),
        ("detail", _Detail),
    )


class Finding(Structure):
    _fields_ = (
        ("check", c_char_p),
        ("site", POINTER(_Site)),
        ("operands", c_ulong * 2),
    )

    @property
    def place(self) -> tuple[str, int]:
        """The file and line of the check, which may be in one of our headers."""
        return self.site[0].file.decode(errors="replace"), self.site[0].line

    def explain(self) -> tuple[str, str]:
        """Its kind, and the values that led to it."""
        site, (first, second) = self.site[0], self.operands
        match self.check.decode():
            case "bounds":
                index = _integer(first, site.detail.index_type[0])
                return "out-of-bounds index", f"index {index} of {_name(site.type[0])}"
            case "shift":
                count = _integer(second, site.detail.index_type[0])
                return "shift out of range", f"{_name(site.type[0])} shifted by {count}"
            case "alignment":
                needed = 1 << site.detail.log_alignment
                return "misaligned access", f"{_name(site.type[0])} {_off(first, needed)}"
            case "assumption":
                return "misaligned access", f"a pointer {_off(first, second)}"
            case sign:
                left, right = (_integer(each, site.type[0]) for each in (first, second))
                kind = "division by zero" if sign == "/" and not right else "signed overflow"
                return kind, f"{left} {sign} {right} in {_name(site.type[0])}"


def _off(address: int, alignment: int) -> str:
    return f"needs a multiple of {alignment} bytes, and is {address % alignment} past one"


def _name(kind: _Type) -> str:
    return string_at(addressof(kind) + 4).decode(errors="replace")


def _integer(word: int, kind: _Type) -> int:
    size = (1 << (kind.info >> 1)) // 8
    data = word.to_bytes(8, "little")[:size] if size <= 8 else string_at(word, size)
    return int.from_bytes(data, "little", signed=bool(kind.info & 1))


def source_lines(image: bytes, return_offsets: Sequence[int]) -> Iterator[tuple[str, int]]:
    """Each call's file and line, innermost first, with the calls that were inlined."""
    from elftools.elf.elffile import ELFFile  # It is slow to import.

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
