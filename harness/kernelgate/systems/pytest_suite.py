"""A foreign pytest suite on one target. A process that dies is followed by one for the rest."""

import contextlib
import json
import os
import re
import signal
import socket
import sys
import time
from collections.abc import Generator, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, BinaryIO

import pytest

from kernelgate.config.model import System
from kernelgate.device.dependencies import Reads
from kernelgate.device.output import OUTPUT_BYTES, BoundedText
from kernelgate.errors import ToolchainError
from kernelgate.results.model import Case, CaseKey, Status
from kernelgate.systems.cases import (
    Choose,
    Report,
    describe_test,
    describe_uncollected,
    make_case,
    numbered,
)
from kernelgate.systems.findings import Findings
from kernelgate.systems.launches import Launches
from kernelgate.systems.process import Process, ProcessSetup

#: The least time for pytest to start or to end, which a short `timeout` is not meant for.
_LEAST_OVERHEAD_SECONDS = 30.0
#: An object's address in an id would make it another id in each process.
_ADDRESS = re.compile(r" at 0x[0-9a-f]+(?=>)")
_INJECTED = Path(__file__).parent / "injected"
#: The time that a hung process gets to print its stack.
_STACK_SECONDS = 0.3


class PytestProcess:
    """One pytest process, seen as a stream of events from the plugin that is injected into it."""

    def __init__(self, system: System, setup: ProcessSetup, stack: contextlib.ExitStack) -> None:
        """The process is killed when `stack` closes."""
        self._stack = stack
        self._pid = 0
        self._captures: list[BinaryIO] = []
        self._channel, theirs = socket.socketpair()
        stack.enter_context(self._channel)
        search = filter(None, [setup.env.get("PYTHONPATH"), str(_INJECTED)])
        added = {"PYTHONPATH": os.pathsep.join(search), "KERNELGATE_STREAM": str(theirs.fileno())}
        python = system.python or sys.executable
        words = [python, "-m", "pytest", "-p", "no:kernelgate", "-p", "kernelgate_stream"]
        command = [*setup.wrapper, *setup.command([*words, *(system.pytest or ())])]
        with theirs:
            setup = replace(setup, env={**setup.env, **added})
            self.process = stack.enter_context(Process(command, setup, [theirs.fileno()]))
        self._limit = self._since = 0.0

    def begin_step(self, seconds: float) -> None:
        """Restart the clock, and forget what was printed."""
        self.allow(seconds)
        self.process.output = BoundedText()

    def allow(self, seconds: float) -> None:
        self._limit, self._since = seconds, time.monotonic()

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self._since

    def events(self) -> Iterator[dict[str, Any]]:
        """Until the process ends, or a step outlasts its time."""
        pending, listening = b"", [self._channel.fileno()]
        while True:
            ended = self.process.code is not None
            # Read before the events and kept after them, so a step's start drops none of its own.
            printed = self.process.read()
            try:
                data = self._channel.recv(1 << 20, socket.MSG_DONTWAIT)
                listening = listening if data else []
            except (BlockingIOError, ConnectionError):
                data = b""
            *lines, pending = (pending + data).split(b"\n")
            yield from map(json.loads, lines)
            self.process.output.add(printed)
            if not data and (ended or self.elapsed > self._limit):
                return
            self.process.pause(*listening)

    def reply(self, answer: object) -> None:
        with contextlib.suppress(ConnectionError):  # `events` finds out why.
            self._channel.sendall(json.dumps(answer).encode() + b"\n")

    def hold_captures(self, pid: int, descriptors: list[int]) -> None:
        """Open pytest's capture files, which have no names, so that they outlive a crash."""
        with contextlib.suppress(OSError):
            # Under a wrapper with its own process ids, this one would be a stranger's.
            if os.getsid(pid) == self.process.session:
                self._pid = pid
                paths = (Path(f"/proc/{pid}/fd/{each}") for each in descriptors)
                for path in filter(Path.is_file, paths):  # With capture off, they are pipes.
                    self._captures.append(self._stack.enter_context(path.open("rb")))

    def ending(self) -> tuple[Status, str, str]:
        """Once `events` is over: the status of the step that it cut short, why, and the output."""
        code, how = self.process.code, f"pytest {self.process.ending(self._limit)}"
        if code is None and self._pid:
            with contextlib.suppress(ProcessLookupError):
                os.kill(self._pid, signal.SIGRTMAX)
            self.process.wait(_STACK_SECONDS)
        log = "\n".join(filter(None, [*map(_tail, self._captures), str(self.process.output)]))
        return Status.TIMEOUT if code is None else Status.CRASH, how, log


