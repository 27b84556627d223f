"""Which lines and branches of the kernels a run reached, and which mutants it let through."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple


class Tally(NamedTuple):
    """How many were reached, or noticed, out of how many."""

    hit: int
    total: int

    @classmethod
    def of(cls, hits: Sequence[int]) -> "Tally":
        return cls(sum(count > 0 for count in hits), len(hits))

    @property
    def percent(self) -> float:
        """0 where there was nothing to count, so that no gate passes on it."""
        return 100 * self.hit / self.total if self.total else 0.0

    def __str__(self) -> str:
        """Rounded down, so that only all is 100%."""
        return f"{1000 * self.hit // self.total / 10:.1f}%" if self.total else "-"


@dataclass(frozen=True)
class Branch:
    line: int
    column: int
    #: How often each arm was taken. A condition has two: true, then false.
    hits: tuple[int, ...]
    #: Tells apart the branches at one line and column, as those inside a macro are.
    index: int = 0


@dataclass(frozen=True)
class FileCoverage:
    #: With forward slashes, from the project's root: the top of the git repository that holds the
    #: config, or else the config's folder. Absolute for a file outside it.
    path: str
    text: str
    #: How often each line with code was reached. The first line is 1.
    lines: dict[int, int] = field(default_factory=dict)
    branches: tuple[Branch, ...] = ()
    #: False for a source that no file of the project holds, such as a replayed program. `path` is
    #: then only a name, such as that of its first kernel with the language's suffix.
    in_project: bool = True

    @property
    def source_lines(self) -> list[str]:
        """As a compiler counts them: `str.splitlines` would also split at a form feed."""
        lines = re.split(r"\r\n?|\n", self.text.removeprefix("\ufeff"))
        return lines if lines[-1] else lines[:-1]

    def branches_by_line(self) -> dict[int, list[Branch]]:
        found: dict[int, list[Branch]] = {}
        for branch in self.branches:
            found.setdefault(branch.line, []).append(branch)
        return found

    @property
    def line_tally(self) -> Tally:
        return Tally.of(list(self.lines.values()))

    @property
    def branch_tally(self) -> Tally:
        return Tally.of([hits for branch in self.branches for hits in branch.hits])


@dataclass(frozen=True)
class Coverage:
    #: By path. A path appears once for each text that it had.
    files: tuple[FileCoverage, ...] = ()

    @property
    def line_tally(self) -> Tally:
        return _sum([file.line_tally for file in self.files])

    @property
    def branch_tally(self) -> Tally:
        return _sum([file.branch_tally for file in self.files])


@dataclass(frozen=True, order=True)
class Survivor:
    """A mutant that no case noticed."""

    #: That of its `FileCoverage`.
    path: str
    line: int
    #: The whole line, as it is and as the mutant has it.
    original: str
    mutated: str
    #: What sort of fault it is, such as `comparison`.
    mutator: str
    #: False if no case reaches its line.
    reached: bool = True


@dataclass(frozen=True)
class Mutation:
    """What `kernelgate mutate` found. Mutants that do not build or change no code are left out."""

    #: How many mutants the cases noticed, hangs included, by path.
    killed: dict[str, int] = field(default_factory=dict)
    survivors: tuple[Survivor, ...] = ()
    #: How many were never judged, because the budget ran out or the run was interrupted.
    untried: int = 0
    #: The percentage that must be killed.
    fail_under: float = 0.0

    @property
    def score(self) -> Tally:
        killed = sum(self.killed.values())
        return Tally(killed, killed + len(self.survivors))


def project_root(config_folder: Path) -> Path:
    """Codecov and GitLab match paths against the repository, wherever in it the config lies."""
    folder = config_folder.resolve()
    return next((each for each in (folder, *folder.parents) if (each / ".git").exists()), folder)


def merge_coverage(files: Iterable[FileCoverage]) -> Coverage:
    """Add up the counts of builds, workers or runs. Only those of one text share line numbers."""
    groups = defaultdict(list)
    for file in files:
        groups[not file.in_project, file.path, file.text].append(file)
    return Coverage(tuple(_added(groups[key]) for key in sorted(groups)))


def merge_mutations(mutations: Sequence[Mutation]) -> Mutation:
    """Runs do not say which mutants they killed, so one that two runs judged counts twice."""
    killed = sum((Counter(each.killed) for each in mutations), Counter[str]())
    return Mutation(
        dict(sorted(killed.items())),
        tuple(sorted(survivor for each in mutations for survivor in each.survivors)),
        sum(each.untried for each in mutations),
        max(each.fail_under for each in mutations),
    )


def _added(files: Sequence[FileCoverage]) -> FileCoverage:
    lines: Counter[int] = Counter()
    arms: dict[tuple[int, int, int], tuple[int, ...]] = {}
    for file in files:
        lines.update(file.lines)
        for branch in file.branches:
            key = branch.line, branch.column, branch.index
            arms[key] = tuple(map(sum, zip_longest(arms.get(key, ()), branch.hits, fillvalue=0)))
    branches = tuple(
        Branch(line, column, hits, index) for (line, column, index), hits in sorted(arms.items())
    )
    first = files[0]
    return FileCoverage(
        first.path, first.text, dict(sorted(lines.items())), branches, first.in_project
    )


def _sum(tallies: Sequence[Tally]) -> Tally:
    return Tally(sum(each.hit for each in tallies), sum(each.total for each in tallies))
