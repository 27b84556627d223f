"""Which cases a mutant meets, and in which order."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from kernelgate.mutation.mutants import Judgement, Line, Mutant
from kernelgate.mutation.worker import Candidate, Job
from kernelgate.results.coverage import FileCoverage
from kernelgate.results.model import CaseKey

#: What running any case costs, so that the smallest ones, which notice little, do not all lead.
_FIXED_SECONDS = 0.2


class Order:
    def __init__(self) -> None:
        self._reaching: dict[Line, list[Candidate]] = defaultdict(list)
        self._building: dict[str, list[Candidate]] = defaultdict(list)
        self._programs: dict[CaseKey, frozenset[str]] = {}
        self._kills_at: Counter[tuple[CaseKey, Line]] = Counter()
        self._kills: Counter[CaseKey] = Counter()
        self._misses: Counter[CaseKey] = Counter()

    def add(self, candidate: Candidate, files: Iterable[FileCoverage]) -> None:
        """`files` has what the case alone reached."""
        for file in files:
            self._building[file.path].append(candidate)
            for number, hits in file.lines.items():
                if hits:
                    self._reaching[Line(file.path, number)].append(candidate)

    def job(self, mutant: Mutant, file: Path | None) -> Job:
        found = {each.key: each for line in mutant.acts_at for each in self._reaching[line]}
        if not found:
            builders = (each for line in mutant.acts_at for each in self._building[line.path])
            return Job(mutant, file, sorted(builders, key=lambda each: each.seconds)[:1], False)

        def promise(candidate: Candidate) -> float:
            key = candidate.key
            kills = 1 + self._kills[key] + 5 * sum(self._kills_at[key, at] for at in mutant.acts_at)
            return kills / (1 + self._misses[key]) / (candidate.seconds + _FIXED_SECONDS)

        # A build costs more than most cases, so those that share one run together.
        by_build = defaultdict(list)
        for candidate in sorted(found.values(), key=promise, reverse=True):
            programs = self._programs.get(key := candidate.key, frozenset())
            by_build[key.target, programs or key].append(replace(candidate, programs=programs))
        return Job(mutant, file, [each for group in by_build.values() for each in group], True)

    def learn(self, mutant: Mutant, judgement: Judgement) -> None:
        self._programs.update(judgement.programs)
        if judgement.fate.noticed:  # A survivor says nothing of which case is better.
            *others, killer = judgement.cases
            self._misses.update(others)
            self._kills[killer] += 1
            self._kills_at.update((killer, line) for line in mutant.acts_at)
