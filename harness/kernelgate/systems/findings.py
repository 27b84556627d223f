"""What is found in a system's processes, laid to the tests that caused it."""

import os
import re
import select
import tempfile
import threading
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path

from kernelgate.backends import descriptors
from kernelgate.config.model import Sanitizer, Target
from kernelgate.errors import DeviceLost, SanitizerFailure, SanitizerFinding
from kernelgate.recording.counts import COMPLETE, FINDINGS, STAND_IN_API, Origin, lineage_of_process
from kernelgate.results.failure import kind_of_error
from kernelgate.results.model import Case, CaseKey, SourceLine, Status
from kernelgate.systems.cases import make_case
from kernelgate.systems.launches import api_of
from kernelgate.systems.process import ProcessSetup

#: Each work-item reports its fault again, so a log can be endless.
_MOST_BYTES = 8 << 20
_DEATHS = (Status.CRASH, Status.TIMEOUT)
_PLACE = re.compile(r"\nplace: (.+):(\d+)$", re.MULTILINE)


class _LastWords(SanitizerFinding):
    """From a program that the stand-in for nvcc built. Its process fails for it."""

    origin: Origin


class _Pipe:
    """A named pipe as the log. Each process and context that opens a plain file would erase it."""

    def __init__(self, path: Path, stack: ExitStack) -> None:
        os.mkfifo(path)
        # Open for writing too, so that it does not end with its first writer.
        self._pipe = os.open(path, os.O_RDWR | os.O_NONBLOCK)
        self._stop = os.eventfd(0)
        self._lock = threading.Lock()
        self._kept = bytearray()
        reader = threading.Thread(target=self._keep_empty, daemon=True)
        reader.start()
        stack.callback(os.close, self._pipe)
        stack.callback(os.close, self._stop)
        stack.callback(reader.join)
        stack.callback(os.eventfd_write, self._stop, 1)

    def take(self) -> bytes:
        """What was written since the last call. It is cut soon after `_MOST_BYTES`."""
        with self._lock:
            self._read()
            taken, self._kept = bytes(self._kept), bytearray()
        return taken

    def _keep_empty(self) -> None:
        poll = select.poll()
        poll.register(self._pipe, select.POLLIN)
        poll.register(self._stop, select.POLLIN)
        while self._stop not in dict(poll.poll()):
            with self._lock:
                self._read()

    def _read(self) -> None:
        try:
            data = os.read(self._pipe, 1 << 20)  # More than a pipe holds.
        except BlockingIOError:
            return
        if len(self._kept) < _MOST_BYTES:
            self._kept += data


