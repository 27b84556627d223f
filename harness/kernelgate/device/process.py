"""One device process, as seen from the test's side: start it, ask it, and see it die."""

import contextlib
import fcntl
import mmap
import os
import pickle
import select
import signal
import socket
import subprocess
import sys
import time
from collections import deque
from collections.abc import Callable
from multiprocessing.connection import Connection
from typing import Any

from kernelgate.config.model import Target
from kernelgate.device.output import BoundedText
from kernelgate.errors import DeviceCrash, DeviceLost, DeviceTimeout, ToolchainError

#: Arrays cross in pieces of this size, through shared memory that has no name and so cannot leak.
WINDOW_BYTES = 8 << 20
#: So few small requests always fit the socket, and sending cannot block on a stuck process.
_MOST_UNANSWERED = 8


class DeviceProcess:
    def __init__(self, target: Target) -> None:
        self.timeout = target.timeout
        #: What the last request printed.
        self.output = ""
        #: Told the seconds that it has waited for another process's build. They cost no time-out.
        self.on_wait: Callable[[float], None] = lambda seconds: None
        self._unanswered: deque[str] = deque()
        ours, theirs = socket.socketpair()
        self._connection = Connection(ours.detach())
        self._printed, printer = os.pipe()
        lifeline, self._lifeline = os.pipe()
        window = os.memfd_create("kernelgate")
        os.ftruncate(window, WINDOW_BYTES)
        self.window = mmap.mmap(window, WINDOW_BYTES)
        self._child: subprocess.Popen[bytes] | None = None
        self.alive = True
        try:
            self._child = _spawn(target, (theirs.fileno(), window, lifeline), printer)
            kill_when_closed(lifeline, group=self._child.pid)
        except ToolchainError:
            self.stop()
            raise
        finally:
            theirs.close()
            for descriptor in (printer, lifeline, window):
                os.close(descriptor)
        os.set_blocking(self._printed, False)
        self._poll = select.poll()
        self._poll.register(self._connection, select.POLLIN)
        self._poll.register(self._printed, select.POLLIN)

    def tell(self, stage: str, method: str, *args: Any) -> None:
        """Start a method of `server.Server`. `stage` ends the sentence "It crashed while ...".

        What goes wrong with it is raised by the next `wait` or `ask`.
        """
        if len(self._unanswered) >= _MOST_UNANSWERED:
            self.wait()
        self._unanswered.append(stage)
        try:
            self._connection.send_bytes(pickle.dumps((method, args)))
        except ConnectionError:
            pass  # `wait` finds out why.
        except BaseException:
            self.stop()
            raise

    def ask(self, stage: str, method: str, *args: Any) -> Any:
        if self._unanswered and method in ("build", "call"):  # These may be of any size.
            self.wait()
        self.tell(stage, method, *args)
        return self.wait()

    def wait(self, timeout: float | None = None) -> Any:
        """The answer to the last request, or the first error among those not yet answered."""
        printed = BoundedText()
        replies = []
        try:
            while self._unanswered and self.alive:
                replies.append(self._reply(self._unanswered.popleft(), printed, timeout))
        finally:
            self.output = str(printed)
        for succeeded, answer in replies:
            if not succeeded:
                raise answer
        return replies[-1][1]

    def _reply(self, stage: str, printed: BoundedText, timeout: float | None) -> tuple[bool, Any]:
        try:
            succeeded, answer = self._receive(printed, timeout or self.timeout)
        except TimeoutError:
            self.stop()
            limit = f"{timeout or self.timeout:g} s"
            raise DeviceTimeout(printed.after(f"no end after {limit} while {stage}")) from None
        except (EOFError, ConnectionError):
            death = self._cause_of_death(printed)
            raise DeviceCrash(printed.after(f"the device process {death} while {stage}")) from None
        except BaseException:
            self.stop()  # Its answer is still to come, and would be taken for the next one.
            raise
        if self._is_spoilt_by(answer):
            self.stop()
        return succeeded, answer

    def _is_spoilt_by(self, answer: object) -> bool:
        return isinstance(answer, DeviceLost)

    def kill(self) -> None:
        """End it, with any compiler that it started. Safe to call from another thread."""
        if self._child and self._child.returncode is None:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self._child.pid, signal.SIGKILL)

    def stop(self) -> None:
        if not self.alive:
            return
        self.alive = False
        self.kill()
        os.close(self._lifeline)
        os.close(self._printed)
        self._connection.close()
        if self._child:
            # A process inside a GPU driver may take its time to die, or never do so.
            with contextlib.suppress(subprocess.TimeoutExpired):
                self._child.wait(10)

    def _receive(self, printed: BoundedText, timeout: float) -> tuple[bool, Any]:
        deadline = time.monotonic() + timeout
        while (left := deadline - time.monotonic()) > 0:
            ready = dict(self._poll.poll(min(left, 3600) * 1000))
            # The answer is looked at first, so what was printed before it is seen with it.
            if self._printed in ready:
                self._read_output(printed)
            if self._connection.fileno() in ready:
                reply: tuple[bool, Any] | float = pickle.loads(self._connection.recv_bytes())
                if isinstance(reply, tuple):
                    return reply
                deadline += reply
                self.on_wait(reply)
        raise TimeoutError

    def _read_output(self, printed: BoundedText) -> None:
        with contextlib.suppress(BlockingIOError):
            if data := os.read(self._printed, 1 << 20):
                printed.add(data)
            else:
                with contextlib.suppress(KeyError):
                    self._poll.unregister(self._printed)

    def _cause_of_death(self, printed: BoundedText) -> str:
        assert self._child
        try:
            code = self._child.wait(2)
        except subprocess.TimeoutExpired:
            code = None
        self._read_output(printed)
        self.stop()
        return "closed its connection" if code is None else describe_exit(code)


def describe_exit(code: int) -> str:
    if code >= 0:
        return f"exited with status {code}"
    with contextlib.suppress(ValueError):
        return f"was killed by {signal.Signals(-code).name} ({signal.strsignal(-code)})"
    return f"was killed by signal {-code}"


def _spawn(target: Target, descriptors: tuple[int, ...], printer: int) -> subprocess.Popen[bytes]:
    # Executed anew: the loader reads LD_LIBRARY_PATH and LD_PRELOAD only then.
    server = [sys.executable, "-P", "-m", "kernelgate.device.server", *map(str, descriptors)]
    command = [*target.wrapper, *server]
    try:
        return subprocess.Popen(
            command,
            # numpy would start a thread for each core, which slows every restart.
            env={"OPENBLAS_NUM_THREADS": "1", **os.environ, **target.env},
            stdin=subprocess.DEVNULL,
            stdout=printer,
            stderr=printer,
            pass_fds=descriptors,
            start_new_session=True,
        )
    except (OSError, ValueError) as error:
        raise ToolchainError(f"cannot start the device process as {command[0]}: {error}") from None


def kill_when_closed(pipe: int, group: int) -> None:
    """Have Linux kill a process group when this pipe's other end closes.

    That happens however we end, `kill -9` included, and needs no help from a process that may
    be stuck in a kernel.
    """
    fcntl.fcntl(pipe, fcntl.F_SETOWN, -group)
    fcntl.fcntl(pipe, fcntl.F_SETSIG, signal.SIGKILL)
    fcntl.fcntl(pipe, fcntl.F_SETFL, os.O_ASYNC)
