"""Runs one system on one target, and gives its cases to the run's recorder."""

import contextlib
import re
from collections.abc import Callable, Generator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TypeVar

from kernelgate.config.features import features_of_gates
from kernelgate.config.model import System, Target
from kernelgate.device.dependencies import Reads
from kernelgate.errors import KernelgateError, ToolchainError
from kernelgate.known.matching import Baseline
from kernelgate.known.patterns import Pattern, PatternIndex
from kernelgate.recording.format import Caps, Recording
from kernelgate.recording.replay_ids import test_of
from kernelgate.recording.watch import watch
from kernelgate.report.text import counted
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
from kernelgate.systems.cases import Choose, make_case
from kernelgate.systems.commands import build, run_command
from kernelgate.systems.findings import Findings, collect_findings, reports_findings
from kernelgate.systems.junit import JunitUnusable
from kernelgate.systems.launches import Launches
from kernelgate.systems.nvcc import Nvcc
from kernelgate.systems.process import ProcessSetup, environment_for
from kernelgate.systems.pytest_suite import PytestSuite

T = TypeVar("T")

#: One pass over a system's tests.
_Pass = Callable[[Choose], Generator[Case]]
_OF_CUDA = re.compile("nvcc|cuda|hipcc", re.IGNORECASE)


class Job:
    """One system on one target. The case whose id is the system's name stands for all of it."""

    def __init__(
        self,
        recorder: Recorder,
        system: System,
        target: Target,
        record: TargetRecord,
        record_in: Path | None = None,
    ) -> None:
        """With `record_in`, its launches are recorded in that folder."""
        self.recording: Recording | None = None
        self._record_in = record_in
        #: For its recording or its coverage.
        self._needs_all_tests = bool(record_in)
        self._recorder = recorder
        self._plan = recorder.plan
        self._system = system
        self._target = target
        self._record = record
        self._whole = CaseKey(system.name, target.name)
        self._baseline = Baseline(self._plan.matrix.known)
        self._mask = self._plan.matrix.secret_mask()
        self._gates = PatternIndex((Pattern.parse(rule[0]), rule) for rule in system.gates)
        self._must_launch = PatternIndex((Pattern.parse(each), each) for each in system.must_launch)
        # A replayed launch needs the test that makes it.
        self._named = {test_of(name) for name in self._plan.selection.cases}
        #: The tests that must launch, and whose launches are not known.
        self._unjudged: set[str] = set()
        self._matches = compile_keyword(self._plan.selection.keyword)
        #: The attempts of each test that is still to run.
        self._attempts: dict[str, Attempts] = {}
        self._others: set[str] = set()
        #: Whether it was built, by a command that is the same for every target.
        self._may_share_folder = False
        self._reads = Reads()

    def run(self) -> None:
        system, target = self._system, self._target
        if system.command and not self._in_shard(system.name):
            return
        if self._record.state is TargetState.UNAVAILABLE:
            why, expected = f"{target.name} is unavailable", Expectation.UNAVAILABLE
            self._add_other(make_case(self._whole, Status.NOT_RUN, why, expectation=expected))
        elif target.sanitize and not reports_findings(target):
            why = "the target is sanitized, and findings in a foreign process would go unseen"
            self._add_other(make_case(self._whole, Status.SKIP, why))
        elif target.compile_only and not system.build:
            why = "the target only compiles, and the system has no `build`"
            self._add_other(make_case(self._whole, Status.SKIP, why))
        else:
            with watch(Caps() if self._record_in else None) as watching:
                launches = Launches(system.name, target, self._record.device, watching)
                nvcc = Nvcc(target, watching.folder)
                self._needs_all_tests |= nvcc.measures_coverage
                try:
                    with (
                        collect_findings(target, watching.folder) as findings,
                        nvcc.showing_notices(self._recorder.say),
                    ):
                        self._build_and_test(nvcc, launches, findings)
                    if nvcc.measures_coverage:
                        self._recorder.add_coverage(nvcc.coverage(self._plan.root))
                except (ToolchainError, JunitUnusable) as error:
                    self._recorder.add_problem(f"{system.name} on {target.name}: {error}")
                    self._abandon("its system could not be run again")
                if not target.compile_only:
                    self._sum_up(launches)
                if self._record_in:
                    self._save(launches, self._record_in)

    def _save(self, launches: Launches, folder: Path) -> None:
        try:
            self.recording = launches.save(folder)
        except (KernelgateError, OSError) as error:  # The cases so far must still be reported.
            self._recorder.add_problem(f"{self._system.name}: its recording was lost: {error}")

    def _sum_up(self, launches: Launches) -> None:
        name, target, narrowed = self._system.name, self._target.name, self._plan.selection.narrowed
        least = self._system.min_launches[target]
        resumed = any(Case(*key).suite == name and key.target == target for key in self._plan.done)
        summary = launches.summary(0 if narrowed else least, whole=not (narrowed or resumed))
        self._recorder.note_system(name, summary)
        if least and self._may_share_folder and not (summary.launched or summary.uncounted):
            self._recorder.note(
                f"{name} launched nothing on {target}. If its build keeps what it made for another"
                " target, give each target a build folder of its own, as in `build-{target}`."
            )
        # With `min_launches: 0`, a target on which nothing can be counted owes nothing.
        if self._unjudged and (least or not summary.uncounted):
            why = summary.uncounted or "the command's launches cannot be told apart by test"
            self._recorder.add_problem(
                f"{name} on {target}: `must_launch` cannot be judged for"
                f" {counted(len(self._unjudged), 'test')}, such as {min(self._unjudged)}: {why}"
            )

    def _setup(self, exposed: dict[str, str]) -> ProcessSetup:
        target = self._target
        # A fixed hash seed keeps the ids that come from a set the same in each process.
        exposed = {"PYTHONHASHSEED": "0", **exposed}
        # This could change which tests run, and no report would show it.
        exposed.pop("PYTEST_ADDOPTS", None)
        setup = ProcessSetup(target.name, self._system.folder, exposed, target.wrapper)
        own = {name: setup.fill(text) for name, text in self._system.env[target.name].items()}
        return replace(setup, env=exposed | own)

    def _build(self, nvcc: Nvcc, setup: ProcessSetup) -> Case | None:
        """Returns its case if it fails."""
        failure = build(self._system, replace(setup, env=nvcc.before_build(self._system, setup)))
        nvcc.after_build(succeeded=not failure)
        self._may_share_folder = not (failure or any("{target}" in w for w in self._system.build))
        if failure and nvcc.lacking and _OF_CUDA.search(failure.message):
            self._recorder.note(f"{setup.target} has no stand-in for nvcc: {nvcc.lacking}.")
        return failure

    def _build_and_test(self, nvcc: Nvcc, launches: Launches, findings: Findings) -> None:
        system = self._system
        setup = self._setup(nvcc.environment(environment_for(self._target, self._record)))
        launches.obstacle = nvcc.lacking and f"it has no stand-in for nvcc: {nvcc.lacking}"
        if system.build and (failure := self._build(nvcc, setup)):
            self._add_other(failure)
        elif self._target.compile_only:
            why = "its build succeeded; the target only compiles, so no test was run"
            self._add_other(make_case(self._whole, Status.COMPILED, why))
        else:
            setup = findings.attach(setup)
            env = launches.environment(setup.env, [*setup.wrapper, *system.command])
            setup = replace(setup, env=env)
            if system.command:
                self._test(partial(run_command, system, setup, launches, findings), launches)
            else:
                timeout = system.timeout or self._target.timeout
                suite = PytestSuite(system, setup, timeout, self._reads, launches, findings)
                self._test(suite.run, launches)

    def _test(self, run: _Pass, launches: Launches) -> None:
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
                    case = self._judge(self._held_to_launching(case, launches))
                    if self._attempts[case.id].add(case):
                        again.append(case.id)
                    else:
                        result = self._attempts.pop(case.id).result or case
                        if result.verdict is Verdict.FLAKY:
                            result = replace(result, launches=case.launches)
                        self._finish(result)
                    died = case.status in (Status.CRASH, Status.TIMEOUT) and case.verdict.red
                    deaths = deaths + 1 if died and not self._system.command else 0
                    if 0 < limit <= deaths:
                        self._abandon(f"it was given up on: {limit} tests in a row ended pytest")
                        return
            if not again:
                self._abandon("pytest ended without running it")
                return
            choose = partial(_among, set(again))

    def _held_to_launching(self, case: Case, launches: Launches) -> Case:
        patterns = self._find(self._must_launch, case.id)
        if case.status is not Status.PASS or case.launches or not patterns:
            return case
        if case.launches is None:
            self._unjudged.add(case.id)
            return case
        if not self._system.min_launches[self._target.name] and launches.may_have_own_path:
            return case
        why = (
            f"it launched no kernel on the target's device, and `must_launch` has {min(patterns)!r}"
        )
        return replace(make_case(case.key, Status.FAIL, why, duration=case.duration), launches=0)

    def _judge(self, case: Case) -> Case:
        case = case.masked(self._mask)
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
        self._recorder.note_features({i: features_of_gates(self._gates_of(i)) for i in selected})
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
        # `--resume` runs these anew: a command cannot run in part.
        if self._system.command or self._needs_all_tests or case.id in self._unjudged:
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
        named = self._named
        above = names_in_system(file.id)
        return not named or any(name in above or name.startswith(file.id) for name in named)

    def _selected(self, case_id: str) -> bool:
        if self._named and self._named.isdisjoint(names_in_system(case_id)):
            return False
        targets = [self._target.name, *(self._system.replay if self._record_in else ())]
        gates = self._gates_of(case_id)
        return any(self._matches(" ".join([case_id, t, *gates]).casefold()) for t in targets)

    def _find(self, index: PatternIndex[T], case_id: str) -> set[T]:
        """A pattern may leave out the system's name."""
        inner = case_id.removeprefix(self._system.name).lstrip("/:")
        return {*index.find(case_id), *index.find(inner)}

    def _gates_of(self, case_id: str) -> list[str]:
        return sorted({gate for _, gate in self._find(self._gates, case_id)})

    def _note_unused_patterns(self, ids: Sequence[str]) -> None:
        """An unused pattern is no error, since a system's tests can vary by target."""
        gated = {pattern for each in ids for pattern, _ in self._find(self._gates, each)}
        held = {pattern for each in ids for pattern in self._find(self._must_launch, each)}
        unused = [("gates", each) for each in dict(self._system.gates) if each not in gated]
        unused += [("must_launch", each) for each in self._system.must_launch if each not in held]
        for key, pattern in unused if ids else ():
            self._recorder.note(
                f"{self._system.name} on {self._target.name}: the `{key}` pattern {pattern!r}"
                f" matches no test; an id looks like {ids[0]!r}."
            )

    def _in_shard(self, case_id: str) -> bool:
        shard = self._plan.shard
        return not shard or shard_of(case_id, shard.count) == shard.index


def _among(wanted: set[str], ids: Sequence[str]) -> list[str]:
    return [each for each in ids if each in wanted]
