"""What changed between two runs, or between two targets."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

from kernelgate.errors import ConfigError
from kernelgate.recording.replay_ids import is_replayed, test_of
from kernelgate.results.accuracy import Move, moves_between
from kernelgate.results.differences import Difference, run_differences, target_differences
from kernelgate.results.failure import (
    FAILURES,
    GRAVE,
    kind_of_failure,
    symptom_of,
    wrong_elements_of,
)
from kernelgate.results.ids import without_device
from kernelgate.results.lost_lines import LostLines, lost_lines
from kernelgate.results.model import (
    Case,
    Level,
    Results,
    Run,
    Status,
    TargetRecord,
    Verdict,
    names_in_system,
)
from kernelgate.results.outcome import ExitCode, outcome_of
from kernelgate.results.resources import Growth, growth_between


class Kind(StrEnum):
    """How a case changed, worst first."""

    BROKE = "broke"
    WORSE = "worse"
    NEW_RED = "newly red"
    LOST = "lost"
    IDLE = "stopped launching"
    FIXED = "fixed"
    GAINED = "gained"
    CHANGED = "changed"
    NEW = "new"
    VANISHED = "vanished"

    @property
    def regression(self) -> bool:
        return self in (Kind.BROKE, Kind.WORSE, Kind.NEW_RED, Kind.LOST, Kind.IDLE)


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
    #: Kernels that need more of a GPU. Never a regression by itself.
    grown: tuple[Growth, ...]
    #: Lines of kernels that are no longer reached. Never a regression by itself.
    uncovered: tuple[LostLines, ...]
    #: Whether the new side is below its `--coverage-fail-under`, which the old one met.
    fell_under: bool

    @property
    def exit_code(self) -> ExitCode:
        if self.fell_under or any(change.kind.regression for change in self.changes):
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
    if old.launches and new.launches == 0 and new.status is Status.PASS:
        return Kind.IDLE  # Also after a failure: to leave the device out is not to fix it.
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
            alike, kind = old.status is new.status, None
            if _SEVERITY[new.status] > _SEVERITY[old.status] or (turned_red and not alike):
                return Kind.WORSE
            if alike and new.status in FAILURES:
                kind = _change_of_failure(old, new, same_inputs, same_target)
            if turned_red and kind is not Kind.WORSE:
                return Kind.NEW_RED  # Only its known-failure entry went.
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
    old_cases, new_cases = _comparable(old), _comparable(new)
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
    turned_off = _newly_unchecked(unmatched, new_cases) + _newly_unchecked_targets(before, after)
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
        elif kind is Kind.IDLE:
            changes.append(
                Change(kind, earlier, case, "it passes, but no longer launches a kernel")
            )
        else:
            changes.append(Change(kind, earlier, case))

    if unmatched:
        absences = _Absences(old.run, new.run, new_cases)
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
    uncovered: tuple[LostLines, ...] = ()
    if old.coverage and not targets:  # It is added up over a run's targets.
        if new.coverage:
            uncovered = lost_lines(old.coverage, new.coverage)
        else:
            warnings += ("only the old run measured coverage",)
    still_red = sum(case.verdict.red for case in unchanged)
    return Diff(
        old,
        new,
        tuple(changes),
        len(unchanged),
        still_red,
        tuple(differences),
        problems,
        (*warnings, *turned_off),
        moves_between(measured),
        same_inputs,
        growth_between(old.kernels, new.kernels, targets),
        uncovered,
        not targets and _fell_under(old, new),
    )


def _fell_under(old: Results, new: Results) -> bool:
    floor = new.run.policy.coverage_fail_under
    if floor is None or not (old.coverage and new.coverage):
        return False
    fell = new.coverage.line_tally.percent < floor <= old.coverage.line_tally.percent
    return fell and any(problem.red for problem in outcome_of(new).problems)


def _comparable(results: Results) -> tuple[Case, ...]:
    """In results from before launches were counted, a system's ids may name its device."""
    older = {system.name for system in results.run.systems if system.targets is None}
    devices = {target.name: target.device for target in results.targets}
    return tuple(
        replace(case, id=without_device(case.id, devices.get(case.target or "")))
        if older and case.suite in older
        else case
        for case in results.cases
    )


