"""A pytest plugin that tells Kernelgate of each test as it starts and ends, a JSON line each.

It runs in the user's interpreter, from Python 3.7 and pytest 6: it imports nothing of Kernelgate.
Its folder goes on PYTHONPATH, and so holds nothing else. The other side is `pytest_suite.py`.
"""

from __future__ import annotations

import faulthandler
import os
import signal
import sys
from collections.abc import Generator
from contextlib import suppress

# By name, since a test may patch these modules.
from json import dumps, loads
from os import getpid, lseek, pwrite, write
from pathlib import Path
from typing import Any

import pytest

_PATH_TYPES = (str, bytes, os.PathLike)


class Stream:
    def __init__(self, channel: int) -> None:
        os.set_inheritable(channel, False)
        self._channel = channel
        self._replies = os.fdopen(channel, "rb")
        self._pid = getpid()
        self._avoided: list[str] = []
        self._captures: list[int] = []
        #: Each chosen item's index and id.
        self._chosen: dict[int, list[Any]] = {}
        # Opened now, since a test may patch `os` or change the environment.
        watch = os.environ.get("KERNELGATE_WATCH")
        self._marks = watch and (
            os.open(Path(watch, "tests"), os.O_WRONLY | os.O_APPEND),
            os.open(Path(watch, "test"), os.O_WRONLY),
        )
        #: What was done to which file since the last test, in order.
        self._uses: dict[tuple[str, str], None] = {}
        self._modules: set[str] = set()
        if hasattr(sys, "addaudithook"):
            sys.addaudithook(self._audit)
        else:
            self._uses["unseen", "what Python 3.7 opened"] = None
        self._send("loaded")

    def _audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event in ("subprocess.Popen", "os.system", "os.posix_spawn", "os.fork"):
            self._uses["unseen", "what another program read"] = None
        elif event in ("open", "ctypes.dlopen") and isinstance(arguments[0], _PATH_TYPES):
            flags = arguments[2] if event == "open" else 0
            made = flags & (os.O_TRUNC | os.O_EXCL)
            if made or not flags & os.O_WRONLY:
                with suppress(Exception):  # It must not break a test, which may patch `os`.
                    path = Path(os.fsdecode(arguments[0])).absolute()
                    if event == "open" or path.exists():  # Else the loader finds it by its name.
                        self._uses["written" if made else "read", str(path)] = None

    def _send_uses(self) -> None:
        for name in set(sys.modules) - self._modules:
            self._modules.add(name)
            # Not `getattr`, which would make a lazy module load.
            with suppress(AttributeError, KeyError, TypeError):
                file = object.__getattribute__(sys.modules[name], "__dict__")["__file__"]
                self._uses["read", str(Path(file).absolute())] = None
        uses, self._uses = self._uses, {}
        self._send("files", uses=list(uses))

    def _send(self, event: str, **details: object) -> None:
        if getpid() == self._pid:  # A test's fork may fall back into pytest.
            line = dumps({"event": event, **details}).encode() + b"\n"
            while line:
                line = line[write(self._channel, line) :]

    def _mark(self, test: str | None) -> int:
        """Say whose launches follow, as `recording/watch.py` describes. Returns the test's mark."""
        if not self._marks or getpid() != self._pid:
            return 0
        tests, current = self._marks
        write(tests, dumps(test).encode() + b"\n")
        mark = lseek(tests, 0, os.SEEK_CUR)
        pwrite(current, mark.to_bytes(8, "little"), 0)
        return mark

    def _ask(self, event: str, **details: object) -> Any:
        self._send(event, **details)
        return loads(self._replies.readline())

    @pytest.hookimpl(hookwrapper=True)
    def pytest_cmdline_main(self, config: Any) -> Generator[None, Any, None]:
        """Every test must get its turn, and in this process."""
        option = config.option
        option.maxfail, option.continue_on_collection_errors = 0, True
        if hasattr(option, "numprocesses"):
            option.numprocesses, option.dist, option.distload, option.tx = 0, "no", False, []
        yield

    def pytest_load_initial_conftests(self) -> None:
        """pytest is capturing now, so these are the files that will hold what a test prints."""
        self._captures = [os.dup(1), os.dup(2)]

    def pytest_sessionstart(self, session: Any) -> None:
        # A hung test is sent this before it is killed, and so shows where it was.
        faulthandler.register(signal.SIGRTMAX, os.dup(2))
        self._avoided = self._ask("session", pid=self._pid, captures=self._captures)

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_make_collect_report(self, collector: Any) -> Generator[None, Any, None]:
        if isinstance(collector, pytest.Session):  # It holds the others; pytest's exit tells of it.
            yield
            return
        file = str(_path_of(collector))
        if file in self._avoided:
            collector.collect = list
        self._send("collecting", file=file, root=str(collector.config.rootdir))
        outcome = yield
        if outcome.excinfo is None:
            self._send("collected")
            report = outcome.get_result()
            if not report.passed:
                self._send("uncollected", file=file, node=report.nodeid, report=_describe(report))

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtestloop(self, session: Any) -> Generator[None, Any, None]:
        tests = [[str(_path_of(item)), item.nodeid] for item in session.items]
        self._send_uses()
        chosen = self._ask("listed", tests=tests, root=str(session.config.rootdir))
        self._chosen = {id(session.items[index]): [index, test] for index, test in chosen}
        session.items[:] = [session.items[index] for index, _ in chosen]
        yield

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_protocol(self, item: Any) -> Generator[None, Any, None]:
        index, test = self._chosen[id(item)]
        self._send("started", index=index, mark=self._mark(test))
        outcome = yield
        self._mark(None)
        if outcome.excinfo is None:
            self._send_uses()
            if getpid() == self._pid:
                self._ask("finished")

    @pytest.hookimpl(trylast=True)
    def pytest_runtest_logreport(self, report: Any) -> None:
        self._send("report", report=_describe(report))


def _path_of(node: Any) -> object:
    return getattr(node, "path", None) or node.fspath


def _describe(report: Any) -> dict[str, object]:
    cause = report.longrepr
    crash = getattr(cause, "reprcrash", None)
    printed = "".join(f"\n\n{title}:\n{text}" for title, text in report.sections)
    return {
        "when": report.when,
        "outcome": report.outcome,
        "duration": getattr(report, "duration", 0.0),
        "xfail": getattr(report, "wasxfail", None),
        "message": str(cause[2]) if isinstance(cause, tuple) else getattr(crash, "message", ""),
        "log": "" if report.passed else report.longreprtext + printed,
        "subtest": hasattr(report, "context"),
    }


# Taken out, so that a pytest which a test starts does not speak on it.
_channel = os.environ.pop("KERNELGATE_STREAM", "")
_waiting = [Stream(int(_channel))] if _channel else []


def pytest_addoption(pluginmanager: Any) -> None:
    while _waiting:
        pluginmanager.register(_waiting.pop(), "kernelgate-stream")
