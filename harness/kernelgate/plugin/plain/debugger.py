"""What `--pdb` and IDEs are told of an exception, and what a debugger's prompt may change.

pytest calls `pytest_exception_interact` as soon as a test raises, before its case has a verdict.
`--pdb` stops there, and VS Code takes the call for the test's result.
"""

import copy
import traceback
from collections.abc import Iterator
from contextlib import contextmanager

import pytest

from kernelgate.device.api import Evidence
from kernelgate.errors import KernelgateError


class Hush:
    """Keeps pytest from calling that hook, which it leaves out for an expected failure."""

    def __init__(self) -> None:
        self._reports: list[pytest.TestReport] = []

    def add(self, report: pytest.TestReport) -> None:
        if not hasattr(report, "wasxfail"):
            report.wasxfail = ""
            self._reports.append(report)

    def lift(self) -> None:
        while self._reports:
            del self._reports.pop().wasxfail


def start_in_the_test(error: BaseException) -> None:
    """Have pytest's debugger start where `device` and its arrays are, and not in our frames."""
    if not isinstance(error, KernelgateError | AssertionError):
        return  # The fault may be ours.
    for frame, _ in reversed(list(traceback.walk_tb(error.__traceback__))):
        module = frame.f_globals.get("__name__", "")
        ours = module.startswith("kernelgate.") and not module.startswith("kernelgate.suites.")
        if not ours and module != "contextlib":
            return
        frame.f_locals["__tracebackhide__"] = True


@contextmanager
def at_the_prompt(session: pytest.Session, evidence: Evidence) -> Iterator[None]:
    """What is tried there says nothing of the test, and `quit` lets the case be recorded first."""
    before = {name: copy.copy(value) for name, value in vars(evidence).items() if name != "fault"}
    fault = evidence.fault
    try:
        yield
    except pytest.exit.Exception as stop:
        if stop.returncode is not None:
            raise
        session.shouldstop = stop.msg
    finally:
        vars(evidence).update(before, fault=fault)
