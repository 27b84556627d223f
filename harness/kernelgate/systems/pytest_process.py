"""One foreign pytest process, as a stream of events from the plugin that is injected into it."""

import contextlib
import json
import os
import signal
import socket
import sys
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, BinaryIO

from kernelgate.config.model import System
from kernelgate.device.output import OUTPUT_BYTES, BoundedText
from kernelgate.results.model import Status
from kernelgate.systems.process import Process, ProcessSetup

_INJECTED = Path(__file__).parent / "injected"
#: For a hung process to print its stack.
_LAST_WORDS_SECONDS = 0.3


class PytestProcess:
    def __init__(self, system: System, launch: ProcessSetup, stack: contextlib.ExitStack) -> None:
        """It ends with `stack`."""
        self._stack = stack
        self._pid = 0
        self._captures: list[BinaryIO] = []
        self._channel, theirs = socket.socketpair()
        stack.enter_context(self._channel)
        search = filter(None, [launch.env.get("PYTHONPATH"), str(_INJECTED)])
        added = {"PYTHONPATH": os.pathsep.join(search), "KERNELGATE_STREAM": str(theirs.fileno())}
        python = system.python or sys.executable
        words = [python, "-m", "pytest", "-p", "no:kernelgate", "-p", "kernelgate_stream"]
        command = [*launch.wrapper, *launch.command([*words, *(system.pytest or ())])]
        with theirs:
            launch = replace(launch, env={**launch.env, **added})
            self.process = stack.enter_context(Process(command, launch, [theirs.fileno()]))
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
                for path in (Path(f"/proc/{pid}/fd/{each}") for each in descriptors):
                    self._captures.append(self._stack.enter_context(path.open("rb")))

    def ending(self) -> tuple[Status, str, str]:
        """Once `events` is over: the status of the step that it cut short, why, and the output."""
        code, how = self.process.code, f"pytest {self.process.ending(self._limit)}"
        if code is None and self._pid:
            with contextlib.suppress(ProcessLookupError):
                os.kill(self._pid, signal.SIGRTMAX)
            self.process.wait(_LAST_WORDS_SECONDS)
        log = "\n".join(filter(None, [*map(_tail, self._captures), str(self.process.output)]))
        return Status.TIMEOUT if code is None else Status.CRASH, how, log


def _tail(file: BinaryIO) -> str:
    file.seek(max(0, file.seek(0, os.SEEK_END) - OUTPUT_BYTES))
    return file.read(OUTPUT_BYTES).decode(errors="backslashreplace").rstrip()
