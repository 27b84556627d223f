"""The controller's side: reports come in, and `Results` go out."""

import time
import warnings
from collections.abc import Mapping
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Protocol

import pytest

import kernelgate
from kernelgate.plugin.message import Message
from kernelgate.plugin.plan import Plan, hash_suites
from kernelgate.results.model import (
    Case,
    CaseKey,
    KernelSource,
    Results,
    Run,
    Status,
    TargetRecord,
    TargetState,
)
from kernelgate.results.targets import probe_targets
from kernelgate.results.verdict import Expectation, verdict_of


class Watcher(Protocol):
    def start(self, total: int) -> None: ...

    def advance(self, case: Case) -> None: ...


class Recorder:
    def __init__(self, plan: Plan, watcher: Watcher | None = None) -> None:
        self.plan = plan
        self.interrupted = False
        self.collected = False
        self._watcher = watcher
        self._started = datetime.now(UTC)
        self._clock = time.monotonic()
        self._suites_hash = hash_suites(plan.matrix.suites)
        self._notes = dict.fromkeys(plan.matrix.notes)
        self._keys: dict[str, CaseKey] = {}
        self._cases: dict[CaseKey, Case] = {}
        self._targets: dict[str, TargetRecord] = {}
        self._sources: dict[str, KernelSource] = {}

    def expect(self, cases: Mapping[str, CaseKey]) -> None:
        """Every case starts as not run. Each worker announces the list."""
        self.collected = True
        self._keys.update(cases)
        for key in cases.values():
            self._cases.setdefault(key, Case(*key))
        if self._watcher:
            self._watcher.start(len(self._cases))

    def record_error(self, key: CaseKey, message: str) -> None:
        """A failure that no worker could report."""
        self._record(Message(Case(*key, Status.ERROR, verdict_of(Status.ERROR), message=message)))

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if message := Message.on(report):
            self._record(message)
        elif report.when not in ("setup", "call", "teardown") and not self.interrupted:
            self.record_error(  # xdist made this report, for a worker that died.
                self._keys[report.nodeid],
                "the pytest worker died during this case: it was killed from outside, or the"
                " test's own code ended it",
            )

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if message := Message.on(report):
            if message.case.key not in self._cases:
                self._record(message)
        elif report.failed:
            self.record_error(CaseKey("collection", None), report.longreprtext)

    def pytest_warning_recorded(self, warning_message: warnings.WarningMessage) -> None:
        if warning_message.category is pytest.PytestCollectionWarning:
            self._notes[f"pytest: {warning_message.message}"] = None

    def pytest_internalerror(self, excrepr: object) -> None:
        self.record_error(CaseKey("pytest", None), f"pytest broke down:\n{excrepr}")

    def pytest_keyboard_interrupt(self, excinfo: pytest.ExceptionInfo[BaseException]) -> None:
        # pytest also calls this for `pytest.exit`, and xdist for `-x`.
        self.interrupted |= excinfo.type is KeyboardInterrupt

    def _record(self, message: Message) -> None:
        self._cases[message.case.key] = message.case
        self._sources.update(message.sources)
        if target := message.target:
            first = self._targets.setdefault(target.name, target)
            if target.device and not first.device:
                self._targets[target.name] = target
        if self._watcher:
            self._watcher.advance(message.case)

    def results(self) -> Results:
        plan = self.plan
        unmet = [target for target in plan.matrix.targets if target.name not in self._targets]
        self._targets.update((record.name, record) for record in probe_targets(unmet))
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
            interrupted=self.interrupted,
            notes=tuple(self._notes),
        )
        targets = tuple(self._targets[target.name] for target in plan.matrix.targets)
        return Results(targets, tuple(map(self._settle, self._cases.values())), run, self._sources)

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
