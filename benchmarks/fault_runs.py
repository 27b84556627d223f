"""The runs that `catch_rate.py` needs, each a session of Kernelgate's plugin in a child process."""

import json
import multiprocessing
import re
import tempfile
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import TypeVar
from unittest import mock

import pytest

from kernelgate.backends import descriptors
from kernelgate.config.bundled import SUITES
from kernelgate.errors import BuildError, ToolchainError
from kernelgate.matrix import load_matrix
from kernelgate.results.model import Case, Level, Status, Verdict
from kernelgate.run.messages import FinishedCase, Listing
from kernelgate.run.plan import Plan
from kernelgate.run.recorder import Recorder
from kernelgate.run.session import run_suites
from kernelgate.toolchain.dialect.preprocess import preprocess
from kernelgate.toolchain.source import Source

T = TypeVar("T")


@dataclass(frozen=True)
class Use:
    """The first program that a case builds."""

    #: The same for cases that share it.
    program: int
    #: Its identifiers, after preprocessing.
    names: frozenset[str]


@dataclass
class Runs:
    driver: str
    seed: int = 0
    #: Bundled names or paths. Empty means the default suites.
    suites: Sequence[str] = ()
    _uses: dict[Level, dict[str, Use]] = field(default_factory=dict)
    _clean: dict[tuple[Level, str], bool] = field(default_factory=dict)

    def uses(self, level: Level) -> dict[str, Use]:
        """By the id of each case that builds anything."""
        if level not in self._uses:
            self._uses[level] = _in_child(_survey, self._plan(None, level, self.suites))
        return self._uses[level]

    def until_failure(self, prelude: str, level: Level, ids: Sequence[str]) -> list[Case]:
        """Run these in order, up to the first wrong result that is not a known one."""
        return self._run(prelude, level, ids)

    def passing_clean(self, level: Level, ids: Sequence[str]) -> list[str]:
        """Those that pass with no fault. Each is run once, and many at once are cheaper."""
        if new := sorted({each for each in ids if (level, each) not in self._clean}):
            for case in self._run(None, level, new):
                self._clean[level, case.id] = case.status is Status.PASS
        return [each for each in ids if self._clean[level, each]]

    def _run(self, prelude: str | None, level: Level, ids: Sequence[str]) -> list[Case]:
        files = sorted({str(SUITES / each.partition("::")[0]) for each in ids})
        plan = self._plan(prelude, level, self.suites or files)
        return _in_child(_run_in_order, plan, ids, prelude is not None)

    def _plan(self, prelude: str | None, level: Level, suites: Sequence[str]) -> Plan:
        target = {"name": "opencl-cpu", "driver": self.driver}
        with tempfile.TemporaryDirectory() as folder:
            if prelude:
                Path(folder, "fault.h").write_text(prelude)
                target["prelude"] = "fault.h"
            config = Path(folder, "kernelgate.yaml")
            config.write_text(json.dumps({"targets": [target]}))
            matrix = load_matrix(config, descriptors(), suites=suites, environ={}, cwd=Path.cwd())
        return Plan(matrix, level=level, seed=self.seed)


def _in_child(function: Callable[..., T], *arguments: object) -> T:
    """A session leaves its mark on a process, and a fork spares the imports."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
        return pool.submit(function, *arguments).result()


class _InOrder(Recorder):
    def __init__(self, plan: Plan, ids: Sequence[str], stops: bool) -> None:
        super().__init__(plan)
        self._ids, self._stops = ids, stops
        self._node_ids: dict[str, str] = {}
        self.ran: list[Case] = []

    def expect(self, listing: Listing) -> None:
        super().expect(listing)
        self._node_ids = {key.id: node for node, key in listing.cases.items()}

    def add(self, message: FinishedCase, for_resuming: bool = False) -> None:
        super().add(message, for_resuming)
        self.ran.append(message.case)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        items = {item.nodeid: item for item in session.items}
        for case in self._ids:
            item = items[self._node_ids[case]]
            item.ihook.pytest_runtest_protocol(item=item, nextitem=None)
            last = self.ran[-1]
            if self._stops and last.status is Status.FAIL and last.verdict is not Verdict.KNOWN:
                break
        return True


def _run_in_order(plan: Plan, ids: Sequence[str], stops: bool) -> list[Case]:
    recorder = _InOrder(plan, ids, stops)
    run_suites(recorder, workers=0)
    if recorder.breakdown or not recorder.ran:
        raise ToolchainError(f"the run of {ids[0]} broke down: {recorder.breakdown!r}")
    return recorder.ran


class _Survey(Recorder):
    """Ends each case at its first build, and notes the source."""

    def __init__(self, plan: Plan) -> None:
        super().__init__(plan)
        self._latest: Source | None = None
        self.sources: dict[str, Source] = {}

    def instead_of_building(self, session: object, source: Source) -> None:
        self._latest = source
        pytest.skip("surveyed")

    def add(self, message: FinishedCase, for_resuming: bool = False) -> None:
        super().add(message, for_resuming)
        if self._latest:
            self.sources[message.case.id], self._latest = self._latest, None


def _survey(plan: Plan) -> dict[str, Use]:
    survey = _Survey(plan)
    with mock.patch("kernelgate.device.api.Program", survey.instead_of_building):
        run_suites(survey, workers=0)
    (target,) = survey.results().targets
    if not survey.sources:
        raise ToolchainError(f"no case reached a build: {target.reason or 'there is none'}")
    return {case: _use_of(source) for case, source in survey.sources.items()}


@cache
def _use_of(source: Source) -> Use:
    try:
        text, _ = preprocess(source, ["cpp"], frozenset({"cl_khr_fp64"}))
    except BuildError:  # Some programs are meant not to build.
        text = source.text
    return Use(hash(source), frozenset(re.findall(r"\w+", text)))
