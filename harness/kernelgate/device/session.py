"""One case's use of a device process: its requests, its buffers, and the evidence of both."""

import itertools
import math
import os
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from kernelgate.backends.protocol import Check, Counters, DeviceInfo, KernelResources
from kernelgate.device import trace
from kernelgate.device.accuracy import Accuracy
from kernelgate.device.host import DeviceHost
from kernelgate.device.limits import check_allocation
from kernelgate.device.messages import Built
from kernelgate.device.poison import guard_pattern
from kernelgate.device.process import WINDOW_BYTES, DeviceProcess
from kernelgate.errors import (
    ArgumentError,
    BuildError,
    CompileOnly,
    DeviceCrash,
    DeviceLost,
    DeviceTimeout,
    KernelgateError,
    LaunchError,
    ToolchainError,
)
from kernelgate.toolchain.cache import lock_file
from kernelgate.toolchain.locks import claim
from kernelgate.toolchain.source import Source

#: An array this small is sent with its request, and the test goes on while the device makes it.
_INLINE_BYTES = 8 << 10
#: On the whole machine, however many cases ask for them.
_MOST_SPARES = 8

_handles = itertools.count()


class Evidence:
    """What a case really did with its device, whatever the test made of it."""

    def __init__(self) -> None:
        self.used = False
        #: The kernels that it started. An empty range starts none.
        self.launches = 0
        #: It ran a function with `device.call`, whose launches and reads go unseen.
        self.called = False
        #: It read an array's contents back.
        self.read = False
        #: The compiler or the driver refused something that it asked for.
        self.refused = False
        #: The first lost device process or broken toolchain. Catching it does not undo it.
        self.fault: KernelgateError | None = None
        self.sources: dict[str, Source] = {}
        #: By the key of a source, the files that it may have included, as they were then.
        self.headers: dict[str, dict[Path, bytes]] = {}
        #: The hash of each file that their builds read or looked for.
        self.files: dict[str, str] = {}
        #: The keys of those that the compiler took.
        self.built: set[str] = set()
        #: The names of those that came after it first needed a device.
        self.built_late: list[str] = []
        self.compile_only = False
        #: Where a compile-only case ended, as in "its first launch". Catching it does not undo it.
        self.stopped_at = ""
        #: What is raised to end it.
        self.stop_signal: type[CompileOnly] = CompileOnly
        #: What the reader of a failure must know about the device.
        self.failure_note = ""
        #: What the reader of a pass must know: the message of a case that passes.
        self.remark = ""
        #: A function of `device.call` raised, perhaps with a driver's error.
        self.call_raised = False
        #: The checks that the case turns off.
        self.unchecked: frozenset[Check] = frozenset()
        #: Its launches come from a recording.
        self.recorded = False
        #: By the key of a source and by kernel, where the compiler tells.
        self.resources: dict[str, Mapping[str, KernelResources]] = {}
        #: By the key of a source that was built for coverage: its counters, and their counts.
        self.counts: dict[str, tuple[Counters, np.ndarray[Any, np.dtype[np.uint64]]]] = {}
        self.accuracy: list[Accuracy] = []
        #: Told how far a long case has come, from 0 to 1.
        self.on_progress: Callable[[float], None] = lambda share: None

    def add_fault(self, error: KernelgateError) -> None:
        self.fault = self.fault or error


