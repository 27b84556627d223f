"""What changed between two runs, or between two targets."""

from dataclasses import dataclass
from enum import StrEnum

from kernelgate.errors import ConfigError
from kernelgate.results.accuracy import Move, moves_between
from kernelgate.results.diff_absences import Absences
from kernelgate.results.diff_setup import Difference as Difference
from kernelgate.results.diff_setup import run_differences, target_differences
from kernelgate.results.failure import (
    FAILURES,
    GRAVE,
    kind_of_failure,
    symptom_of,
    wrong_elements_of,
)
from kernelgate.results.model import Case, Results, Status, TargetRecord, Verdict
from kernelgate.results.outcome import ExitCode, outcome_of


class Kind(StrEnum):
    """How a case changed, worst first."""

    BROKE = "broke"
    WORSE = "worse"
    NEW_RED = "newly red"
    LOST = "lost"
    FIXED = "fixed"
    GAINED = "gained"
    CHANGED = "changed"
    NEW = "new"
    VANISHED = "vanished"

    @property
    def regression(self) -> bool:
        return self in (Kind.BROKE, Kind.WORSE, Kind.NEW_RED, Kind.LOST)


@dataclass(frozen=True, slots=True)
class Change:
    kind: Kind
    old: Case | None
    new: Case | None
    #: Why the case no longer runs, where it cannot say so itself.
    why: str = ""

    @property
    def case(self) -> Case:
        """The case as it was last seen."""
        case = self.new or self.old
        assert case
        return case


@dataclass(frozen=True)
class Diff:
    old: Results
    new: Results
    changes: tuple[Change, ...]
    unchanged: int
    #: How many of the unchanged cases are red.
    still_red: int
    differences: tuple[Difference, ...]
    #: Faults of the new side, which keep the diff from being green.
    problems: tuple[str, ...]
    warnings: tuple[str, ...]
    #: Never a regression by itself: an error that passes its bound also breaks its case.
    moves: tuple[Move, ...]
    #: Whether both sides have one seed and level.
    same_inputs: bool

    @property
    def exit_code(self) -> ExitCode:
        if any(change.kind.regression for change in self.changes):
            return ExitCode.RED
        return ExitCode.ENVIRONMENT if self.problems else ExitCode.GREEN


#: The ways to fail, by how little of the test they leave working.
_SEVERITY = {
    Status.FAIL: 1,
    Status.BUILD_ERROR: 2,
    Status.ERROR: 2,
    Status.TIMEOUT: 3,
    Status.CRASH: 3,
}


def kind_of(
    old: Case,
    new: Case,
    *,
    same_inputs: bool = True,
    old_could_run: bool = True,
    same_target: bool = True,
) -> Kind | None:
    """Every pair of statuses. None means no change."""
    turned_red = new.verdict.red and not old.verdict.red
    match old.status, new.status:
        case Status.SKIP | Status.NOT_RUN, Status.SKIP | Status.NOT_RUN:
            if turned_red:
                return Kind.NEW_RED
        case Status.SKIP | Status.NOT_RUN, _:
            return Kind.NEW_RED if new.verdict is Verdict.REGRESSION else Kind.GAINED
        case _, Status.SKIP | Status.NOT_RUN:
            return Kind.LOST  # Also after a failure: to skip it is not to fix it.
        case (Status.PASS, Status.PASS) | (Status.COMPILED, Status.COMPILED):
            if turned_red and new.verdict is not Verdict.FIXED:
                return Kind.NEW_RED
        case _, Status.COMPILED if old_could_run and old.status is not Status.BUILD_ERROR:
            return Kind.LOST
        case Status.COMPILED, Status.PASS:
            return Kind.GAINED
        case _, Status.PASS | Status.COMPILED:
            needed_a_retry = new.verdict is Verdict.FLAKY or len(new.attempts) > 1
            return Kind.CHANGED if needed_a_retry else Kind.FIXED
        case Status.PASS, Status.FAIL if (
            new.accuracy and new.verdict is Verdict.KNOWN and not same_inputs
        ):
            return Kind.CHANGED  # Another sample met a known defect that the first one missed.
        case Status.PASS | Status.COMPILED, _:
            return Kind.BROKE  # Even if it is now listed as known.
        case _:
            if turned_red or _SEVERITY[new.status] > _SEVERITY[old.status]:
                return Kind.WORSE
            if old.status is new.status and new.status in FAILURES:
                kind = _change_of_failure(old, new, same_inputs, same_target)
                if kind:
                    return kind
    return None if (old.status, old.verdict) == (new.status, new.verdict) else Kind.CHANGED


