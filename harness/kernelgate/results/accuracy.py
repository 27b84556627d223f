"""The cases' accuracy records, gathered by function, and compared between two runs."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from kernelgate.device.accuracy import MAX_PROFILE_POINTS, Accuracy
from kernelgate.results.model import Case

Profile = tuple[tuple[float, float], ...]

#: Errors that agree this closely have not moved: the reports would show the same digits.
_SAME_ERROR = 1e-3


class Subject(NamedTuple):
    """What was measured. Errors in two units cannot be compared."""

    function: str
    type: str
    unit: str


@dataclass(frozen=True)
class Measured:
    """All the records of one subject on one target."""

    #: The worst record, with the count and the profile of them all.
    accuracy: Accuracy
    #: The case of the worst record.
    case: Case
    cases: tuple[Case, ...]


@dataclass(frozen=True)
class Move:
    """A worst error, or a bound, that differs between two runs of one case."""

    case: Case
    old: Accuracy
    new: Accuracy

    @property
    def grew(self) -> bool:
        return self.new.worst > self.old.worst and not _same_error(self.old, self.new)

    @property
    def shrank(self) -> bool:
        return self.new.worst < self.old.worst and not _same_error(self.old, self.new)


def subject_of(record: Accuracy) -> Subject:
    return Subject(record.function, record.type, record.unit)


def gather(cases: Iterable[Case]) -> dict[tuple[Subject, str | None], Measured]:
    found = defaultdict(list)
    for case in cases:
        for record in case.accuracy:
            found[subject_of(record), case.target].append((record, case))
    return {key: _measured(pairs) for key, pairs in found.items()}


def pool_profiles(cases: Sequence[Case]) -> tuple[Case, ...]:
    """Keep one profile for a subject on a target, in its first record: they are most of a file."""
    pooled = {key: each.accuracy.profile for key, each in gather(cases).items()}

    def with_pooled(case: Case) -> Case:
        records = (
            replace(record, profile=pooled.pop((subject_of(record), case.target), ()))
            for record in case.accuracy
        )
        return replace(case, accuracy=tuple(records))

    return tuple(with_pooled(case) if case.accuracy else case for case in cases)


def moves_between(pairs: Iterable[tuple[Case, Case]]) -> tuple[Move, ...]:
    """The largest move of each subject on each target, worst first.

    Each width of a case is held against itself, so a narrower run does not seem more accurate,
    and one width's large error hides no move of another.
    """
    moves = []
    for old_case, case in pairs:
        before = _by_width(old_case)
        for key, new in _by_width(case).items():
            old = before.get(key)
            if old and (not _same_error(old, new) or old.bound != new.bound):
                moves.append(Move(case, old, new))
    largest: dict[object, Move] = {}
    for move in sorted(moves, key=_move_order):
        largest.setdefault((subject_of(move.new), move.case.target), move)
    return tuple(largest.values())


def _badness(record: Accuracy) -> tuple[bool, float, int]:
    return record.beyond, record.worst, -record.width


def _measured(pairs: Sequence[tuple[Accuracy, Case]]) -> Measured:
    worst, case = max(pairs, key=lambda pair: (_badness(pair[0]), pair[1].id))
    whole = replace(
        worst,
        count=sum(record.count for record, _ in pairs),
        profile=_pooled(record.profile for record, _ in pairs),
    )
    return Measured(whole, case, tuple(case for _, case in pairs))


def _pooled(profiles: Iterable[Profile]) -> Profile:
    """Of each stretch of neighbours the worst point stays, so no peak is lost."""
    points = list(dict(sorted(point for profile in profiles for point in profile)).items())
    stretches = defaultdict(list)
    for index, point in enumerate(points):
        stretches[index * MAX_PROFILE_POINTS // len(points)].append(point)
    return tuple(max(each, key=lambda point: point[1]) for each in stretches.values())


def _by_width(case: Case) -> dict[tuple[Subject, int], Accuracy]:
    return {(subject_of(each), each.width): each for each in sorted(case.accuracy, key=_badness)}


def _same_error(old: Accuracy, new: Accuracy) -> bool:
    return old.beyond == new.beyond and math.isclose(old.worst, new.worst, rel_tol=_SAME_ERROR)


def _move_order(move: Move) -> tuple[bool, bool, float, Subject]:
    """Growth first, then what crossed its bound, then by size against the bound."""
    old, new = move.old, move.new
    size = 0.0 if old.worst == new.worst else abs(new.worst - old.worst) / (new.bound or 1)
    return not move.grew, old.beyond == new.beyond, -size, subject_of(new)
