"""Ending a case that hangs in Python or in a fixture.

A signal raises an exception where the case stands. If that does not end it, as in native code that
never returns, faulthandler writes the stack and the process exits, which xdist then replaces.
Each step has a POSIX timer. faulthandler's own starts a thread, which is slow for a short case.
"""

import ctypes
import faulthandler
import os
import signal
import struct
import sys
import threading
import time
import traceback
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager, nullcontext
from functools import cache, partial
from itertools import takewhile
from pathlib import Path
from types import FrameType
from typing import Any

import pytest

from kernelgate.errors import DeviceTimeout

#: Not SIGALRM, which tests and pytest-timeout use.
_INTERRUPT, _DUMP = signal.SIGRTMIN + 1, signal.SIGRTMIN + 2
#: The time that a case gets to clean up before it is interrupted again.
_GRACE_SECONDS = 2.0
#: So long after the time-out the stack is written, and the process exits.
_DUMP_SECONDS, _EXIT_SECONDS = 9.0, 10.0
_SIGEV_SIGNAL, _SIGEV_THREAD, _SIGEV_THREAD_ID = 0, 2, 4
_DISARMED = struct.pack("4l", 0, 0, 0, 0)

_librt = ctypes.CDLL("librt.so.1", use_errno=True)


class CaseTimedOut(BaseException):
    """`except Exception` misses it, and Hypothesis does not run the case again to shrink it."""


class CaseTimer:
    """A pytest plugin. It interrupts set-up, call and teardown, never pytest's own work."""

    def __init__(self, config: pytest.Config, stack_file: Path | None) -> None:
        """The file, or else the terminal, gets the stack of a case that costs the process."""
        last_stack = os.open(stack_file, os.O_WRONLY) if stack_file else _open_stderr(config)
        config.add_cleanup(partial(os.close, last_stack))
        faulthandler.register(_DUMP, last_stack)
        config.add_cleanup(partial(faulthandler.unregister, _DUMP))
        self._deadline: float | None = None
        self._in_phase = False

    @contextmanager
    def limit(self, seconds: float, on_timeout: Callable[[DeviceTimeout], None]) -> Iterator[None]:
        # pydevd is the debugger of PyCharm and VS Code. Only the main thread can take a signal.
        if "pydevd" in sys.modules or threading.current_thread() is not threading.main_thread():
            yield
            return
        message = f"the case had no end after {seconds:g} s (case_timeout)"
        interrupted = False

        def interrupt(number: int, frame: FrameType | None) -> None:
            nonlocal interrupted
            if self._deadline is None or not self._in_phase:
                return
            walk = traceback.walk_stack(frame)
            frames = list(takewhile(lambda each: not _is_pytests(each[0]), walk))
            if interrupted:
                _raise_at_next_line([each for each, _ in frames], message)
            interrupted = True
            stack = "".join(reversed(traceback.StackSummary.extract(iter(frames)).format()))
            on_timeout(DeviceTimeout(f"{message}, and stood at:\n{stack.rstrip()}"))
            raise CaseTimedOut(message)

        signal.signal(_INTERRUPT, interrupt)
        self._deadline = time.monotonic()
        self.extend(seconds)
        try:
            yield
        finally:
            self._cancel()

    def extend(self, seconds: float) -> None:
        """Give the running case so much more time."""
        if self._deadline is not None:
            self._deadline += seconds
            left = max(self._deadline - time.monotonic(), 1e-6)  # Zero would disarm a timer.
            for delay, timer in _timers().items():
                times = (*_timespec(_GRACE_SECONDS), *_timespec(left + delay))
                _check(_librt.timer_settime(timer, 0, struct.pack("4l", *times), None))

    def _cancel(self) -> None:
        deadline, self._deadline = self._deadline, None
        if deadline is None:
            return
        for timer in _timers().values():
            _librt.timer_settime(timer, 0, _DISARMED, None)
        if time.monotonic() > deadline + _DUMP_SECONDS:
            os._exit(1)  # Its stack is written, and would be blamed on a later case.

    def pytest_enter_pdb(self) -> None:
        self._cancel()

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtest_call(self) -> Generator[None]:
        self._in_phase = True
        try:
            yield
        finally:
            self._in_phase = False

    pytest_runtest_setup = pytest_runtest_teardown = pytest_runtest_call


def _open_stderr(config: pytest.Config) -> int:
    """Without an option, we start during collection, when pytest is capturing it."""
    capture = config.pluginmanager.get_plugin("capturemanager")
    with capture.global_and_fixture_disabled() if capture else nullcontext():
        return os.dup(2)


@cache
def _timers() -> dict[float, ctypes.c_void_p]:
    """By their delay after the time-out. The main thread must be the first to ask."""
    main_thread = struct.pack("i", threading.get_native_id())
    c_exit = bytes(ctypes.cast(ctypes.CDLL(None)._exit, ctypes.c_void_p))
    return {
        0.0: _new_timer(_SIGEV_THREAD_ID, _INTERRUPT, main_thread),
        # Any thread can take this one, so it comes even if the case has blocked signals.
        _DUMP_SECONDS: _new_timer(_SIGEV_SIGNAL, _DUMP),
        # A new thread calls `_exit(1)`, and needs nothing of Python's.
        _EXIT_SECONDS: _new_timer(_SIGEV_THREAD, 0, c_exit, value=1),
    }


def _new_timer(notify: int, number: int, receiver: bytes = b"", value: int = 0) -> ctypes.c_void_p:
    timer = ctypes.c_void_p()
    sigevent = struct.pack("P2i48s", value, number, notify, receiver)
    _check(_librt.timer_create(time.CLOCK_MONOTONIC, sigevent, ctypes.byref(timer)))
    return timer


def _timespec(seconds: float) -> tuple[int, int]:
    return divmod(round(seconds * 1e9), 10**9)


def _check(status: int) -> None:
    if status:
        raise OSError(ctypes.get_errno(), "cannot set the timer of case_timeout")


def _is_pytests(frame: FrameType) -> bool:
    return str(frame.f_globals.get("__name__")).startswith(("_pytest.", "pluggy."))


def _raise_at_next_line(frames: list[FrameType], message: str) -> None:
    """For a loop with a bare `except`: its next line is in the handler, outside the `try`."""

    def stop(frame: FrameType, event: str, argument: Any) -> Any:
        if event == "line":
            raise CaseTimedOut(message)
        return stop

    for frame in frames:
        frame.f_trace = stop
    sys.settrace(sys.gettrace() or (lambda *_: None))  # Frames are traced only while one is set.