def _newly_unchecked(old: Mapping[tuple[str, str | None], Case], new: Sequence[Case]) -> list[str]:
    """A line for each check and reason."""
    groups = defaultdict(list)
    for case in new:
        earlier = old.get((case.id, case.target))
        for off in case.unchecked:
            if not earlier or all(off.check != each.check for each in earlier.unchecked):
                groups[off].append(case)
    return [
        f"the {off.check} check is newly off for {first.id} on {first.target}"
        f"{f' and {len(others):,} more' if others else ''}: {off.reason}"
        for off, (first, *others) in groups.items()
    ]


def _newly_unchecked_targets(
    old: Mapping[str, TargetRecord], new: Mapping[str, TargetRecord]
) -> list[str]:
    had = {name: target.unchecked for name, target in old.items()}
    return [
        f"the `checks:` of {name} newly lacks {', '.join(lacking)}"
        for name, target in new.items()
        if (lacking := [each for each in target.unchecked if each not in had.get(name, ())])
    ]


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
    if targets:
        had, has = ([p for p in side if not p.red] for side in (had, has))
    standing = [p for p in has if (p.target and p in had) or (p.red and not _fell_under(old, new))]
    problems = [f"new run: {p.message}" for p in has if p not in standing]
    if second and not any(case.target == second and case.status.tried for case in new.cases):
        problems.append(f"no case ran on {second}")
    warnings = [f"{'both runs' if p in had else 'new run'}: {p.message}" for p in standing]
    warnings += [f"old run: {p.message}" for p in had if p not in has]
    if first and not any(case.target == first and case.status.tried for case in old.cases):
        warnings.append(f"no case ran on {first}")
    return tuple(problems), tuple(warnings)


class _Absences:
    """Says why the new run lacks a case that the old one had."""

    def __init__(self, old: Run, new: Run, new_cases: Sequence[Case]) -> None:
        self._targets_left = {case.target for case in new_cases}
        self._suites_left = {case.suite for case in new_cases}
        self._shortfall = _shortfall(old, new)
        self._same_source = bool(old.suites_hash) and old.suites_hash == new.suites_hash
        self._systems = {system.name for system in old.systems}
        self._reached = {
            (name, case.target)
            for case in (new_cases if self._systems else ())
            if case.suite in self._systems and case.status.tried
            for name in names_in_system(case.id)
        }
        self._replaying = {(test_of(c.id), c.target) for c in new_cases if is_replayed(c.id)}
        budgeted = new_cases if old.policy.budget and new.policy.budget else ()
        self._drawn_in_both = {(case.id.partition("[")[0], case.target) for case in budgeted}

    def why(self, case: Case, target: str | None) -> str:
        """Empty if no coverage was lost. `target` is what the new run calls the case's."""
        if case.status is Status.ERROR and "::" not in case.id:
            return ""  # It stood for a file that could not be collected, and covered nothing.
        failed = case.status.ran and case.status is not Status.PASS
        if failed and (case.id, target) in self._reached:
            return ""  # It stood for a system or a file, whose tests now run.
        if target is not None and target not in self._targets_left:
            return f"the new run has no case on {target}"
        if case.suite not in self._suites_left:
            return f"the new run has no case of the suite {case.suite}"
        if self._shortfall:
            return self._shortfall
        if (case.id.partition("[")[0], target) in self._drawn_in_both:
            return ""  # Two budgets never end at the same draw.
        if is_replayed(case.id) and (test_of(case.id), target) in self._replaying:
            return ""  # Its test now makes other launches, or fewer.
        if case.suite in self._systems:
            # Its source is not ours to see, and it may list its tests by the devices that it finds.
            return "its system no longer lists it"
        return "it is gone, though the suites' source is the same" if self._same_source else ""


def _shortfall(old: Run, new: Run) -> str:
    """How the new run covers less than the old one. Empty if it does not."""
    if new.interrupted:
        return "the new run was interrupted"
    if new.problems:
        return "the new run is incomplete" if new.systems else "the new run is an incomplete merge"
    if new.shard and new.shard != old.shard:
        return f"the new run is only shard {new.shard}"
    levels = list(Level)
    if levels.index(new.level) < levels.index(old.level):
        return f"the new run is at the lower level {new.level}"
    filters = (new.selection.keyword, new.selection.cases)
    if any(filters) and filters != (old.selection.keyword, old.selection.cases):
        return "the new run selects other cases"
    return ""
