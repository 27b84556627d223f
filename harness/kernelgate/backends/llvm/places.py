"""How messages name a launch's source lines, work-items and groups."""

import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePath
from typing import Any

from kernelgate.backends.groups import Grid
from kernelgate.errors import SanitizerFinding
from kernelgate.toolchain.source import Language, Source

#: The user's files and lines that lead to an instruction, innermost first. Empty if unknown.
Place = Sequence[tuple[str, int]]
_LONGEST_LINE = 160


@dataclass(frozen=True)
class Lines:
    """Names and quotes the lines of a source, and of other files."""

    source: Source
    #: The host's line, which stands for code that has no line of the user's, as a library's kernel.
    launched_at: Place = field(default=(), kw_only=True)

    def line(self, place: Place) -> str:
        place = place or self.launched_at
        return f"{PurePath(place[0][0]).name}:{place[0][1]}" if place else f"{self.source.name}:0"

    def table(self, rows: Sequence[tuple[Place, str]]) -> list[str]:
        """A line for each place, with what happened there and the source's text."""
        cells = []
        for place, what in rows:
            cells.append((self.line(place), what, self._text(place)))
            callers = (place[depth:] for depth in range(1, len(place)))
            cells += [(self.line(each), "  called from", self._text(each)) for each in callers]
        first, second = (max(len(row[column]) for row in cells) for column in (0, 1))
        return [f"  {at:{first}}  {what:{second}}   {text}".rstrip() for at, what, text in cells]

    def _is_main(self, file: str) -> bool:
        """The compiler knows the source by its bare name, and takes "/" for its folder."""
        return Path("/", file) == Path("/", self.source.name)

    def _file(self, file: str) -> Path | None:
        if self._is_main(file):
            return self.source.path
        return next((it for it in (Path(file), Path(file.lstrip("/"))) if it.is_file()), None)

    def _text(self, place: Place) -> str:
        if not (place := place or self.launched_at):
            return ""
        file, number = place[0]
        if self._is_main(file):
            text = self.source.readable_text
        else:
            text = path.read_text(errors="replace") if (path := self._file(file)) else ""
        return "".join(text.split("\n")[number - 1 : number]).strip()[:_LONGEST_LINE]


@dataclass(frozen=True)
class LaunchNames(Lines):
    kernel: str
    grid: Grid
    dimensions: int
    #: By the numbers that instrument.py gave them.
    sites: Sequence[Place]

    @property
    def group_word(self) -> str:
        return "group" if self.source.language is Language.OPENCL else "block"

    @property
    def item_word(self) -> str:
        return "work-item" if self.source.language is Language.OPENCL else "thread"

    def item(self, index: int, group: int) -> str:
        """Both are linear indices."""
        item = self.point(index, self.grid.local_size)
        return f"{self.item_word} {item} of {self.group(group)}"

    def group(self, index: int) -> str:
        return f"{self.group_word} {self.point(index, self.grid.groups)}"

    def point(self, index: int, size: Sequence[int]) -> str:
        whole = (index % size[0], index // size[0] % size[1], index // size[0] // size[1])
        return str(whole[0] if self.dimensions == 1 else whole[: self.dimensions])

    def finding(
        self,
        error: type[SanitizerFinding],
        kind: str,
        where: str,
        rows: Sequence[tuple[Place, str]],
        why: str,
    ) -> SanitizerFinding:
        """The last row is the access at which it was found."""
        place = rows[-1][0] or self.launched_at
        title = f"{kind} in kernel '{self.kernel}' at {self.line(place)}{where}"
        made = error("\n".join([title, *self.table(rows), why]))
        if place and (file := self._file(place[0][0])):
            made.place = (str(file), place[0][1])
        return made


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
