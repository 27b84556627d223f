"""Runs each system on each target, and gives its cases to the run's recorder.

They run one at a time, since two targets may share a build folder or a JUnit file.
"""

import contextlib
from collections.abc import Callable, Generator, Sequence
from dataclasses import replace
from functools import partial

from kernelgate.config.model import System, Target
from kernelgate.device.dependencies import Reads
from kernelgate.errors import ToolchainError
from kernelgate.known.matching import Baseline
from kernelgate.known.patterns import Pattern, PatternIndex
from kernelgate.results.attempts import Attempts
from kernelgate.results.model import (
    Case,
    CaseKey,
    Status,
    TargetRecord,
    TargetState,
    Verdict,
    names_in_system,
)
from kernelgate.results.verdict import Expectation, verdict_of
from kernelgate.run.messages import FinishedCase
from kernelgate.run.recorder import Recorder
from kernelgate.run.selection import closed_gate, compile_keyword, shard_of
from kernelgate.run.targets import probe_targets
from kernelgate.systems.cases import Choose, make_case
from kernelgate.systems.commands import build, run_command
from kernelgate.systems.junit import JunitUnusable
from kernelgate.systems.process import ProcessSetup, environment_for
from kernelgate.systems.pytest_suite import PytestSuite

#: One pass over a system's tests.
_Pass = Callable[[Choose], Generator[Case]]


def run_systems(recorder: Recorder) -> None:
    plan = recorder.plan
    named = {Case(name, None).suite for name in plan.selection.cases}
    systems = [each for each in plan.matrix.systems if not named or each.name in named]
    recorder.expect_systems(systems)
    if not systems or recorder.interrupted:
        return
    recorder.expect_more([])  # Starts the progress lines, so that a long build is not silent.
    try:
        records = probe_targets(plan.matrix.targets)
        for system in systems:
            for target, record in zip(plan.matrix.targets, records, strict=True):
                recorder.meet(record)
                _Job(recorder, system, target, record).run()
    except KeyboardInterrupt:
        recorder.interrupted = True


