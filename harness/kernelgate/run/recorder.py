"""The controller's side: reports come in, and `Results` go out."""

import hashlib
import time
import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Protocol

import pytest

import kernelgate
from kernelgate.config.features import features_of_gates
from kernelgate.config.model import System
from kernelgate.known.matching import Baseline
from kernelgate.recording.replay_ids import test_of
from kernelgate.results.accuracy import pool_profiles
from kernelgate.results.conformance import with_conformance
from kernelgate.results.coverage import FileCoverage, merge_coverage
from kernelgate.results.kernel_source import KernelSource
from kernelgate.results.model import (
    Case,
    CaseKey,
    KernelRecord,
    Results,
    Run,
    Status,
    SystemOnTarget,
    SystemRecord,
    TargetRecord,
    TargetState,
    names_of,
)
from kernelgate.results.resources import pool_kernels
from kernelgate.results.verdict import Expectation, verdict_of
from kernelgate.run.coverage import lines_reached
from kernelgate.run.journal import Journal
from kernelgate.run.messages import FinishedCase, Listing
from kernelgate.run.plan import Plan
from kernelgate.run.targets import probe_targets


class ProgressListener(Protocol):
    def start(self, total: int) -> None: ...

    def advance(self, case: Case) -> None: ...

    def within(self, key: CaseKey, share: float) -> None: ...

    def say(self, line: str) -> None: ...


