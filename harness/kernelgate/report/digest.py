"""The counts, causes and notes of a run, worked out once for every format."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

from kernelgate.report.accuracy import AccuracyTable
from kernelgate.report.cases import (
    Cause,
    Mark,
    Tally,
    did_not_show,
    explanation_of,
    group_by_cause,
    mark_of,
)
from kernelgate.report.conformance import Table, table_of
from kernelgate.report.coverage import CoverageReport
from kernelgate.report.resources import resource_summaries
from kernelgate.report.skips import Skips, group_skips
from kernelgate.report.text import counted, elapsed
from kernelgate.results.coverage import Coverage
from kernelgate.results.model import Case, DeviceRecord, Level, Results, TargetRecord, TargetState
from kernelgate.results.outcome import ExitCode, outcome_of
from kernelgate.results.systems import Unlaunched, own_cases, unlaunched

#: Stands for the target of tests that take no device, and of files that could not be collected.
NO_TARGET = "(no device)"

IDLE_TITLE = "Passed, but launched no kernel"
UNLAUNCHED_TITLE = "Built, but never launched"

_NOT_IN_CHECKS = "left out of the target's `checks:`"

VERDICT_WORDS = {
    ExitCode.GREEN: "PASSED",
    ExitCode.RED: "FAILED",
    ExitCode.ENVIRONMENT: "INCOMPLETE",
}


@dataclass(frozen=True)
class ChecksOff:
    """The cases that ran without some checks, for one reason."""

    #: Such as "race, bounds".
    checks: str
    reason: str
    targets: Counter[str | None]
    #: One of them, if a marker and not their target turned the checks off.
    example: Case | None = None


@dataclass(frozen=True)
class IdlePasses:
    """A system's passes on one target that launched nothing, and so say nothing of its device."""

    system: str
    target: str
    cases: tuple[Case, ...]
    #: All its passes there.
    passes: int

    @property
    def share(self) -> str:
        return f"{len(self.cases):,} of {self.passes:,}"


def target_name(target: str | None) -> str:
    return NO_TARGET if target is None else target


def spread(targets: Counter[str | None], name: Callable[[str | None], str] = target_name) -> str:
    """How many cases each target has: `3 on llvm, 1 on cuda`."""
    return ", ".join(f"{count:,} on {name(target)}" for target, count in targets.items())


def device_title(target: TargetRecord) -> str:
    assert target.device
    prelude = target.prelude and f"prelude {target.prelude}"
    return ", ".join(filter(None, (target.device.driver, target.device.name, target.mode, prelude)))


def device_rows(device: DeviceRecord) -> dict[str, str]:
    """The fields that identify a device, without the empty ones."""
    rows = {
        "device": device.name,
        "type": device.type,
        "platform": device.platform,
        "driver": device.driver,
        "driver_version": device.driver_version,
    }
    return {name: value for name, value in rows.items() if value}


def further_facts(device: DeviceRecord) -> dict[str, str]:
    """The facts that `device_rows` does not already give."""
    known = {"name": device.name, **device_rows(device)}
    return {name: value for name, value in device.facts.items() if known.get(name) != value}


def need_of(target: TargetRecord) -> str:
    return "optional" if target.optional else "required"


