"""The mutants of the files that a run measured, each with the lines at which it takes effect."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from kernelgate.mutation.code import Code, read_code
from kernelgate.mutation.operators import changes
from kernelgate.results.coverage import FileCoverage
from kernelgate.results.model import CaseKey
from kernelgate.toolchain.source import Source


class Line(NamedTuple):
    #: That of a `FileCoverage`.
    path: str
    number: int


@dataclass(frozen=True)
class Mutant:
    path: str
    #: The whole file, unchanged.
    text: str
    kind: str
    #: The characters that it replaces.
    start: int
    stop: int
    replacement: str
    #: A case that reaches none of these cannot notice it.
    acts_at: frozenset[Line] = frozenset()

    def position(self, offset: int) -> tuple[int, int]:
        """The line and the column, both from 1."""
        return self.text.count("\n", 0, offset) + 1, offset - self.text.rfind("\n", 0, offset)

    @property
    def lines(self) -> range:
        return range(self.position(self.start)[0], self.position(self.stop)[0] + 1)

    def applied_to(self, text: str) -> str:
        """Changes a text that holds its file. Every other line keeps its number."""
        if (at := readable(text).find(self.text)) < 0:
            return text
        lost = self.text.count("\n", self.start, self.stop) - self.replacement.count("\n")
        padding = "\\\n" * lost  # Joined lines are right in a macro too.
        return text[: at + self.start] + self.replacement + padding + text[at + self.stop :]

    @property
    def diff(self) -> tuple[str, str]:
        """The lines that it touches as one line, before and after."""
        before = self.text[self.text.rfind("\n", 0, self.start) + 1 : self.start]
        after = self.text[self.stop :].partition("\n")[0]
        original = self.text[self.start : self.stop]
        return _joined(before + original + after), _joined(before + self.replacement + after)


class Fate(StrEnum):
    """The values are Stryker's."""

    KILLED = "Killed"
    TIMEOUT = "Timeout"
    SURVIVED = "Survived"
    NO_COVERAGE = "NoCoverage"
    DOES_NOT_BUILD = "CompileError"
    SAME_CODE = "Ignored"
    #: The machine was at fault.
    ERROR = "RuntimeError"
    UNTRIED = "Pending"

    @property
    def noticed(self) -> bool:
        return self in (Fate.KILLED, Fate.TIMEOUT)

    @property
    def missed(self) -> bool:
        return self in (Fate.SURVIVED, Fate.NO_COVERAGE)


@dataclass(frozen=True)
class Judgement:
    fate: Fate = Fate.UNTRIED
    reason: str = ""
    #: The cases that ran, in order. If the mutant was noticed, the last one did it.
    cases: tuple[CaseKey, ...] = ()
    #: Cases that failed with no mutant as well, and so do not count.
    unsteady: tuple[CaseKey, ...] = ()
    #: The keys of what each case built, if it ran to its end.
    programs: Mapping[CaseKey, frozenset[str]] = field(default_factory=dict)


def readable(text: str) -> str:
    """As a `FileCoverage` has it."""
    return Source(text).readable_text


def _joined(lines: str) -> str:
    first, *rest = (each.rstrip().removesuffix("\\").rstrip() for each in lines.split("\n"))
    return " ".join([first, *map(str.lstrip, rest)])


def find_mutants(files: Sequence[FileCoverage]) -> list[Mutant]:
    """Only where a build had device code, so none is in host code or in an inactive `#if` arm."""
    pieces = [(file, code) for file in files for code in read_code(file.text)]
    macro_lines = _macro_lines(pieces)
    found = []
    for file, code in pieces:
        for kind, tokens, replacement in changes(code):
            lines = macro_lines[code.macro] if code.macro else _code_lines(file, code, tokens)
            if lines:
                start, stop = code.places[tokens[0]][0], code.places[tokens[-1]][1]
                found.append(Mutant(file.path, file.text, kind, start, stop, replacement, lines))
    return sorted(found, key=lambda each: (each.path, each.start, each.stop))


def _code_lines(file: FileCoverage, code: Code, tokens: range) -> frozenset[Line]:
    """The compiler may give all the code of a statement to one of its lines."""
    for span in (tokens, code.statement(tokens[0])):
        numbers = range(code[span[0]].line, code[span[-1]].line + 1)
        if lines := frozenset(Line(file.path, each) for each in numbers if each in file.lines):
            return lines
    return frozenset()


def _macro_lines(pieces: Sequence[tuple[FileCoverage, Code]]) -> dict[str, frozenset[Line]]:
    """A macro's code lies on the lines that use it, also by way of other macros."""
    uses: dict[str, list[tuple[FileCoverage, Code, int]]] = {c.macro: [] for _, c in pieces}
    for file, code in pieces:
        for at, token in enumerate(code):
            if token.text in uses:
                uses[token.text].append((file, code, at))

    def lines_of(macro: str, seen: set[str]) -> Iterator[Line]:
        seen.add(macro)
        for file, code, at in uses[macro]:
            if not code.macro:
                yield from _code_lines(file, code, range(at, at + 1))
            elif code.macro not in seen:
                yield from lines_of(code.macro, seen)

    return {macro: frozenset(lines_of(macro, set())) for macro in uses}
