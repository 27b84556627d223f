"""Locks between the processes of a machine, so that a program is built once.

A lock only saves work, so one that cannot be had is done without. Linux frees it when its holder
ends, however that happens.
"""

import fcntl
import os
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

_POLL_SECONDS = 0.02


@dataclass
class Waiting:
    """How this process waits for another's build."""

    #: After so many seconds it builds by itself, since the other may be stuck or suspended.
    patience: float = 60.0
    #: Told each stretch of seconds that it has waited.
    report: Callable[[float], None] = lambda seconds: None


waiting = Waiting()


@contextmanager
def first_or_after(path: Path) -> Iterator[None]:
    """The first to come runs the block alone, and those that came meanwhile then run it together.

    They find its work in a cache. If it failed, they do not queue up to fail one by one.
    """
    with ExitStack() as stack:
        with suppress(OSError):
            handle = _open(path, stack)
            if _try(handle, fcntl.LOCK_EX):
                stack.callback(_remove, path)
            else:
                _wait(handle)
        yield


@contextmanager
def claim(path: Path) -> Iterator[bool]:
    """Whether the lock was free. Nobody else then gets it until the block ends."""
    with ExitStack() as stack:
        is_ours = False
        with suppress(OSError):
            is_ours = _try(_open(path, stack), fcntl.LOCK_EX)
        yield is_ours


def _open(path: Path, stack: ExitStack) -> int:
    path.parent.mkdir(parents=True, exist_ok=True)
    handle = os.open(path, os.O_RDWR | os.O_CREAT, 0o666)
    stack.callback(os.close, handle)
    return handle


def _remove(path: Path) -> None:
    with suppress(OSError):
        path.unlink()


def _try(handle: int, kind: int) -> bool:
    try:
        fcntl.flock(handle, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def _wait(handle: int) -> None:
    start = last = time.monotonic()
    while last - start < waiting.patience and not _try(handle, fcntl.LOCK_SH):
        time.sleep(_POLL_SECONDS)
        before, last = last, time.monotonic()
        waiting.report(last - before)
    fcntl.flock(handle, fcntl.LOCK_UN)
