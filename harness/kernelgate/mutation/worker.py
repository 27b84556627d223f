"""A worker: one pytest session, in which the runner runs any case against any mutant."""

import contextlib
import math
import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from multiprocessing.connection import Connection
from pathlib import Path
from typing import cast

import pytest

from kernelgate.mutation.host import MutantHost
from kernelgate.mutation.mutants import Fate, Judgement, Mutant
from kernelgate.plugin.activation import runner_of
from kernelgate.results.model import Case, CaseKey, Status
from kernelgate.run.messages import FinishedCase
from kernelgate.run.plan import Plan
from kernelgate.run.recorder import Recorder
from kernelgate.run.session import run_suites

#: A case has hung when its launches have taken this many times as long as with no mutant,
_SLOWER = 3
#: and these seconds more, which a busy machine may need.
_SPARE_SECONDS = 1.0


@dataclass(frozen=True)
class Candidate:
    """A case that passed with no mutant."""

    key: CaseKey
    seconds: float
    #: The keys of what it builds, once a worker has seen that.
    programs: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Job:
    mutant: Mutant
    #: None for a text that no file holds.
    file: Path | None
    candidates: Sequence[Candidate]
    #: If not, the candidates are only to tell whether the mutant builds.
    reached: bool


def serve(plan: Plan, connection: Connection) -> None:
    """Sends None once it is ready, and then a `Judgement` for each `Job`."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Mutants are meant to cost processes.
    plan = replace(plan, policy=replace(plan.policy, give_up_after=0))
    run_suites(_Judge(plan, connection), workers=0)


class _Judge(Recorder):
    def __init__(self, plan: Plan, connection: Connection) -> None:
        super().__init__(plan)
        self._connection = connection
        self._hosts = {target.name: MutantHost(target) for target in plan.matrix.targets}
        self._items: dict[CaseKey, pytest.Item] = {}
        #: Whether a case, after it had failed with a mutant, passed with none.
        self._steady: dict[CaseKey, bool] = {}
        #: What its launches then took. The first run's duration is mostly that of its builds.
        self._launch_seconds: dict[CaseKey, float] = {}

    def add(self, message: FinishedCase, for_resuming: bool = False) -> None:
        self._latest = message.case

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        runner = runner_of(session.config)
        for name, host in self._hosts.items():
            runner._hosts[name].stop()
            runner._hosts[name] = host
        session.config.option.tbstyle = "no"  # Making a traceback parses each frame's file.
        self._items = {runner.collector.key_of(item): item for item in session.items}
        with contextlib.suppress(EOFError, ConnectionError):
            self._connection.send(None)
            while True:
                self._connection.send(self._judge(self._connection.recv()))
        return True

    def _judge(self, job: Job) -> Judgement:
        ran: list[CaseKey] = []
        unsteady: list[CaseKey] = []
        programs: dict[CaseKey, frozenset[str]] = {}
        changed_code = False

        def end(fate: Fate, reason: str = "") -> Judgement:
            return Judgement(fate, reason.partition("\n")[0], tuple(ran), tuple(unsteady), programs)

        for host in self._hosts.values():
            host.set_mutant(job.mutant, job.file)
        for candidate in job.candidates:
            key = candidate.key
            host = self._hosts[key.target or ""]
            known = [host.changed.get(each) for each in candidate.programs]
            if known and all(each is False for each in known):
                continue
            if key not in self._items:
                return end(Fate.ERROR, f"a worker did not find the case {key.id}")
            case = self._run_mutated(key)
            if host.refusal:
                errors = (each for each in host.refusal.split("\n") if "error" in each)
                return end(Fate.DOES_NOT_BUILD, next(errors, host.refusal))
            if case.status is Status.NOT_RUN or host.breakdown:
                return end(Fate.ERROR, case.message)
            if case.status is Status.PASS:
                programs[key] = frozenset(host.built)
            if not any(map(host.changed.get, host.built)):
                continue
            changed_code = True
            if case.verdict.red and not self._is_steady(key):
                unsteady.append(key)
                continue
            ran.append(key)
            if case.verdict.red:
                hung = case.status is Status.TIMEOUT
                return end(Fate.TIMEOUT if hung else Fate.KILLED, case.message)
        if not job.reached:
            return Judgement(Fate.NO_COVERAGE)
        return end(Fate.SURVIVED) if changed_code else end(Fate.SAME_CODE, "the code is the same")

    def _run_mutated(self, key: CaseKey) -> Case:
        """A time-out counts only against the unmutated time on the machine as it now is."""
        case = self._run(key, first := self._patience(key))
        if case.status is Status.TIMEOUT and not self._hosts[key.target or ""].refusal:
            self._run_unmutated(key)
            if self._patience(key) > first + _SPARE_SECONDS / 2:
                return self._run(key, self._patience(key))
        return case

    def _patience(self, key: CaseKey) -> float:
        return _SPARE_SECONDS + _SLOWER * self._launch_seconds.get(key, 0)

    def _is_steady(self, key: CaseKey) -> bool:
        """A case that needs an earlier one, or can run only once, would seem to notice anything."""
        if key not in self._steady:
            self._run_unmutated(key)
        return self._steady[key]

    def _run_unmutated(self, key: CaseKey) -> None:
        host = self._hosts[key.target or ""]
        with host.unmutated():
            self._steady[key] = self._run(key, math.inf).status is Status.PASS
            self._launch_seconds[key] = host.launch_seconds

    def _run(self, key: CaseKey, patience: float) -> Case:
        item = self._items[key]
        host = self._hosts[key.target or ""]
        host.patience, host.built = patience, set()
        # pytest then keeps the session's fixtures, and tears down all others.
        item.ihook.pytest_runtest_protocol(item=item, nextitem=cast(pytest.Item, item.session))
        return self._latest
