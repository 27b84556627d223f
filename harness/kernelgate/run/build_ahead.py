"""Filling the build cache on the cores that a target's `workers:` leaves idle.

A second run takes the bundled suites on a compile-only twin of the target, and its results are
thrown away. Users' tests are left out, since they may not expect to be started twice.
"""

import os
import pickle
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from dataclasses import replace

import pytest

from kernelgate.backends import descriptors
from kernelgate.device.process import kill_when_closed
from kernelgate.results.model import Policy, TargetRecord
from kernelgate.run.messages import FinishedCase
from kernelgate.run.plan import Plan

_COMMAND = "from kernelgate.run.session import run_unrecorded; run_unrecorded()"


class BuildAhead:
    """A pytest plugin of the controller. A target's first case tells what to compile for."""

    def __init__(self, plan: Plan, workers: int) -> None:
        self._plan = plan
        caps = [target.workers or workers for target in plan.matrix.targets]
        idle = workers - sum(caps)
        self._awaited = {target.name for target in plan.matrix.targets if idle > 0}
        self._share = max(idle // max(len(caps), 1), 1)
        self._running = ExitStack()

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        finished = FinishedCase.on(report) if self._awaited else None
        if finished and finished.target and finished.target.name in self._awaited:
            self._awaited.remove(finished.target.name)
            if plan := twin_plan(self._plan, finished.target):
                self._start(plan)

    def pytest_unconfigure(self) -> None:
        self._running.close()

    def _start(self, plan: Plan) -> None:
        # It is killed in the middle of its builds, and cannot clean up after them.
        folder = tempfile.TemporaryDirectory(prefix="kernelgate-", ignore_cleanup_errors=True)
        environment = {**os.environ, "TMPDIR": self._running.enter_context(folder)}
        watched, lifeline = os.pipe()
        with tempfile.TemporaryFile() as job:
            pickle.dump((plan, self._share), job)
            job.seek(0)
            child = subprocess.Popen(
                [sys.executable, "-P", "-c", _COMMAND],
                stdin=job,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                env=environment,
                pass_fds=[watched],
                start_new_session=True,
            )
        kill_when_closed(watched, group=child.pid)
        os.close(watched)
        self._running.callback(child.wait)
        self._running.callback(os.close, lifeline)


def twin_plan(plan: Plan, record: TargetRecord) -> Plan | None:
    """None if there is nothing to build ahead, or no way to build it without the device."""
    target = next(each for each in plan.matrix.targets if each.name == record.name)
    suites = tuple(each for each in plan.matrix.suites if each.bundled)
    make_twin = descriptors()[target.backend].compile_only_twin
    if not (suites and make_twin and record.device) or target.compile_only or plan.round:
        return None
    matrix = replace(plan.matrix, targets=(make_twin(target, record.device.facts),), suites=suites)
    return replace(plan, matrix=matrix, policy=Policy())
