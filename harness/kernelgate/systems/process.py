"""A system's processes: their environment, what they print and how they end."""

import contextlib
import os
import select
import signal
import subprocess
import time
import uuid
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from kernelgate.backends import descriptors
from kernelgate.config.model import Exposure, Target
from kernelgate.device.output import BoundedText
from kernelgate.device.process import describe_exit, kill_when_closed
from kernelgate.errors import KernelgateError, ToolchainError
from kernelgate.results.model import TargetRecord

#: Its children inherit this variable, even those that leave its process group.
_MARK = "KERNELGATE_PROCESS"
#: How often to check that it is alive. Its children hold its pipe, so end of file cannot tell.
_POLL_SECONDS = 0.05


@dataclass(frozen=True)
class ProcessSetup:
    """How one system's processes start on one target."""

    target: str
    folder: Path
    env: Mapping[str, str]
    #: The target's wrapper, for the processes that run tests.
    wrapper: tuple[str, ...] = ()

    def fill(self, text: str) -> str:
        return text.replace("{target}", self.target)

    def command(self, words: Sequence[str]) -> list[str]:
        program, *arguments = map(self.fill, words)
        return [os.path.expanduser(program), *arguments]  # noqa: PTH111 - Path drops a "./".


class Process:
    def __init__(
        self, command: Sequence[str], setup: ProcessSetup, shared: Sequence[int] = ()
    ) -> None:
        self.output = BoundedText()
        self._mark = uuid.uuid4().hex
        self._printed, printer = os.pipe()
        lifeline, self._lifeline = os.pipe()
        try:
            self._child = subprocess.Popen(
                command,
                cwd=setup.folder,
                env={**setup.env, "PWD": str(setup.folder), _MARK: self._mark},
                stdin=subprocess.DEVNULL,
                stdout=printer,
                stderr=printer,
                pass_fds=(lifeline, *shared),
                start_new_session=True,
            )
            kill_when_closed(lifeline, group=self._child.pid)
        except (OSError, ValueError) as error:
            os.close(self._printed)
            os.close(self._lifeline)
            cause = getattr(error, "strerror", None) or error
            raise ToolchainError(f"cannot start {command[0]}: {cause}") from None
        finally:
            os.close(printer)
            os.close(lifeline)
        os.set_blocking(self._printed, False)
        self.session = self._child.pid
        self._may_print = True

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        os.close(self._lifeline)
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(self._child.pid, signal.SIGKILL)
        _kill_marked(f"{_MARK}={self._mark}".encode())
        os.close(self._printed)
        # A process inside a GPU driver may take its time to die, or never do so.
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._child.wait(10)

    @property
    def code(self) -> int | None:
        """None while it runs."""
        return self._child.poll()

    def ending(self, timeout: float) -> str:
        """How it ended, worded to follow its name in a message."""
        code = self.code
        return f"had no end after {timeout:g} s" if code is None else describe_exit(code)

    def pause(self, *others: int) -> None:
        """Wait a moment, or less if it prints or one of `others` can be read."""
        poll = select.poll()
        for descriptor in (*others, *[self._printed] * self._may_print):
            poll.register(descriptor, select.POLLIN)
        poll.poll(_POLL_SECONDS * 1000)

    def read(self) -> bytes:
        """What it has printed since the last call."""
        try:
            data = os.read(self._printed, 1 << 20)
        except BlockingIOError:
            return b""
        self._may_print = bool(data)
        return data

    def wait(self, timeout: float) -> None:
        deadline = time.monotonic() + timeout
        while self.code is None and time.monotonic() < deadline:
            self.pause()
            self.output.add(self.read())
        self.output.add(self.read())


def _kill_marked(mark: bytes) -> None:
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):  # It has ended, or is another user's.
            if mark in (process / "environ").read_bytes().split(b"\0"):
                os.kill(int(process.name), signal.SIGKILL)


def environment_for(target: Target, record: TargetRecord) -> dict[str, str]:
    """An environment that shows only the target's device. Raises `ToolchainError` if none can."""
    descriptor = descriptors()[target.backend]
    variables: dict[str, str | None] = dict(os.environ)
    for each in descriptors().values():
        variables |= each.exposure.hide if each.exposure else {}
    variables |= (descriptor.prepare(target) if descriptor.prepare else target).env
    if not target.compile_only:
        variables |= _device_variables(descriptor.exposure, target, record)
    variables["KERNELGATE_TARGET"] = target.name
    return {name: value for name, value in variables.items() if value is not None}


def _device_variables(
    exposure: Exposure | None, target: Target, record: TargetRecord
) -> Mapping[str, str | None]:
    # Imported late because it loads numpy, which a run without systems does not need.
    from kernelgate.device.api import open_device

    problem = f"a foreign process cannot be held to the device of {target.name}"
    if exposure is None:
        raise ToolchainError(f"{problem}: the {target.backend} backend has no way to do so")
    try:
        with open_device(target) as device:
            if record.device and device.name != record.device.name:
                raise ToolchainError(f"a new device process chose {device.name}")
            return device.call(exposure.show)
    except KernelgateError as error:
        raise ToolchainError(f"{problem}: {error}") from None
