"""Finding a file's header, and splitting it into sections of numbered `key: value` lines."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

_COMMENT = re.compile(r"/\*!(.*?)(?:(!?\*/)|\Z)", re.DOTALL)
_OWN_SECTION = re.compile(r"^[ \t]*\[\s*(config|test)\s*\]", re.MULTILINE)
_HEADER_LINE = re.compile(
    r"^[ \t]*(\[\w+\]?[ \t]*\r?$|(kernel_name|arg_in|arg_out|expect_build_fail)[ \t]*:)",
    re.MULTILINE,
)
_SECTION = re.compile(r"\[\s*(\w(?:[\w ]*\w)?)\s*\]")
_ENTRY = re.compile(r"(\w+)\s*:\s*(.*)", re.DOTALL)
PROGRAM_SECTIONS = ("program source", "program binary")


class LineError(Exception):
    def __init__(self, line: int, cause: str) -> None:
        super().__init__(cause)
        self.line = line


@dataclass(frozen=True)
class Entry:
    line: int
    key: str
    value: str


@dataclass
class Section:
    line: int
    name: str
    entries: list[Entry] = field(default_factory=list)
    #: The lines of a program's section, untouched.
    body: list[str] = field(default_factory=list)


def find_header(source: str, start: int = 0) -> re.Match[str] | None:
    """Doxygen's comments start with `/*!` too, so a header must also hold a section or a key."""
    for comment in _COMMENT.finditer(source, start):
        closed_or_cut = comment[2] != "*/"
        if _OWN_SECTION.search(comment[1]) or (closed_or_cut and _HEADER_LINE.search(comment[1])):
            return comment
    return None


def sections_of_comment(source: str) -> list[Section]:
    if not (comment := find_header(source)):
        raise LineError(1, "there is no header: a [config] section between /*! and !*/")
    first_line = source.count("\n", 0, comment.start()) + 1
    if comment[2] != "!*/":
        raise LineError(first_line, "the header that starts here does not end with !*/")
    if second := find_header(source, comment.end()):
        line = source.count("\n", 0, second.start()) + 1
        raise LineError(line, "a second header starts here; move its sections into the first")
    return split_sections(comment[1], first_line)


def split_sections(text: str, first_line: int = 1) -> list[Section]:
    sections: list[Section] = []
    lines = enumerate(text.split("\n"), first_line)
    for number, raw in lines:
        line = _uncommented(raw)
        if heading := _SECTION.fullmatch(line):
            sections.append(Section(number, heading[1]))
        elif sections and sections[-1].name in PROGRAM_SECTIONS:
            sections[-1].body.append(raw)
        elif entry := _ENTRY.fullmatch(line):
            if not sections:
                raise LineError(number, f"{entry[1]} comes before any section")
            if not (value := _continued(entry[2], lines)):
                raise LineError(number, f"{entry[1]} has no value")
            sections[-1].entries.append(Entry(number, entry[1], value))
        elif line:
            raise LineError(number, f"{line[:60]!r} is neither `[section]` nor `key: value`")
    return sections


def _uncommented(line: str) -> str:
    return line.partition("#")[0].strip()


def _continued(value: str, lines: Iterator[tuple[int, str]]) -> str:
    parts = [value]
    while parts[-1].endswith("\\"):
        parts[-1] = parts[-1][:-1]
        parts.append(next(lines, (0, ""))[1].partition("#")[0].rstrip())
    return "".join(parts).strip()