class Recorder:
    def __init__(
        self,
        plan: Plan,
        progress: ProgressListener | None = None,
        journal: Journal | None = None,
        resumed: Sequence[FinishedCase] = (),
    ) -> None:
        self.plan = plan
        self.interrupted = False
        self.collected = False
        self.has_draws = False
        self.breakdown: BaseException | None = None
        #: What the worker that died last wrote, if `case_timeout` ended it.
        self.last_stack = ""
        #: Of an earlier run, for the scheduler.
        self.last_durations: Mapping[CaseKey, float] = {}
        #: With coverage, the lines that each case of a suite reached, by `FileCoverage.path`.
        #: It is too large for results.json. The journal has it, in each `FinishedCase.coverage`.
        self.reached: dict[CaseKey, dict[str, frozenset[int]]] = {}
        self._covered: dict[tuple[str, str], FileCoverage] = {}
        self._progress = progress
        self._started = datetime.now(UTC)
        self._clock = time.monotonic()
        self._suites_hash = plan.suites_hash  # Before a test can change a file.
        self._journal = journal
        self._mask = plan.matrix.secret_mask()
        self._resumed = list(resumed)
        self._notes = dict.fromkeys(plan.matrix.notes)
        self._case_list_hash = ""
        self._deeper: list[Case] = []
        self._keys: dict[str, CaseKey] = {}
        self._cases: dict[CaseKey, Case] = {}
        self._features: dict[str, tuple[str, ...]] = {}
        self._bundled = False
        #: The draws of a budget's rounds. One becomes a case only when it runs.
        self._optional: set[CaseKey] = set()
        self._targets: dict[str, TargetRecord] = {}
        self._sources: dict[str, KernelSource] = {}
        self._kernels: set[KernelRecord] = set()
        #: The hashes that each process saw a project file with.
        self._files: dict[str, dict[str, set[str]]] = {}
        self._foreign_workers = False
        #: None unless systems were given their turn, as under plain pytest.
        self._systems: dict[str, SystemRecord] | None = None
        self._system_ids: set[str] = set()
        self._problems: list[str] = []

    def expect(self, listing: Listing) -> None:
        """Every case starts as not run. Each worker announces the list."""
        self.collected = True
        self._foreign_workers |= bool(listing.suites_hash)
        self._keys.update(listing.cases)
        self.note_features(listing.features)
        self._bundled |= listing.bundled
        if self.plan.round:
            self._optional.update(listing.cases.values())
            return
        if not self.plan.recorded_on:
            self.has_draws = listing.has_draws
            self._case_list_hash = listing.case_list_hash
            self._deeper = [Case(*key) for key in listing.deeper]
        for key in listing.cases.values():
            self._cases.setdefault(key, Case(*key))
        if self._progress:
            self._progress.start(len(self._cases))
        self._restore()
        for target in listing.targets:
            self.meet(target)

    @property
    def finished(self) -> frozenset[CaseKey]:
        return frozenset(key for key, case in self._cases.items() if case.status.tried)

    @property
    def extra_draws(self) -> set[CaseKey]:
        return self._optional.intersection(self._cases)

    def expect_systems(self, systems: Sequence[System]) -> None:
        narrowed = self.plan.selection.narrowed
        self._systems = {
            system.name: SystemRecord(
                system.name,
                0 if narrowed else system.min_passed,
                targets=(),
                features=features_of_gates(gate for _, gate in system.gates),
            )
            for system in systems
        }
        self._restore()

    def note_system(self, name: str, ran: SystemOnTarget) -> None:
        assert self._systems
        system = self._systems[name]
        self._systems[name] = replace(system, targets=(*(system.targets or ()), ran))

    def expect_replay(self, name: str, targets: Sequence[str]) -> None:
        assert self._systems
        if not self.plan.selection.narrowed:
            self._systems[name] = replace(self._systems[name], replay=tuple(targets))

    def expect_more(self, keys: Sequence[CaseKey]) -> None:
        """A system's cases are known only once it is built. Resumed ones move to their places."""
        for key in keys:
            self._cases[key] = self._cases.pop(key, Case(*key))
        if self._progress:
            self._progress.start(len(self._cases))

    def note_features(self, by_id: Mapping[str, tuple[str, ...]]) -> None:
        self._features.update(by_id)

    def note_listed(self, ids: Sequence[str]) -> None:
        """A system's ids before they are split, on which all shards must agree."""
        self._system_ids.update(ids)

    def add(self, message: FinishedCase, for_resuming: bool = False) -> None:
        message = message.masked(self._mask)
        # A resumed run records again, and may get other launches.
        if self._journal and for_resuming and not self.plan.recorded_on:
            try:
                self._journal.add(message)
            except OSError as error:
                self._journal = None
                why = f"The journal could not be written: {error.strerror}."
                self.note(f"{why} --resume would run the later cases again.")
        self._record(message)

    def add_coverage(self, files: Iterable[FileCoverage]) -> None:
        for file in files:
            earlier = self._covered.get(key := (file.path, file.text))
            [self._covered[key]] = merge_coverage(filter(None, [earlier, file])).files

    def add_problem(self, message: str) -> None:
        self._problems.append(self._mask(message))

    def mark_unavailable(self, target: str) -> None:
        """Count an unavailable target's cases as settled."""
        if self._progress:
            for case in self._cases.values():
                if case.target == target and case.status is Status.NOT_RUN:
                    self._progress.advance(self._settle(case))

    def progress(self, key: CaseKey, share: float) -> None:
        """How far a running case has come. It may be called from any thread."""
        if self._progress:
            self._progress.within(key, share)

    def say(self, line: str) -> None:
        """A line of progress, which no report keeps. It may be called from any thread."""
        if self._progress:
            self._progress.say(line)

    def note(self, sentence: str) -> None:
        self._notes[self._mask(sentence)] = None

    def record_error(self, key: CaseKey, message: str) -> None:
        """A failure that no worker could report."""
        self.add(FinishedCase(Case(*key, Status.ERROR, verdict_of(Status.ERROR), message=message)))

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if message := FinishedCase.on(report):
            self.add(message, for_resuming=True)
        elif report.when not in ("setup", "call", "teardown") and not self.interrupted:
            self._record_death(self._keys[report.nodeid])  # xdist made this report.

    def _record_death(self, key: CaseKey) -> None:
        if self.last_stack:
            why = f"the case outlasted case_timeout, and its worker was ended:\n{self.last_stack}"
            self.add(
                FinishedCase(Case(*key, Status.TIMEOUT, verdict_of(Status.TIMEOUT), message=why))
            )
        else:
            why = "it was killed from outside, or the test's own code ended it"
            self.record_error(key, f"the pytest worker died during this case: {why}")

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if message := FinishedCase.on(report):
            if message.case.key not in self._cases and self._may_hold_chosen(message.case.id):
                self.add(message)
        elif report.failed:
            self.record_error(CaseKey("collection", None), report.longreprtext)

    def _may_hold_chosen(self, node: str) -> bool:
        """Whether `--case` leaves in a class, file or folder that gave no tests."""
        named = self.plan.selection.cases
        if not named or "/" not in node:  # A whole suite, or a folder above one.
            return True
        return any(
            name.startswith(f"{node}/") or node in names_of(name) or name in names_of(node)
            for name in named
        )

    def pytest_warning_recorded(self, warning_message: warnings.WarningMessage) -> None:
        if warning_message.category is pytest.PytestCollectionWarning:
            self.note(f"pytest: {warning_message.message}")

    def pytest_internalerror(
        self, excrepr: object, excinfo: pytest.ExceptionInfo[BaseException]
    ) -> None:
        self.breakdown = excinfo.value
        self.record_error(CaseKey("pytest", None), f"pytest broke down:\n{excrepr}")

    def pytest_keyboard_interrupt(self, excinfo: pytest.ExceptionInfo[BaseException]) -> None:
        # pytest also calls this for `pytest.exit`, and xdist for `-x`.
        self.interrupted |= excinfo.type is KeyboardInterrupt

    def _record(self, message: FinishedCase) -> None:
        self._cases[message.case.key] = message.case
        self._sources.update(message.sources)
        self._kernels.update(message.kernels)
        if message.coverage:
            self.add_coverage(message.coverage)
            self.reached[message.case.key] = lines_reached(message.coverage)
        # A replay reads its recording, which differs between runs that may be merged.
        if (record := message.dependencies) and not self.plan.recorded_on:
            for name, seen in record.project.items():
                self._files.setdefault(name, {}).setdefault(record.process, set()).add(seen)
        if message.target:
            self.meet(message.target)
        if self._progress:
            if self.plan.round:
                self._progress.start(len(self._cases))
            self._progress.advance(message.case)

    def _restore(self) -> None:
        while self._resumed:
            self._record(self._resumed.pop())

    def meet(self, target: TargetRecord) -> None:
        """Workers, and the two halves of a resumed run, may each have found something else."""
        first = self._targets.setdefault(target.name, target)
        if not first.device:
            self._targets[target.name] = target if target.device else first
        elif (other := target.device) and other != first.device:
            warning = f"some of its cases ran on another device: {other.driver}, {other.name}"
            self._targets[target.name] = replace(
                first,
                warnings=tuple(dict.fromkeys((*first.warnings, warning))),
                problems=tuple(dict.fromkeys((*first.problems, *target.problems))),
            )

    def results(self) -> Results:
        plan = self.plan
        self._restore()
        unmet = [target for target in plan.matrix.targets if target.name not in self._targets]
        self._targets.update((record.name, record) for record in probe_targets(unmet))
        targets = tuple(self._targets[target.name] for target in plan.matrix.targets)
        cases = pool_profiles([self._featured(self._settle(c)) for c in self._cases.values()])
        if plan.matrix.systems and self._systems is None:
            self.note("The config's systems were left out: only `kernelgate run` runs them.")
        run = Run(
            kernelgate=kernelgate.__version__,
            started=self._started.isoformat(timespec="seconds"),
            duration=round(time.monotonic() - self._clock, 3),
            config=plan.config,
            directory=str(Path.cwd()),
            selection=plan.selection,
            level=plan.level,
            seed=plan.seed,
            suites_hash=self._suites_hash,
            files={name: "+".join(self._hashes_of(name)) for name in sorted(self._files)},
            left_out=dict(plan.matrix.left_out),
            interrupted=self.interrupted,
            notes=tuple(self._notes),
            config_hash=plan.matrix.digest,
            known_hash=plan.known_hash,
            shard=plan.shard,
            case_list_hash=self._hash_of_all_shards(),
            problems=(*self._problems, *self._other_files()),
            systems=tuple((self._systems or {}).values()),
            policy=plan.policy,
            bundled=self._bundled,
            unmatched_known=Baseline(plan.matrix.known).unmatched((*cases, *self._deeper), targets),
        )
        coverage = merge_coverage(self._covered.values()) if plan.matrix.coverage else None
        kernels = pool_kernels(self._kernels)
        return with_conformance(
            Results(targets, cases, run, self._sources, kernels=kernels, coverage=coverage)
        )

    def _featured(self, case: Case) -> Case:
        """A replayed launch has the features of the test that made it."""
        features = self._features.get(case.id) or self._features.get(test_of(case.id))
        return replace(case, features=features) if features else case

    def _hashes_of(self, name: str) -> list[str]:
        return sorted(set().union(*self._files[name].values()))

    def _other_files(self) -> list[str]:
        """A file that changed under one process is one that the tests generate."""
        return [
            f"{name} differs between the workers: {' and '.join(hashes)}"
            for name, by_process in sorted(self._files.items())
            if self._foreign_workers and len(hashes := self._hashes_of(name)) > 1
            if all(len(seen) == 1 for seen in by_process.values())
        ]

    def _hash_of_all_shards(self) -> str:
        if not (self.plan.shard and self._system_ids):
            return self._case_list_hash
        listed = ascii([self._case_list_hash, *sorted(self._system_ids)])
        return hashlib.sha256(listed.encode()).hexdigest()[:16]

    def _settle(self, case: Case) -> Case:
        """A case that did not run is excused only if no worker found its target's device."""
        if case.status is not Status.NOT_RUN:
            return case
        target = self._targets.get(case.target or "")
        if target and target.state is TargetState.UNAVAILABLE:
            verdict = verdict_of(case.status, Expectation.UNAVAILABLE)
            return replace(case, verdict=verdict, message=f"{target.name} is unavailable")
        message = case.message or "the run ended before this case did"
        return replace(case, verdict=verdict_of(case.status), message=message)