class Session:
    def __init__(
        self, host: DeviceHost, info: DeviceInfo, evidence: Evidence, on_trial: bool = False
    ) -> None:
        self.host = host
        self.evidence = evidence
        self._compile_only = evidence.compile_only = host.target.compile_only
        evidence.failure_note = host.discovery.failure_note
        self.trace = None if on_trial else trace.begin(info)
        self._info = info
        self._on_trial = on_trial
        self._launch_timeout: float | None = None
        self._serials = itertools.count()
        self._live: dict[int, DeviceProcess] = {}
        self._dropped: list[int] = []
        self._closed = False
        #: For the key of each program, its `Instances`.
        self.programs: dict[str, Any] = {}
        self._needed_device = False
        if not on_trial:
            host.begin_case()

    def close(self) -> None:
        self._dropped += self._live
        self.programs.clear()
        try:
            self._release_dropped()
        finally:
            self._closed = True

    @contextmanager
    def trial(self, launch_timeout: float | None) -> Iterator["Session"]:
        """Another session on the same process, whose evidence is thrown away."""
        self._process()
        own, scratch = self.evidence, self._scratch()
        session = Session(self.host, self._info, scratch, on_trial=True)
        if launch_timeout is not None:
            session._launch_timeout = min(launch_timeout, self.host.target.timeout)
        start = len(self.trace.steps) if self.trace else 0
        try:
            yield session
        finally:
            if self.trace:
                self.trace.keep_only_requests(start)
            own.launches += scratch.launches
            # Neither says anything of what was tried, and both end the case.
            own.stopped_at = own.stopped_at or scratch.stopped_at
            if isinstance(scratch.fault, ToolchainError):
                own.add_fault(scratch.fault)
            session.close()
            if self._on_trial:
                self.host.start_early()  # After a crash, another spare works while this restarts.

    @contextmanager
    def spares(self) -> Iterator[list["Session"]]:
        """Sessions in processes of their own, whose evidence is thrown away."""
        target, cores = self.host.target, len(os.sched_getaffinity(0))
        with ExitStack() as stack:
            hosts = []
            for number in range(0 if target.workers else min(cores - 2, _MOST_SPARES)):
                if stack.enter_context(claim(lock_file("spare", number))):
                    hosts.append(host := DeviceHost(target))
                    stack.callback(host.stop)
                    host.start_early()
            sessions = []
            for host in hosts:
                if (device := host.discovery.device) and device.name == self._info.name:
                    sessions.append(Session(host, self._info, self._scratch(), on_trial=True))
            try:
                yield sessions
            finally:
                # A thread may still be using one, and must not start another process.
                for session in sessions:
                    session._closed = True
                    session.host.kill()

    def _scratch(self) -> Evidence:
        own, scratch = self.evidence, Evidence()
        scratch.stop_signal, scratch.on_progress = own.stop_signal, own.on_progress
        scratch.files, scratch.unchecked = own.files, own.unchecked
        scratch.recorded = own.recorded
        return scratch

    def need_device(self, what: str) -> None:
        """On a compile-only target, the case ends here."""
        self._needed_device = True
        if self._compile_only:
            with self._using():
                self.evidence.stopped_at = self.evidence.stopped_at or what
            raise self.evidence.stop_signal(f"{self.host.target.name} only compiles: {what}")

    def allocate(
        self,
        shape: tuple[int, ...],
        dtype: np.dtype[Any],
        contents: bytes | memoryview,
        poison: bool = False,
    ) -> "Allocation":
        """`contents` is a pattern to repeat, or a view of all the bytes."""
        self._release_dropped()
        process = self._process()
        handle, nbytes = next(_handles), math.prod(shape) * dtype.itemsize
        serial = next(self._serials)
        guard = guard_pattern(dtype, serial)
        if self.trace:
            kept = (
                contents
                if isinstance(contents, bytes)
                else np.frombuffer(bytes(contents), dtype).reshape(shape)
            )
            self.trace.steps.append(trace.Allocate(handle, shape, dtype, kept, serial))
        with self._using():
            check_allocation(nbytes, self.host.target.limits)
        self._live[handle] = process
        request = (
            f"allocating {nbytes:,} bytes",
            "allocate",
            handle,
            nbytes,
            dtype.itemsize,
            guard,
            poison,
        )
        if self._compile_only:  # Nothing can read the array, so it needs no memory.
            return Allocation(self, handle)
        if nbytes <= _INLINE_BYTES:
            with self._using():
                process.tell(*request, bytes(contents) or b"\0")
        elif isinstance(contents, bytes):
            self.ask(*request, contents)
        else:
            self.ask(*request, self._stage(contents, 0))
            self.write(handle, contents, WINDOW_BYTES)
        return Allocation(self, handle)

    def _stage(self, data: memoryview, offset: int) -> int:
        piece = data[offset : offset + WINDOW_BYTES]
        self._process().window[: len(piece)] = piece
        return len(piece)

    def write(self, handle: int, data: memoryview, start: int = 0) -> None:
        if self._compile_only:
            return
        for offset in range(start, len(data), WINDOW_BYTES):
            self.ask("copying to the device", "write", handle, offset, self._stage(data, offset))

    def read(self, handle: int, into: memoryview) -> None:
        for offset in range(0, len(into), WINDOW_BYTES):
            piece = into[offset : offset + WINDOW_BYTES]
            self.ask("copying from the device", "read", handle, offset, len(piece))
            with memoryview(self._process().window) as window:
                piece[:] = window[: len(piece)]

    def _release_dropped(self) -> None:
        if not self._dropped:
            return
        dropped, self._dropped = set(self._dropped), []
        handles = [each for each in dropped if each in self._live and self._live.pop(each).alive]
        if handles and not self._compile_only:
            self.ask("freeing buffers", "release", handles, [])

    def build(self, key: str, source: Source) -> Built:
        if self._needed_device and key not in self.evidence.sources:
            self.evidence.built_late.append(source.name)
        self.evidence.sources[key] = source
        with self._using():
            built = self.host.build(key, source)
        self.evidence.resources[key] = built.resources
        self.evidence.built.add(key)
        if built.counters and key not in self.evidence.counts:
            self.evidence.counts[key] = built.counters, np.zeros(built.counters.size, np.uint64)
        return built

    def ask(self, stage: str, method: str, *args: object) -> Any:
        with (
            self._using() as process,
            self._counting(process, args[0] if method == "launch" else None),
        ):
            self.evidence.launches += method == "launch"
            self.evidence.called |= method == "call"
            self.evidence.read |= method in ("read", "get_symbol")
            try:
                if method == "launch" and self._launch_timeout:
                    process.tell(stage, method, *args)
                    return process.wait(self._launch_timeout)
                return process.ask(stage, method, *args)
            except Exception:
                self.evidence.call_raised |= method == "call"
                raise
            finally:
                if process.output and not self._on_trial:
                    print(process.output, end="")  # pytest keeps it with the case.

    @contextmanager
    def _counting(self, process: DeviceProcess, launched: Any) -> Iterator[None]:
        """Adds the counts of a launch from the program with this key, however it ends."""
        if launched not in self.evidence.counts:
            yield
            return
        counters, total = self.evidence.counts[launched]
        counts = np.frombuffer(process.window, np.uint64, counters.size)
        counts[:] = 0
        try:
            yield
        finally:
            total += counts

    def _process(self) -> DeviceProcess:
        if self._closed:
            raise ArgumentError(
                "this device, and all that was made on it, ended with its case or trial"
            )
        return self.host.process

    @contextmanager
    def _using(self) -> Iterator[DeviceProcess]:
        process = self._process()
        self.evidence.used = True
        try:
            yield process
        except KernelgateError as error:
            self.evidence.refused |= isinstance(error, BuildError | LaunchError)
            if isinstance(error, DeviceCrash):
                for pattern, hint in self.host.discovery.crash_hints:
                    if re.search(pattern, str(error)):
                        error.add_note(hint)
            if isinstance(error, DeviceCrash | DeviceTimeout | DeviceLost | ToolchainError):
                self.evidence.add_fault(error)
            if self.trace:
                self.trace.blame_last(error)
            raise


class Allocation:
    """Device memory, shared by an array and its views, and freed when the last of them goes."""

    def __init__(self, session: Session, handle: int) -> None:
        self.session = session
        self._handle = handle

    @property
    def handle(self) -> int:
        if self.session._live.get(self._handle) is not self.session._process():
            raise ArgumentError("this array was lost with the device process that held it")
        return self._handle

    def __del__(self) -> None:
        # Only noted: the collector may run in the middle of another request.
        self.session._dropped.append(self._handle)
