"""Running a plan with pytest, for `kernelgate run`."""

import contextlib
import io
import os
import re
import signal
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

import pytest

from kernelgate.errors import ConfigError, ToolchainError
from kernelgate.plugin import FRONT_END
from kernelgate.plugin.selection import compile_keyword
from kernelgate.results.model import CaseKey
from kernelgate.run.plan import Plan
from kernelgate.run.pytest_private import naming_arguments
from kernelgate.run.recorder import Recorder

_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
#: A test that kills its worker costs a restart. xdist's default would end the run after a few.
_MOST_RESTARTS = 100


def check_runnable(plan: Plan, remotes: Sequence[str] = ()) -> None:
    for spec in remotes:
        if not re.search(r"(^|\*|//)(popen($|//)|(ssh|vagrant_ssh|socket)=)", spec):
            raise ConfigError(f"--tx {spec!r} is not popen, ssh=HOST or socket=HOST:PORT")
    compile_keyword(plan.selection.keyword)
    if sys.flags.optimize:
        raise ConfigError("Python's -O, or PYTHONOPTIMIZE, removes assertions; run without it")


def run_session(recorder: Recorder, workers: int, remotes: Sequence[str] = ()) -> None:
    """Run the plan on xdist's `remotes`, or else in `workers` processes; with 0, in this one."""
    if not recorder.plan.matrix.suites:
        return
    os.environ.pop("PYTEST_ADDOPTS", None)
    os.environ.setdefault("PYTHONHASHSEED", "0")  # Workers must list a set's items in one order.
    spread = [f"--tx={spec}" for spec in remotes] or [f"--numprocesses={workers}"]
    arguments = [*_arguments(recorder.plan), *spread]
    complaints = io.StringIO()
    try:
        with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(complaints):
            code = pytest.main(arguments, plugins=[recorder])
    except KeyboardInterrupt:
        recorder.interrupted = True
        return
    said = complaints.getvalue().removeprefix("ERROR: ").strip()
    if code == pytest.ExitCode.USAGE_ERROR:
        raise ConfigError(said)
    if remotes and recorder.breakdown and not recorder.collected:
        raise ToolchainError(f"cannot start the workers {', '.join(remotes)}: {recorder.breakdown}")
    if not recorder.collected and not recorder.interrupted:
        recorder.record_error(
            CaseKey("collection", None),
            f"no worker lived to list the tests; importing a test file may end Python\n{said}",
        )


@contextlib.contextmanager
def stopping_on_signals() -> Iterator[None]:
    """The first signal interrupts. Later ones wait, so that the reports get written."""

    def interrupt(number: int, frame: object) -> None:
        finish_undisturbed()
        raise KeyboardInterrupt

    # `nohup` has asked that a hang-up be ignored.
    wanted = [each for each in _STOP_SIGNALS if not _ignored_hang_up(each)]
    before = {each: signal.getsignal(each) for each in _STOP_SIGNALS}
    for each in wanted:
        signal.signal(each, interrupt)
    try:
        yield
    finally:
        for each, handler in before.items():
            signal.signal(each, handler)


def finish_undisturbed() -> None:
    """Until `stopping_on_signals` ends. Unlike SIG_IGN, a handler is not passed on to children."""
    for each in _STOP_SIGNALS:
        signal.signal(each, lambda number, frame: None)


def _ignored_hang_up(number: signal.Signals) -> bool:
    return number is signal.SIGHUP and signal.getsignal(number) is signal.SIG_IGN


def _arguments(plan: Plan) -> list[str]:
    # No argument is a bare path: xdist would want to copy it to remote workers.
    return [
        FRONT_END,
        *("-pkernelgate", "-pxdist", "-pno:cacheprovider", "-pno:unraisableexception"),
        # A project's ini file could drop tests, and no report would show it.
        f"--config-file={os.devnull}",
        "--rootdir=/",
        *_extension_arguments(plan),
        "--import-mode=importlib",
        "--continue-on-collection-errors",
        "--dist=load",
        f"--max-worker-restart={_MOST_RESTARTS}",
        *("--tb=short", "--color=no", "--no-header", "--no-summary", "-qq"),
        "--override-ini=verbosity_assertions=0",
        "-Wignore::pytest.PytestWarning",
        "-Werror::pytest.PytestReturnNotNoneWarning",  # `return a == b` checks nothing.
        "-Werror::pytest.PytestUnhandledThreadExceptionWarning",
        "-Wdefault::pytest.PytestCollectionWarning",
        "--override-ini=norecursedirs=.* node_modules",  # `build` may well hold tests.
    ]


def _extension_arguments(plan: Plan) -> list[str]:
    """Only a user's suites can need conftests or other plugins."""
    folders = [suite.folder for suite in plan.matrix.suites if not suite.bundled]
    if not folders:
        return ["--noconftest", "--disable-plugin-autoload"]
    beside_config = [plan.matrix.path.parent] if plan.matrix.path else []
    top = os.path.commonpath([Path.cwd(), *folders, *beside_config])
    return [f"--confcutdir={top}", *naming_arguments(folders)]