class _Job:
    """One system on one target. The case whose id is the system's name stands for all of it."""

    def __init__(
        self, recorder: Recorder, system: System, target: Target, record: TargetRecord
    ) -> None:
        self._recorder = recorder
        self._plan = recorder.plan
        self._system = system
        self._target = target
        self._record = record
        self._whole = CaseKey(system.name, target.name)
        self._baseline = Baseline(self._plan.matrix.known)
        self._gates = PatternIndex((Pattern.parse(rule[0]), rule) for rule in system.gates)
        self._matches = compile_keyword(self._plan.selection.keyword)
        #: The attempts of each test that is still to run.
        self._attempts: dict[str, Attempts] = {}
        self._others: set[str] = set()
        self._reads = Reads()

    def run(self) -> None:
        system, target = self._system, self._target
        if system.command and not self._in_shard(system.name):
            return
        if self._record.state is TargetState.UNAVAILABLE:
            why, expected = f"{target.name} is unavailable", Expectation.UNAVAILABLE
            self._add_other(make_case(self._whole, Status.NOT_RUN, why, expectation=expected))
        elif target.sanitize:
            why = "the target is sanitized, and findings in a foreign process would go unseen"
            self._add_other(make_case(self._whole, Status.SKIP, why))
        elif target.compile_only and not system.build:
            why = "the target only compiles, and the system has no `build`"
            self._add_other(make_case(self._whole, Status.SKIP, why))
        else:
            try:
                self._build_and_test(self._setup(environment_for(target, self._record)))
            except (ToolchainError, JunitUnusable) as error:
                self._recorder.add_problem(f"{system.name} on {target.name}: {error}")
                self._abandon("its system could not be run again")

    def _setup(self, exposed: dict[str, str]) -> ProcessSetup:
        target = self._target
        # A fixed hash seed keeps the ids that come from a set the same in each process.
        exposed = {"PYTHONHASHSEED": "0", **exposed}
        # This could change which tests run, and no report would show it.
        exposed.pop("PYTEST_ADDOPTS", None)
        setup = ProcessSetup(target.name, self._system.folder, exposed, target.wrapper)
        own = {name: setup.fill(text) for name, text in self._system.env[target.name].items()}
        return replace(setup, env=exposed | own)

    def _build_and_test(self, setup: ProcessSetup) -> None:
        system = self._system
        if system.build and (failure := build(system, setup)):
            self._add_other(failure)
        elif self._target.compile_only:
            why = "its build succeeded; the target only compiles, so no test was run"
            self._add_other(make_case(self._whole, Status.COMPILED, why))
        elif system.command:
            self._test(partial(run_command, system, setup))
        else:
            timeout = system.timeout or self._target.timeout
            self._test(PytestSuite(system, setup, timeout, self._reads).run)

    def _test(self, run: _Pass) -> None:
        """Each repetition and retry is a further pass, in a new process."""
        choose: Choose = self._select
        while True:
            again: list[str] = []
            deaths, limit = 0, self._plan.policy.give_up_after
            with contextlib.closing(run(choose)) as cases:
                for case in cases:
                    if case.id not in self._attempts:
                        self._add_other(case)
                        continue
                    case = self._judge(case)
                    if self._attempts[case.id].add(case):
                        again.append(case.id)
                    else:
                        self._finish(self._attempts.pop(case.id).result or case)
                    died = case.status in (Status.CRASH, Status.TIMEOUT) and case.verdict.red
                    deaths = deaths + 1 if died and not self._system.command else 0
                    if 0 < limit <= deaths:
                        self._abandon(f"it was given up on: {limit} tests in a row ended pytest")
                        return
            if not again:
                self._abandon("pytest ended without running it")
                return
            choose = partial(_among, set(again))

    def _judge(self, case: Case) -> Case:
        if case.verdict is not Verdict.FLAKY:
            return self._baseline.judge(case, self._record)
        # Its own runner retried it. As under `--retries`, the first failure may be a known one.
        status = case.attempts[0].status
        first = replace(case, status=status, verdict=verdict_of(status))
        first = self._baseline.judge(first, self._record)
        return first if first.verdict is Verdict.KNOWN else case

    def _select(self, ids: Sequence[str]) -> list[str]:
        """Enter the selected tests in the matrix. Returns those that have to run."""
        self._note_unused_patterns(ids)
        selected = list(filter(self._selected, ids))
        if not self._system.command:
            self._recorder.note_listed(selected)
            selected = list(filter(self._in_shard, selected))
        keys = [CaseKey(case_id, self._target.name) for case_id in selected]
        self._recorder.expect_more(keys)
        for key in keys:
            if key in self._plan.done:
                continue
            if closed := closed_gate(self._gates_of(key.id), self._record):
                case = make_case(key, closed.status, closed.message)
                self._recorder.add(FinishedCase(replace(case, gate=closed.gate)))
            else:
                self._attempts[key.id] = Attempts(self._plan.policy)
        return list(self._attempts)

    def _finish(self, case: Case) -> None:
        if self._system.command:  # It cannot be run in part, so `--resume` runs it anew.
            self._recorder.add(FinishedCase(case))
            return
        message = FinishedCase(
            case, self._record, dependencies=self._reads.take(self._plan.root, {})
        )
        self._recorder.add(message, for_resuming=True)

    def _abandon(self, why: str) -> None:
        for case_id, attempts in self._attempts.items():
            unrun = make_case(self._whole._replace(id=case_id), Status.NOT_RUN, why)
            self._recorder.add(FinishedCase(attempts.result or unrun))

    def _add_other(self, case: Case) -> None:
        """Record, only once, a case that stands for the system or for a file without tests."""
        whole = case.id == self._system.name
        if case.id in self._others or not (whole or self._may_hold_selected(case)):
            return
        self._others.add(case.id)
        self._recorder.expect_more([case.key])
        self._recorder.add(FinishedCase(self._judge(case)))

    def _may_hold_selected(self, file: Case) -> bool:
        """A broken file may hold tests that `-k` or this shard would have chosen."""
        if file.status is Status.SKIP:
            return self._selected(file.id) and self._in_shard(file.id)
        named = self._plan.selection.cases
        above = names_in_system(file.id)
        return not named or any(name in above or name.startswith(file.id) for name in named)

    def _selected(self, case_id: str) -> bool:
        named = self._plan.selection.cases
        if named and set(names_in_system(case_id)).isdisjoint(named):
            return False
        words = [case_id, self._target.name, *self._gates_of(case_id)]
        return self._matches(" ".join(words).casefold())

    def _gate_rules(self, case_id: str) -> set[tuple[str, str]]:
        """The (pattern, gate) pairs that match. A pattern may leave out the system's name."""
        inner = case_id.removeprefix(self._system.name).lstrip("/:")
        return {*self._gates.find(case_id), *self._gates.find(inner)}

    def _gates_of(self, case_id: str) -> list[str]:
        return sorted({gate for _, gate in self._gate_rules(case_id)})

    def _note_unused_patterns(self, ids: Sequence[str]) -> None:
        """An unused pattern is no error, since a system's tests can vary by target."""
        used = {pattern for case_id in ids for pattern, _ in self._gate_rules(case_id)}
        for pattern in dict(self._system.gates):
            if ids and pattern not in used:
                self._recorder.note(
                    f"{self._system.name} on {self._target.name}: the `gates` pattern {pattern!r}"
                    f" matches no test; an id looks like {ids[0]!r}."
                )

    def _in_shard(self, case_id: str) -> bool:
        shard = self._plan.shard
        return not shard or shard_of(case_id, shard.count) == shard.index


def _among(wanted: set[str], ids: Sequence[str]) -> list[str]:
    return [each for each in ids if each in wanted]
