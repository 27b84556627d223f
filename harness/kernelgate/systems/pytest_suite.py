"""A foreign pytest suite on one target. A process that dies is followed by one for the rest."""

import contextlib
import re
from collections import Counter
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import Any

import pytest

from kernelgate.config.model import System
from kernelgate.device.dependencies import Reads
from kernelgate.errors import ToolchainError
from kernelgate.results.model import Case, CaseKey, Status
from kernelgate.systems.cases import Choose, Report, describe_test, describe_uncollected, make_case
from kernelgate.systems.process import ProcessSetup
from kernelgate.systems.pytest_process import PytestProcess

#: The least time for pytest to start or to end, which a short `timeout` is not meant for.
_LEAST_OVERHEAD_SECONDS = 30.0
#: An object's address in an id would make it another id in each process.
_ADDRESS = re.compile(r" at 0x[0-9a-f]+(?=>)")


class PytestSuite:
    def __init__(self, system: System, launch: ProcessSetup, timeout: float, reads: Reads) -> None:
        self._reads = reads
        self._system = system
        self._launch = launch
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
            with contextlib.ExitStack() as stack:
                again = yield from self._session(PytestProcess(self._system, self._launch, stack))

    def _session(self, child: PytestProcess) -> Generator[Case, None, bool]:
        """Returns whether another process is needed."""
        self._loaded = self._failed = False
        self._root = self._system.folder
        self._collecting: list[str] = []
        self._ids: list[str] | None = None
        self._running = ""
        self._reports: list[Report] = []
        child.begin_step(self._overhead)
        for event in child.events():
            for case in self._take(event, child):
                self._failed |= case.verdict.red
                yield case
        duration = child.elapsed
        status, how, log = child.ending()
        code = child.process.code
        if not self._loaded:
            raise ToolchainError(f"{how} before it had started\n{log}".rstrip())
        if self._running:
            self._reads.note_unseen("what a test read before pytest died")
            yield make_case(self._key(self._running), status, how, log, duration)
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

    def _take(self, event: dict[str, Any], child: PytestProcess) -> Iterator[Case]:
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
                child.reply(self._wanted(event["tests"]))
                child.allow(self._overhead)
            case "started":
                assert self._ids
                assert self._waiting is not None
                self._running, self._reports = self._ids[event["index"]], []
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
                case = describe_test(self._key(self._running), self._reports)
                self._running = ""
                child.allow(self._overhead)
                yield case

    def _wanted(self, tests: list[list[str]]) -> list[int]:
        uses: Counter[str] = Counter()
        self._ids = []
        for file, node in tests:
            uses[name := self._test_id(file, node)] += 1
            self._ids.append(name if uses[name] == 1 else f"{name} ({uses[name]})")
        if self._waiting is None:
            self._waiting = set(self._choose(self._ids))
        return [index for index, name in enumerate(self._ids) if name in self._waiting]

    def _key(self, case_id: str) -> CaseKey:
        return CaseKey(case_id, self._launch.target)

    def _test_id(self, file: str, node: str) -> str:
        _, separator, test = node.partition("::")
        return self._file_id(file) + separator + _ADDRESS.sub("", test)

    def _file_id(self, file: str) -> str:
        """From the config's folder or, for a file outside it, from pytest's root."""
        path = Path(file)
        base = next(filter(path.is_relative_to, (self._system.folder, self._root)), path.parent)
        return (self._system.name / path.relative_to(base)).as_posix()