class PytestSuite:
    def __init__(
        self,
        system: System,
        setup: ProcessSetup,
        timeout: float,
        reads: Reads,
        launches: Launches,
        findings: Findings,
    ) -> None:
        self._findings = findings
        self._reads = reads
        self._launches = launches
        self._system = system
        self._setup = setup
        self._timeout = timeout
        self._overhead = max(timeout, _LEAST_OVERHEAD_SECONDS)
        #: The files and folders whose collection ended a process.
        self._avoided: list[str] = []

    def run(self, choose: Choose) -> Generator[Case]:
        """The chosen tests, and a case for each fault outside them. Raises `ToolchainError`."""
        self._choose = choose
        #: None until a process has listed the tests.
        self._waiting: set[str] | None = None
        again = True
        while again:
            self._launches.end_test()
            with contextlib.ExitStack() as stack:
                again = yield from self._session(PytestProcess(self._system, self._setup, stack))
            yield from self._findings.outside_tests(self._key(self._system.name))

    def _session(self, child: PytestProcess) -> Generator[Case, None, bool]:
        """Returns whether another process is needed."""
        self._loaded = self._failed = False
        self._root = self._system.folder
        self._collecting: list[str] = []
        self._ids: list[str] | None = None
        self._running = ""
        #: What the running test's launches are counted under.
        self._mark = 0
        self._reports: list[Report] = []
        child.begin_step(self._overhead)
        for event in child.events():
            for case in self._handle(event, child):
                self._failed |= case.verdict.red
                yield case
        duration = child.elapsed
        status, how, log = child.ending()
        code = child.process.code
        if not self._loaded:
            raise ToolchainError(f"{how} before it had started\n{log}".rstrip())
        if self._running:
            self._reads.note_unseen("what a test read before pytest died")
            yield self._counted(make_case(self._key(self._running), status, how, log, duration))
            return bool(self._waiting)
        if self._collecting and self._collecting[-1] not in self._avoided:
            self._avoided.append(self._collecting[-1])
            key = self._key(self._file_id(self._collecting[-1]))
            yield make_case(key, status, f"{how} while it collected this", log, duration)
            return True
        expected = [pytest.ExitCode.OK, pytest.ExitCode.NO_TESTS_COLLECTED]
        expected += [pytest.ExitCode.TESTS_FAILED] * self._failed
        if self._ids is None or code not in expected:
            when = "before it had listed its tests" if self._ids is None else "outside any test"
            status = Status.ERROR if code is not None and code >= 0 else status
            yield make_case(self._key(self._system.name), status, f"{how} {when}\n{log}")
        return False

    def _handle(self, event: dict[str, Any], child: PytestProcess) -> Iterator[Case]:
        self._root = Path(event.get("root", self._root))
        match event["event"]:
            case "loaded":
                self._loaded = True
            case "session":
                child.hold_captures(event["pid"], event["captures"])
                child.reply(self._avoided)
            case "collecting":
                self._collecting.append(event["file"])
                child.begin_step(self._timeout)
            case "collected":
                self._collecting.pop()
                child.allow(self._overhead)
            case "uncollected":
                key = self._key(self._test_id(event["file"], event["node"]))
                yield describe_uncollected(key, Report(**event["report"]))
            case "listed":
                yield from self._findings.outside_tests(self._key(self._system.name))
                child.reply(self._wanted(event["tests"]))
                child.allow(self._overhead)
            case "started":
                assert self._ids
                assert self._waiting is not None
                self._running, self._reports = self._ids[event["index"]], []
                self._mark = event["mark"]
                self._waiting.discard(self._running)
                child.begin_step(self._timeout)
            case "report":
                self._reports.append(Report(**event["report"]))
            case "files":
                notes = {
                    "read": self._reads.note_foreign_read,
                    "written": self._reads.note_written,
                    "unseen": self._reads.note_unseen,
                }
                for use, path in event["uses"]:
                    notes[use](path)
            case "finished":
                case = self._counted(describe_test(self._key(self._running), self._reports))
                child.reply(None)  # Only now, or the next test's findings could count for this one.
                self._running = ""
                child.allow(self._overhead)
                yield case

    def _counted(self, case: Case) -> Case:
        return replace(self._findings.in_test(case), launches=self._launches.of_test(self._mark))

    def _wanted(self, tests: list[list[str]]) -> list[tuple[int, str]]:
        self._ids = numbered(self._test_id(file, node) for file, node in tests)
        if self._waiting is None:
            self._waiting = set(self._choose(self._ids))
        return [(index, name) for index, name in enumerate(self._ids) if name in self._waiting]

    def _key(self, case_id: str) -> CaseKey:
        return CaseKey(case_id, self._setup.target)

    def _test_id(self, file: str, node: str) -> str:
        _, separator, test = node.partition("::")
        case_id = self._file_id(file) + separator + _ADDRESS.sub("", test)
        return self._launches.case_id(case_id)

    def _file_id(self, file: str) -> str:
        """From the config's folder or, for a file outside it, from pytest's root."""
        path = Path(file)
        base = next(filter(path.is_relative_to, (self._system.folder, self._root)), path.parent)
        return (self._system.name / path.relative_to(base)).as_posix()


def _tail(file: BinaryIO) -> str:
    file.seek(max(0, file.seek(0, os.SEEK_END) - OUTPUT_BYTES))
    return file.read(OUTPUT_BYTES).decode(errors="backslashreplace").rstrip()