def _change_of_failure(old: Case, new: Case, same_inputs: bool, same_target: bool) -> Kind | None:
    """For two failures of one status."""
    was, now = kind_of_failure(old), kind_of_failure(new)
    if was != now and ((was and now) or now in GRAVE):
        return Kind.WORSE
    # Two drivers have their own words for one failure, and other inputs give other numbers.
    if same_target and symptom_of(old, numbers=same_inputs) != symptom_of(new, numbers=same_inputs):
        return Kind.WORSE if same_inputs or new.verdict.red else Kind.CHANGED
    errors = old.worst_error, new.worst_error
    counts = wrong_elements_of(old), wrong_elements_of(new)
    sizes = [(a, b) for a, b in (errors, counts) if a is not None and b is not None]
    lost_its_size = old.worst_error is not None and new.worst_error is None  # As a NaN has none.
    if same_inputs and (lost_its_size or any(after > before for before, after in sizes)):
        return Kind.WORSE
    return Kind.CHANGED if lost_its_size or any(a != b for a, b in sizes) else None


def diff_runs(old: Results, new: Results, targets: tuple[str, str] | None = None) -> Diff:
    """With `targets`, compare only the first, in `old`, with the second, in `new`."""
    old_cases, new_cases = old.cases, new.cases
    renamed: dict[str | None, str] = {}
    before = {target.name: target for target in old.targets}
    after = {target.name: target for target in new.targets}
    if targets:
        first, second = targets
        before, after = {second: _target(before, first)}, {second: _target(after, second)}
        old_cases = tuple(case for case in old_cases if case.target == first)
        new_cases = tuple(case for case in new_cases if case.target == second)
        renamed = {first: second}

    unmatched = {(case.id, renamed.get(case.target, case.target)): case for case in old_cases}
    same_inputs = (old.run.seed, old.run.level) == (new.run.seed, new.run.level)
    compilers = {name for name, target in before.items() if target.compile_only}
    changes, unchanged, measured = [], [], []
    for case in new_cases:
        if earlier := unmatched.pop((case.id, case.target), None):
            kind = kind_of(
                earlier,
                case,
                same_inputs=same_inputs,
                old_could_run=case.target not in compilers,
                same_target=earlier.target == case.target,
            )
            if case.accuracy:
                measured.append((earlier, case))
        else:
            kind = Kind.NEW_RED if case.verdict.red else Kind.NEW
        if kind is None:
            unchanged.append(case)
        elif case.verdict is Verdict.UNAVAILABLE and (record := after.get(case.target or "")):
            changes.append(
                Change(kind, earlier, case, f"{record.name} is unavailable: {record.reason}")
            )
        else:
            changes.append(Change(kind, earlier, case))

    if unmatched:
        absences = Absences(old.run, new.run, new_cases)
        for (_, target), case in unmatched.items():
            why = absences.why(case, target)
            changes.append(
                Change(Kind.LOST if why and case.status.tried else Kind.VANISHED, case, None, why)
            )

    differences = run_differences(old.run, new.run)
    for name in before | after:
        subject = " to ".join(targets) if targets else name
        differences += target_differences(subject, before.get(name), after.get(name))
    problems, warnings = _remarks(old, new, targets)
    still_red = sum(case.verdict.red for case in unchanged)
    return Diff(
        old,
        new,
        tuple(changes),
        len(unchanged),
        still_red,
        tuple(differences),
        problems,
        warnings,
        moves_between(measured),
        same_inputs,
    )


def _target(records: dict[str, TargetRecord], name: str) -> TargetRecord:
    if name not in records:
        raise ConfigError(f"the run has no target {name!r}; it has {', '.join(records) or 'none'}")
    return records[name]


def _remarks(
    old: Results, new: Results, targets: tuple[str, str] | None
) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Problems and warnings. A target's fault that both sides have is only a warning."""
    first, second = targets or (None, None)
    had = [p for p in outcome_of(old).problems if not first or p.target in (None, first)]
    has = [p for p in outcome_of(new).problems if not second or p.target in (None, second)]
    standing = [p for p in has if p.target and p in had]
    problems = [f"new run: {p.message}" for p in has if p not in standing]
    if second and not any(case.target == second and case.status.tried for case in new.cases):
        problems.append(f"no case ran on {second}")
    warnings = [f"both runs: {p.message}" for p in standing]
    warnings += [f"old run: {p.message}" for p in had if p not in has]
    if first and not any(case.target == first and case.status.tried for case in old.cases):
        warnings.append(f"no case ran on {first}")
    return tuple(problems), tuple(warnings)