class Digest:
    def __init__(self, results: Results) -> None:
        self.results = results
        self.outcome = outcome_of(results)
        self.records: dict[str | None, TargetRecord] = {t.name: t for t in results.targets}
        self.unavailable = [t for t in results.targets if t.state is TargetState.UNAVAILABLE]
        self.warnings = [(t.name, warning) for t in results.targets for warning in t.warnings]

        self.total = Tally()
        self.by_target: dict[str | None, Tally] = defaultdict(Tally)
        self._cells: dict[tuple[str, str | None], Tally] = defaultdict(Tally)
        counts = Counter((case.suite, case.target, mark_of(case)) for case in results.cases)
        for (suite, target, mark), count in counts.items():
            for tally in (self.total, self.by_target[target], self._cells[suite, target]):
                tally[mark] += count
        self.suites = sorted({suite for suite, _ in self._cells})
        targets = dict.fromkeys([*self.records, *self.by_target])
        #: Every target in the config's order, then None if any case has no target.
        self.columns = sorted(targets, key=lambda target: target is None)

    def cell(self, suite: str, target: str | None) -> Tally:
        return self._cells.get((suite, target), Tally())

    def cases_marked(self, *marks: Mark) -> list[Case]:
        if not any(self.total[mark] for mark in marks):
            return []
        return [case for case in self.results.cases if mark_of(case) in marks]

    def where(self, target: str | None) -> str:
        """A target with its driver and device: `opencl-cpu (PoCL 3.1, pthread-haswell)`."""
        record = self.records.get(target)
        if record and record.device:
            return f"{record.name} ({device_title(record)})"
        return target_name(target)

    def explanation(self, case: Case) -> str:
        """As `explanation_of`, but the case of an unavailable target gives that target's reason."""
        record = self.records.get(case.target) if mark_of(case) is Mark.UNAVAILABLE else None
        return (record and record.reason) or explanation_of(case)

    def mode(self, target: str | None) -> str:
        record = self.records.get(target)
        return record.mode if record else ""

    @cached_property
    def conformance(self) -> Table:
        return table_of(self.results)

    @cached_property
    def accuracy(self) -> AccuracyTable:
        return AccuracyTable(self.results.cases, self.columns)

    @cached_property
    def causes(self) -> list[Cause]:
        return self._by_cause(self.outcome.red_cases)

    @cached_property
    def failed_targets(self) -> list[str]:
        """The targets that have a red case, in the config's order. `NO_TARGET` may be the last."""
        red = {case.target for case in self.outcome.red_cases}
        return [target_name(target) for target in self.columns if target in red]

    @cached_property
    def tolerated(self) -> list[Cause]:
        """Failures that leave the run green, flaky ones first."""
        flaky, known = self.cases_marked(Mark.FLAKY), self.cases_marked(Mark.KNOWN)
        return self._by_cause([] if self.flaky_is_red else flaky) + self._by_cause(known)

    def _by_cause(self, cases: Sequence[Case]) -> list[Cause]:
        return group_by_cause(cases, self.results.directory_of)

    @property
    def flaky_is_red(self) -> bool:
        return self.results.run.policy.fail_on_flaky

    @cached_property
    def warning_lines(self) -> list[str]:
        lines = [f"{target}: {warning}" for target, warning in self.warnings]
        return lines + self.stale_entries

    @cached_property
    def stale_entries(self) -> list[str]:
        """Only a whole run can tell that a known failure matches nothing."""
        run, asked = self.results.run, self.results.run.selection
        narrowed = asked.keyword or asked.cases or asked.suites
        if narrowed or run.interrupted or run.problems or (run.shard and run.shard.count > 1):
            return []
        return [f"a known failure matches no case: {entry}" for entry in run.unmatched_known]

    @cached_property
    def notes(self) -> list[str]:
        notes = list(self.results.run.notes)
        if compilers := [t.name for t in self.results.targets if t.compile_only and t.device]:
            notes.append(f"No kernel ran on {', '.join(compilers)}: programs were only compiled.")
        run = self.results.run
        if run.policy.coverage_fail_under is not None and run.shard and run.shard.count > 1:
            notes.append("--coverage-fail-under is judged once `kernelgate report` has all shards.")
        if self.flaky_is_red and self.total[Mark.FLAKY]:
            notes.append("--fail-on-flaky makes flaky cases red.")
        return notes

    @cached_property
    def unshown(self) -> list[str]:
        """A note for each known failure that did not show. These are not among `notes`."""
        notes = []
        for cause in self._by_cause([case for case in self.results.cases if did_not_show(case)]):
            case = cause.first
            more = f" and {counted(len(cause.others), 'more case')}" if cause.others else ""
            notes.append(
                f"{case.id} on {target_name(case.target)}{more} passed;"
                f" a known failure did not show: {case.known}"
            )
        return notes

    @cached_property
    def skips(self) -> list[Skips]:
        return group_skips(self.results)

    @cached_property
    def unchecked(self) -> list[ChecksOff]:
        """Whole targets first."""
        tried = Counter(case.target for case in self.results.cases if case.status.tried)
        whole = [
            ChecksOff(", ".join(t.unchecked), _NOT_IN_CHECKS, Counter({t.name: tried[t.name]}))
            for t in self.results.targets
            if t.unchecked and t.device
        ]
        groups = defaultdict(list)
        for case in self.results.cases:
            for reason in dict.fromkeys(each.reason for each in case.unchecked):
                checks = ", ".join(each.check for each in case.unchecked if each.reason == reason)
                groups[checks, reason].append(case)
        return whole + [
            ChecksOff(checks, reason, Counter(case.target for case in cases), cases[0])
            for (checks, reason), cases in sorted(groups.items())
        ]

    @property
    def unchecked_summary(self) -> str:
        """`by 3 cases and 1 target`."""
        cases = sum(bool(case.unchecked) for case in self.results.cases)
        targets = sum(not group.example for group in self.unchecked)
        counts = (cases, "case"), (targets, "target")
        return "by " + " and ".join(counted(count, noun) for count, noun in counts if count)

    @cached_property
    def idle(self) -> list[IdlePasses]:
        passes = defaultdict(list)
        for case in own_cases(self.results):
            if mark_of(case) is Mark.PASSED:
                passes[case.suite, target_name(case.target)].append(case)
        return [
            IdlePasses(*key, idle, len(cases))
            for key, cases in passes.items()
            if (idle := tuple(case for case in cases if case.launches == 0))
        ]

    @property
    def idle_summary(self) -> str:
        return f"{sum(len(group.cases) for group in self.idle):,} passed without a launch"

    @cached_property
    def uncounted(self) -> list[str]:
        """Where a system owed no launches, so that it is no problem that none could be counted."""
        runs = [part.run for part in self.results.parts] or [self.results.run]
        lines = (
            f"{system.name} on {each.target}: {each.uncounted}"
            for run in runs
            for system in run.systems
            for each in system.targets or ()
            if each.uncounted and not each.min_launches
        )
        return list(dict.fromkeys(lines))

    @cached_property
    def unlaunched(self) -> list[Unlaunched]:
        return unlaunched(self.results)

    @cached_property
    def resources(self) -> list[str]:
        return resource_summaries(self.results.kernels)

    @cached_property
    def coverage(self) -> CoverageReport | None:
        coverage, mutation = self.results.coverage, self.results.mutation
        return CoverageReport(coverage or Coverage(), mutation) if coverage or mutation else None

    @property
    def verdict(self) -> str:
        return VERDICT_WORDS[self.outcome.exit_code]

    @property
    def settings(self) -> str:
        runs = [part.run for part in self.results.parts] or [self.results.run]
        levels = _series([level for level in Level if any(run.level == level for run in runs)])
        seeds = _series(list(dict.fromkeys(str(run.seed) for run in runs)))
        return f"level {levels}, seed {seeds}, {elapsed(self.results.run.duration)}"

    @property
    def shard_label(self) -> str:
        """What the headline adds for a shard or a merge."""
        if shard := self.results.run.shard:
            return f"shard {shard}"
        if not (parts := self.results.parts):
            return ""
        noun = "shard" if all(part.run.shard for part in parts) else "run"
        return f"merged from {counted(len(parts), noun)}"


def _series(words: Sequence[str]) -> str:
    """As in "quick, full and exhaustive"."""
    return " and ".join(filter(None, [", ".join(words[:-1]), words[-1]]))
