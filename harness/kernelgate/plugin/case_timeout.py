"""Ending a case that hangs in Python or in a fixture.

A signal raises an exception where the case stands. If that does not end it, as in native code that
never returns, faulthandler writes the stack and ends the process, which xdist then replaces.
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
from itertools import takewhile
from pathlib import Path
from types import FrameType
from typing import Any

import pytest

from kernelgate.errors import DeviceTimeout

#: Not SIGALRM, which tests and pytest-timeout use.
_SIGNAL = signal.SIGRTMIN + 1
#: The time that a case gets to clean up before it is interrupted again.
_GRACE_SECONDS = 2.0
_INTERRUPTS_BEFORE_EXIT = 5
_SIGEV_THREAD_ID = 4

_librt = ctypes.CDLL("librt.so.1", use_errno=True)


class CaseTimedOut(BaseException):
    """`except Exception` misses it, and Hypothesis does not run the case again to shrink it."""


class CaseTimer:
    """A pytest plugin. It interrupts set-up, call and teardown, never pytest's own work."""

    def __init__(self, config: pytest.Config, stack_file: Path | None) -> None:
        """The file, or else the terminal, gets the stack of a case that costs the process."""
        self._last_stack = os.open(stack_file, os.O_WRONLY) if stack_file else _stderr(config)
        config.add_cleanup(lambda: os.close(self._last_stack))
        self._timer: ctypes.c_void_p | None = None
        self._deadline = 0.0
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
            __tracebackhide__ = True
            nonlocal interrupted
            if self._timer is None or not self._in_phase:
                return
            walk = traceback.walk_stack(frame)
            frames = list(takewhile(lambda each: not _is_pytests(each[0]), walk))
            if interrupted:
                _raise_at_next_line([each for each, _ in frames], message)
            interrupted = True
            stack = "".join(reversed(traceback.StackSummary.extract(iter(frames)).format()))
            on_timeout(fault := DeviceTimeout(f"{message}, and stood at:\n{stack.rstrip()}"))
            raise CaseTimedOut(message) from fault  # So that it is not told as a second failure.

        signal.signal(_SIGNAL, interrupt)
        self._timer, self._deadline = _new_timer(), time.monotonic()
        self.extend(seconds)
        try:
            yield
        finally:
            self._cancel()

    def extend(self, seconds: float) -> None:
        """Give the running case so much more time."""
        if self._timer is not None:
            self._deadline += seconds
            left = max(self._deadline - time.monotonic(), 1e-6)  # Zero would disarm the timer.
            times = (divmod(round(each * 1e9), 10**9) for each in (_GRACE_SECONDS, left))
            itimerspec = b"".join(struct.pack("2l", *each) for each in times)
            _check(_librt.timer_settime(self._timer, 0, itimerspec, None))
            patience = left + _GRACE_SECONDS * _INTERRUPTS_BEFORE_EXIT
            faulthandler.dump_traceback_later(patience, exit=True, file=self._last_stack)

    def _cancel(self) -> None:
        timer, self._timer = self._timer, None
        if timer is not None:
            _librt.timer_delete(timer)
        faulthandler.cancel_dump_traceback_later()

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


def _stderr(config: pytest.Config) -> int:
    """A copy of the real one. Under bare pytest we start during collection, which captures it."""
    capture = config.pluginmanager.get_plugin("capturemanager")
    with capture.global_and_fixture_disabled() if capture else nullcontext():
        return os.dup(2)


def _new_timer() -> ctypes.c_void_p:
    """A POSIX timer that signals the main thread. A thread for each case would cost far more."""
    timer = ctypes.c_void_p()
    sigevent = struct.pack("P3i44x", 0, _SIGNAL, _SIGEV_THREAD_ID, threading.get_native_id())
    _check(_librt.timer_create(time.CLOCK_MONOTONIC, sigevent, ctypes.byref(timer)))
    return timer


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
