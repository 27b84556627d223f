"""Coverage and surviving mutants, file by file, as every report words them."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby, takewhile
from typing import NamedTuple

from kernelgate.report.text import counted
from kernelgate.results.coverage import Coverage, FileCoverage, Mutation, Survivor, Tally

#: Files in the terminal's table and in that of summary.md.
SHORT_TABLE = 10
_MAX_RANGES = 6
_TOKEN = re.compile(r"\w+|[-+*/%<>=!&|^]+|.", re.DOTALL)


class Line(NamedTuple):
    number: int
    text: str
    #: None for a line without code.
    hits: int | None
    #: The arms of its branches.
    arms: Tally
    #: Which were never taken.
    note: str
    survivors: Sequence[Survivor]

    @property
    def state(self) -> str:
        if self.hits is None:
            return ""
        return "miss" if not self.hits else "part" if self.arms.hit < self.arms.total else "hit"


class Edit(NamedTuple):
    """A mutant as one line."""

    before: str
    removed: str
    added: str
    after: str


@dataclass
class FileReport:
    file: FileCoverage
    title: str
    killed: int = 0
    survivors: list[Survivor] = field(default_factory=list)

    @property
    def score(self) -> Tally:
        return Tally(self.killed, self.killed + len(self.survivors))

    @property
    def gaps(self) -> tuple[int, ...]:
        """How many lines, arms and mutants its tests missed."""
        tallies = self.file.line_tally, self.file.branch_tally, self.score
        return tuple(each.total - each.hit for each in tallies)

    @property
    def unreached(self) -> str:
        """`4-7, 12`. A range runs on over lines without code."""
        groups = groupby(sorted(self.file.lines.items()), lambda item: not item[1])
        return _ranges([number for number, _ in group] for missed, group in groups if missed)

    def lines(self) -> Iterator[Line]:
        texts = dict(enumerate(self.file.source_lines, start=1))
        branches, survivors = self.file.branches_by_line(), defaultdict(list)
        for each in self.survivors:
            survivors[each.line].append(each)
            texts.setdefault(each.line, each.original)
        for number, text in sorted(texts.items()):
            hits = [branch.hits for branch in branches.get(number, ())]
            arms = Tally.of([count for each in hits for count in each])
            note = f"{arms.hit} of {arms.total} branches taken"
            if len(hits) == 1 and arms == (1, 2):
                note = "never false" if hits[0][0] else "never true"
            yield Line(number, text, self.file.lines.get(number), arms, note, survivors[number])


class CoverageReport:
    def __init__(self, coverage: Coverage, mutation: Mutation | None) -> None:
        self.coverage, self.mutation = coverage, mutation
        texts = Counter(file.path for file in coverage.files)
        by_path: dict[str, list[FileReport]] = defaultdict(list)
        for file in coverage.files:
            count, number = texts[file.path], len(by_path[file.path]) + 1
            title = f"{file.path} (version {number} of {count})" if count > 1 else file.path
            by_path[file.path].append(FileReport(file, title))
        if mutation:
            for path in {*mutation.killed, *(each.path for each in mutation.survivors)} - {*texts}:
                by_path[path].append(FileReport(FileCoverage(path, ""), path))
            for path, killed in mutation.killed.items():
                by_path[path][0].killed = killed
            for each in mutation.survivors:
                versions = by_path[each.path]
                fitting = (report for report in versions if each.original in report.file.text)
                next(fitting, versions[0]).survivors.append(each)
        #: Those with most to test come first.
        self.files = sorted(
            (report for versions in by_path.values() for report in versions),
            key=lambda report: ([-gap for gap in report.gaps], report.title),
        )

    @property
    def summary(self) -> str:
        lines, arms = self.coverage.line_tally, self.coverage.branch_tally
        if not (lines.total or self.mutation):
            return "nothing was measured, since no kernel was built on an llvm target"
        parts = [f"{lines} of {counted(lines.total, 'line')}"] * bool(lines.total)
        parts += [f"{arms} of {arms.total:,} branches"] * bool(arms.total)
        if self.mutation:
            score, untried = self.mutation.score, self.mutation.untried
            parts.append(f"{score.hit:,} of {counted(score.total, 'mutant')} killed")
            parts += [f"{untried:,} not tried"] * bool(untried)
        return ", ".join(parts)

    def table(self) -> list[list[str]]:
        """The heads, then the first files. The figures lie between two columns of text."""
        rows = [["File", "Lines", "Branches", *["Killed"] * bool(self.mutation), "Not reached"]]
        for each in self.files[:SHORT_TABLE]:
            tallies = [each.file.line_tally, each.file.branch_tally]
            tallies += [each.score] * bool(self.mutation)
            rows.append([each.title, *map(str, tallies), each.unreached])
        return rows

    @property
    def left_out(self) -> str:
        """What `table` has no room for."""
        rest = self.files[SHORT_TABLE:]
        whole = sum(not any(each.gaps) for each in rest)
        return f"{counted(len(rest), 'more file')}, {whole:,} fully covered" if rest else ""


def edit_of(survivor: Survivor) -> Edit:
    """By whole tokens, so that `<=` for `<` does not show as a lone `=`."""
    old, new = _TOKEN.findall(survivor.original), _TOKEN.findall(survivor.mutated)
    start = _shared(old, new)
    end = _shared(old[start:][::-1], new[start:][::-1])
    parts = old[:start], old[start : len(old) - end], new[start : len(new) - end]
    return Edit(*("".join(tokens) for tokens in (*parts, old[len(old) - end :])))


def _shared(old: Sequence[str], new: Sequence[str]) -> int:
    """How many tokens both start with."""
    return sum(takewhile(bool, map(str.__eq__, old, new)))


def _ranges(groups: Iterable[Sequence[int]]) -> str:
    ranges = [f"{each[0]}-{each[-1]}" if len(each) > 1 else str(each[0]) for each in groups]
    return ", ".join(ranges[:_MAX_RANGES] + ["..."] * (len(ranges) > _MAX_RANGES))
