"""Running a plan with pytest, for `kernelgate run`."""

import contextlib
import io
import os
import pickle
import re
import shlex
import signal
import sys
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import pytest

from kernelgate.config.model import Suite
from kernelgate.errors import ConfigError, ToolchainError
from kernelgate.pytest_private import settings_for
from kernelgate.recording.folder import is_recording
from kernelgate.report.text import counted, elapsed
from kernelgate.results.model import CaseKey
from kernelgate.run.build_ahead import BuildAhead
from kernelgate.run.plan import Plan, Round
from kernelgate.run.recorder import Recorder
from kernelgate.run.selection import compile_keyword
from kernelgate.toolchain.cache import cache_folder
from kernelgate.toolchain.eviction import evict, size_limit

_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
#: A test that kills its worker costs a restart. xdist's default would end the run after a few.
_MOST_RESTARTS = 100
#: The settings of a project's pytest that can only add tests, with their defaults.
_ADDING_SETTINGS = {
    "python_files": ["test_*.py", "*_test.py"],
    "python_classes": ["Test"],
    "python_functions": ["test"],
    "pythonpath": [],
}


def check_runnable(plan: Plan, remotes: Sequence[str] = ()) -> None:
    for spec in remotes:
        if not re.search(r"(^|\*|//)(popen($|//)|(ssh|vagrant_ssh|socket)=)", spec):
            raise ConfigError(f"--tx {spec!r} is not popen, ssh=HOST or socket=HOST:PORT")
    compile_keyword(plan.selection.keyword)
    size_limit()
    if sys.flags.optimize:
        raise ConfigError("Python's -O, or PYTHONOPTIMIZE, removes assertions; run without it")


def run_suites(
    recorder: Recorder, workers: int, remotes: Sequence[str] = (), deadline: float = 0
) -> None:
    """Run the plan on xdist's `remotes`, or else in `workers` processes; with 0, in this one.

    Under a budget, rounds of further draws follow until `deadline`.
    """
    plan = recorder.plan
    if plan.matrix.suites:
        _run_session(recorder, workers, remotes)
    if not plan.policy.budget:
        return
    if not recorder.has_draws:
        recorder.note("--budget had no effect: no test of this run has the `draws` marker.")
        return
    next_round = Round(deadline)
    while not (next_round.too_late or recorder.interrupted):
        before = len(recorder.extra_draws)
        recorder.plan = replace(plan, round=next_round, done=recorder.finished)
        _run_session(recorder, workers, remotes)
        if len(recorder.extra_draws) == before:
            break
        next_round = next_round.following()
    ran = counted(len(recorder.extra_draws), "extra draw")
    recorder.note(f"In a budget of {elapsed(plan.policy.budget)}, {ran} ran.")


def replay_recording(
    recorder: Recorder,
    system: str,
    folder: Path,
    recorded_on: str,
    targets: Collection[str],
    workers: int,
) -> None:
    """Replay what `system` has just recorded in `folder`, in one more pytest session.

    Each launch becomes a case of `recorder` on each of `targets` that the run has. Its id is that
    of its test, as the recording has it, and then `::KERNEL@N`; `replay_ids.test_of` is the way
    back. With 0 `workers`, the cases run in this process. The folder may be deleted afterwards.

    The caller sees to these:

    - One recording for each system, since ids do not say where it was made. `recorded_on` is the
      name of that target.
    - The recording is finished, and holds only the tests of this shard: all of it is replayed.
    - `--case` may name a replayed launch, and its test must then run.
    - A resumed run must record again, so a recorded test never counts as finished.
    """
    plan = recorder.plan
    chosen = tuple(each for each in plan.matrix.targets if each.name in targets)
    if not chosen or recorder.interrupted:
        return
    matrix = replace(plan.matrix, targets=chosen, suites=(Suite(system, folder.resolve()),))
    recorder.plan = replace(plan, matrix=matrix, shard=None, round=None, recorded_on=recorded_on)
    recorder.collected = False
    try:
        _run_session(recorder, workers, remotes=())
    finally:
        recorder.plan = plan


def run_unrecorded() -> None:
    """The process that `BuildAhead` starts."""
    plan, workers = pickle.load(sys.stdin.buffer)
    _run_session(Recorder(plan), workers, remotes=())


def _run_session(recorder: Recorder, workers: int, remotes: Sequence[str]) -> None:
    os.environ.pop("PYTEST_ADDOPTS", None)
    os.environ.setdefault("PYTHONHASHSEED", "0")  # Workers must list a set's items in one order.
    spread = [f"--tx={spec}" for spec in remotes] or [f"--numprocesses={workers}"]
    arguments = [*_arguments(recorder.plan), *spread]
    ahead = BuildAhead(recorder.plan, 0 if remotes else workers)
    complaints = io.StringIO()
    try:
        with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(complaints):
            code = pytest.main(arguments, plugins=[recorder, ahead])
        evict(cache_folder())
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
        "--kg-front-end",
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
    folders = [suite.folder for suite in plan.matrix.suites if not (suite.bundled or suite.kernels)]
    folders = [folder for folder in folders if not is_recording(folder)]
    if not folders:
        return ["--noconftest", "--disable-plugin-autoload"]
    beside_config = [plan.matrix.path.parent] if plan.matrix.path else []
    top = os.path.commonpath([Path.cwd(), *folders, *beside_config])
    return [f"--confcutdir={top}", *_project_settings(folders)]


def _project_settings(folders: Sequence[Path]) -> list[str]:
    """Make pytest find, and import, what it would in these folders by itself."""
    settings = {name: list(default) for name, default in _ADDING_SETTINGS.items()}
    for folder in folders:
        try:
            root, found = settings_for(folder)
            for name in settings.keys() & found.keys():
                value = found[name]
                words = map(str, value) if isinstance(value, list) else shlex.split(str(value))
                settings[name] += [str(root / w) if name == "pythonpath" else w for w in words]
        except (pytest.UsageError, pytest.fail.Exception, ValueError) as error:
            raise ConfigError(f"cannot read pytest's settings for {folder}: {error}") from None
    return [f"--override-ini={name}={shlex.join(words)}" for name, words in settings.items()]
