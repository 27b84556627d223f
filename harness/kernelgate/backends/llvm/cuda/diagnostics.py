"""clang's messages about preprocessed text, retold about the lines that the user wrote."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from kernelgate.backends.llvm.preprocessed import LINE_MARKER, file_of
from kernelgate.toolchain.source import Source

#: One line for each message, and all the steps that led to a template.
FLAGS = ("-fno-caret-diagnostics", "-ftemplate-backtrace-limit=0", "-ferror-limit=100")
_MESSAGE = re.compile(r"^(.+?):(\d+):(\d+): ((?:fatal )?error|warning|note): (.*)", re.MULTILINE)
_INCLUDED_FROM = re.compile(r"In file included from (.+):(\d+):")
_TOKEN = re.compile(r"\w+|\S")
#: The names that our headers give to CUDA's own.
_OUR_NAMES = {"kg_syncthreads": "__syncthreads"}
_MOST_SHOWN = 5
_MOST_NOTES = 3
_LONGEST_LINE = 200


@dataclass(frozen=True)
class Message:
    file: str
    line: int
    #: In bytes of the preprocessed line, from 1. It is 0 if unknown.
    column: int
    kind: str
    text: str
    #: clang's notes, and the `#include` lines that lead to it.
    notes: list["Message"] = field(default_factory=list)

    @property
    def is_error(self) -> bool:
        return self.kind.endswith("error")


def read_messages(log: str) -> list[Message]:
    messages: list[Message] = []
    includes: list[Message] = []
    routes: dict[str, list[Message]] = {}  # clang does not repeat one.
    for line in log.splitlines():
        if found := _INCLUDED_FROM.fullmatch(line):
            includes.insert(0, Message(found[1], int(found[2]), 0, "note", "included here"))
        elif found := _MESSAGE.match(line):
            message = Message(found[1], int(found[2]), int(found[3]), found[4], found[5])
            route = routes[message.file] = includes or routes.get(message.file, [])
            if message.kind != "note":
                messages.append(message)
                message.notes.extend(route)
            elif messages:
                messages[-1].notes.append(message)
            includes = []
    return messages


class Preprocessed:
    """Finds the places that messages name."""

    def __init__(self, text: str) -> None:
        self.text = text

    def offsets(self, message: Message) -> Iterator[int]:
        """There are several if the file was included twice, or a pragma broke its line."""
        for first, start, end in self._pieces.get(message.file, ()):
            if not 0 <= (index := message.line - first) < self.text.count("\n", start, end):
                continue
            for _ in range(index):
                start = self.text.index("\n", start) + 1
            line = self.text[start : self.text.index("\n", start)].encode(errors="surrogateescape")
            if 0 < message.column <= len(line) + 1:
                yield start + len(line[: message.column - 1].decode(errors="surrogateescape"))

    @cached_property
    def _pieces(self) -> dict[str, list[tuple[int, int, int]]]:
        """By file: each piece's first line, and where it starts and ends."""
        found: dict[str, list[tuple[int, int, int]]] = {}
        markers = list(LINE_MARKER.finditer(self.text))
        ends = [*(each.start() for each in markers[1:]), len(self.text)]
        for marker, end in zip(markers, ends, strict=False):
            found.setdefault(file_of(marker), []).append((int(marker[1]), marker.end(), end))
        return found


class Reporter:
    def __init__(self, source: Source, is_users: Callable[[str], bool]) -> None:
        self._source = source
        self._is_users = is_users

    def retell(self, log: str, read: Preprocessed | None = None) -> str:
        """The errors, or else the warnings about the user's files. `read` is what clang read."""
        messages = read_messages(log)
        errors = [each for each in messages if each.is_error]
        if not messages or (not errors and "error: " in log):  # It is about an option.
            return log
        shown = errors or [each for each in messages if self._is_users(each.file)]
        told = list(dict.fromkeys("\n".join(self._lines(each, read)) for each in shown))
        if len(told) > _MOST_SHOWN:
            told[_MOST_SHOWN:] = [f"and more {'errors' if errors else 'warnings'}"]
        return "\n".join(told)

    def _lines(self, message: Message, read: Preprocessed | None) -> Iterator[str]:
        own = [each for each in message.notes if self._is_users(each.file)]
        own.sort(key=lambda each: not each.column)  # An `#include` says least.
        if self._is_users(message.file) or not own:
            yield from self._quoted(message, message.kind, message.text, read)
            own = [each for each in own if each.column]
        else:
            text = f"{message.text} (in {Path(message.file).name}:{message.line})"
            yield from self._quoted(own.pop(0), message.kind, text, read)
            own = [each for each in own if each.column]
        for note in own[:_MOST_NOTES]:
            yield from self._quoted(note, note.kind, note.text, read)
        if not own and (reason := _first_candidate(message.notes)):
            yield f"note: {reason}"

    def _quoted(
        self, place: Message, kind: str, text: str, read: Preprocessed | None
    ) -> Iterator[str]:
        for ours, theirs in _OUR_NAMES.items():
            text = text.replace(ours, theirs)
        written = self._written(place)
        column = _column_in(written, place, read) if read else place.column
        yield f"{place.file}:{place.line}:{f'{column}:' if column else ''} {kind}: {text}"
        if written.strip():
            yield f"{place.line:5} | {written[:_LONGEST_LINE]}"
            if 0 < column <= _LONGEST_LINE:
                yield "      | " + re.sub(r"[^\t]", " ", written[: column - 1]) + "^"

    def _written(self, place: Message) -> str:
        source = self._source
        if place.file == source.name:
            text = source.readable_text
        elif source.prelude and place.file == source.prelude.name:
            text = source.prelude.text
        else:
            path = Path(place.file)
            text = path.read_text(errors="replace") if path.is_file() else ""
        lines = re.split(r"\r\n?|\n", text.removeprefix("\ufeff"))
        return "".join(lines[place.line - 1 : place.line])


def _first_candidate(notes: Sequence[Message]) -> str:
    """Why a function of a header did not fit. The first stands for all."""
    return next(
        (it.text for it in notes if it.text.startswith("candidate") and ": " in it.text), ""
    )


def _column_in(written: str, place: Message, read: Preprocessed) -> int:
    """Of the token that the message is about, or 0 if a macro may have made that token."""
    for offset in read.offsets(place):
        start, end = read.text.rfind("\n", 0, offset) + 1, read.text.index("\n", offset)
        if token := _TOKEN.match(read.text, offset):
            seen = [
                it.start() for it in _TOKEN.finditer(read.text, start, end) if it[0] == token[0]
            ]
            own = [it.start() for it in _TOKEN.finditer(written) if it[0] == token[0]]
            if offset in seen and len(seen) == len(own):
                return own[seen.index(offset)] + 1
    return 0