class Findings:
    """Each method uses up what was found since the last call."""

    def __init__(self, target: Target, watched: Path, stack: ExitStack) -> None:
        self._target = target
        self._watched = watched
        self._sanitizer = _sanitizer_of(target)
        if self._sanitizer:
            folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="kernelgate-"))
            self._path = Path(folder, "findings").absolute()
            self._pipe = _Pipe(self._path, stack)

    def attach(self, setup: ProcessSetup) -> ProcessSetup:
        """Put its processes under the sanitizer. Raises `ToolchainError` if that is missing."""
        if not self._sanitizer:
            return setup
        target = self._sanitizer.attach(self._target, self._path)
        added = {k: v for k, v in target.env.items() if v != self._target.env.get(k)}
        return replace(setup, env={**setup.env, **added}, wrapper=target.wrapper)

    def in_test(self, case: Case) -> Case:
        """Call it when a test has ended, and before the next can start."""
        return _with_faults(case, self._take())

    @property
    def ended_a_process(self) -> bool:
        return any((self._watched / FINDINGS).iterdir())

    def outside_tests(self, whole: CaseKey) -> Iterator[Case]:
        """The case that stands for the system, if something was found."""
        if faults := self._take():
            yield _with_faults(make_case(whole, Status.PASS), faults)

    def in_command(
        self,
        whole: CaseKey,
        cases: Mapping[str, Case],
        launchers: Mapping[str, Collection[str | None]],
        tests_of: Callable[[Origin], Sequence[str]],
        logs: Mapping[str, str],
    ) -> dict[str, Case]:
        """A command's cases by id, given the tests that may have launched each kernel.

        A sanitizer's log does not say which process wrote it, so a finding goes to the one test
        that launched its kernel. On llvm it goes to the one that started its process, or in whose
        output it stands. Otherwise it goes to the command as a whole.
        """
        suspects: list[tuple[DeviceLost, Collection[str | None]]] = [
            (fault, launchers.get(kernel, ())) for kernel, fault in self._take_log().items()
        ]
        suspects += [(fault, ()) for fault in self._loss()]
        for words in self._take_files():
            tests = tests_of(words.origin) or list(logs)
            headline = str(words).partition("\n")[0]
            suspects.append((words, [t for t in tests if headline in logs.get(t, "")] or tests))
        blamed: dict[str, list[DeviceLost]] = {}
        for fault, names in suspects:
            test, *others = names or [None]
            case_id = test if test and test in cases and not others else whole.id
            blamed.setdefault(case_id, []).append(fault)
        judged = dict(cases)
        for case_id, faults in blamed.items():
            case = cases.get(case_id) or make_case(whole, Status.PASS)
            judged[case_id] = _with_faults(case, faults)
        return judged

    def _take(self) -> list[DeviceLost]:
        return [*self._take_log().values(), *self._take_files(), *self._loss()]

    def _loss(self) -> list[DeviceLost]:
        if api_of(self._target) != STAND_IN_API or (self._watched / COMPLETE).exists():
            return []
        why = f"findings may have been lost: a program could not write in {self._watched.parent}"
        return [SanitizerFailure(why)]

    def _take_files(self) -> list[_LastWords]:
        found = []
        for file in sorted(sorted((self._watched / FINDINGS).iterdir()), key=os.path.getmtime):
            text = file.read_text(errors="replace").strip()
            file.unlink()
            words = _LastWords(_PLACE.sub("", text) or "a finding was made, and its text was lost")
            if place := _PLACE.search(text):
                words.place = place[1], int(place[2])
            pid = int(file.name.split("-")[1])
            words.origin = Origin(None, lineage_of_process(self._watched, pid))
            found.append(words)
        return found

    def _take_log(self) -> dict[str, DeviceLost]:
        if not self._sanitizer:
            return {}
        log = self._pipe.take()
        faults = dict(self._sanitizer.read(log.decode(errors="replace")))
        if len(log) >= _MOST_BYTES:
            cut = f"the sanitizer's reports after the first {_MOST_BYTES >> 20} MiB were not read"
            faults[cut] = SanitizerFailure(cut)
        return faults


@contextmanager
def collect_findings(target: Target, watched: Path) -> Iterator[Findings]:
    """`watched` is the watch folder."""
    with ExitStack() as stack:
        yield Findings(target, watched, stack)


def reports_findings(target: Target) -> bool:
    """Whether a sanitized target's findings in a foreign process would be seen."""
    return api_of(target) == STAND_IN_API or bool(_sanitizer_of(target))


def _sanitizer_of(target: Target) -> Sanitizer | None:
    """None if the target is not sanitized, or its sanitizer cannot watch a foreign process."""
    exposure = descriptors()[target.backend].exposure
    return exposure.sanitizer if target.sanitize and exposure else None


def _with_faults(case: Case, faults: Sequence[DeviceLost]) -> Case:
    """A finding is red whatever the test made of it, even if the test was expected to fail."""
    if not faults:
        return case
    faults = sorted(faults, key=lambda fault: not isinstance(fault, SanitizerFinding))
    status = Status.FAIL if isinstance(faults[0], SanitizerFinding) else Status.ERROR
    # How a test ended follows from a finding that ended its process, unless it then hung.
    explained = isinstance(faults[0], _LastWords) and case.status is not Status.TIMEOUT
    status = case.status if case.status in _DEATHS and not explained else status
    own = [] if explained or case.status in (Status.PASS, Status.SKIP) else [case.message]
    message = "\n\n".join(dict.fromkeys([*map(str, faults), *own]))
    red = make_case(case.key, status, message, case.log, case.duration)
    kind = kind_of_error(faults[0]) if status is Status.FAIL else ""
    place = faults[0].place if isinstance(faults[0], SanitizerFinding) else None
    line = SourceLine(*place) if place else None
    return replace(red, kind=kind, launches=case.launches, place=line)
