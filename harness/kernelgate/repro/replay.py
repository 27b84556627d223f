"""What `repro.py` is written in: guarded buffers, checks, and a watch for crashes and hangs."""

import json
import math
import os
import re
import shutil
import signal
import subprocess
import sys
import traceback
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any, Protocol, cast

import numpy as np

from kernelgate.backends.protocol import Geometry, LocalMemory
from kernelgate.device.poison import guard_pattern, poison_pattern
from kernelgate.errors import (
    BuildError,
    DeviceCrash,
    LaunchError,
    MemoryDamage,
    Mismatch,
    ToolchainError,
)
from kernelgate.numerics.compare import assert_close
from kernelgate.numerics.formats import Values

GUARD_BYTES = 4096
NO_FAULT, FAULT, CANNOT_RUN = 0, 1, 2
#: Added to the child's exit code, so that a driver which calls `exit` is seen as a crash.
_FINISHED = 80
_CHILD = "REPRO_CHILD"


class Runtime(Protocol):
    name: str
    version: str
    #: The exceptions with which its driver reports a fault.
    faults: tuple[type[Exception], ...]

    @staticmethod
    def add_options(parser: ArgumentParser) -> None: ...

    def __init__(self, recorded: Mapping[str, str], options: Namespace) -> None: ...

    def build(self, folder: Path, recipe: Mapping[str, Any]) -> Any: ...

    def allocate(self, size: int, start: int) -> tuple[Any, Any]:
        """The whole buffer, and the kernel argument for the part from `start` on."""

    def write(self, whole: Any, offset: int, data: Values) -> None: ...

    def read(self, whole: Any, offset: int, into: Values) -> None: ...

    def launch(self, program: Any, name: str, arguments: Sequence[Any], sizes: Geometry) -> None:
        """An argument is what `allocate` gave, a `LocalMemory`, or a value's bytes."""


class Watched(Protocol):
    """A runtime whose `watched` is true has a sanitizer, which guard zones would blind."""

    watched: bool

    def poison(self, whole: Any, data: Values) -> None:
        """Fill a buffer in a way that the sanitizer counts as no write."""


@dataclass
class Buffer:
    whole: Any
    argument: Any
    nbytes: int
    itemsize: int
    guard: Values


class Replay:
    local_memory = LocalMemory

    def __init__(self, runtime: Runtime, folder: Path, timeout: float) -> None:
        self._runtime, self._folder, self._timeout = runtime, folder, timeout
        self._watched = cast(Watched, runtime) if getattr(runtime, "watched", False) else None

    def load(self, name: str) -> Values:
        return np.asarray(np.load(self._folder / "data" / name))

    def build(self, name: str) -> Any:
        folder = self._folder / "programs" / name
        with self._stage(f"building programs/{name}"):
            return self._runtime.build(folder, json.loads((folder / "build.json").read_bytes()))

    def empty(self, shape: Any, dtype: Any, guard: int) -> Buffer:
        """It holds poison: a marked NaN, or 0xA5 bytes."""
        pattern, nbytes = poison_pattern(np.dtype(dtype)), math.prod(shape) * _size(dtype)
        values = np.frombuffer(pattern * (nbytes // len(pattern)), dtype)
        if not (self._watched and nbytes):
            return self.array(values, guard)
        with self._stage():
            whole, argument = self._runtime.allocate(nbytes, 0)
            self._watched.poison(whole, _bytes(values))
        return Buffer(whole, argument, nbytes, values.itemsize, np.empty(0, np.uint8))

    def array(self, values: Values, guard: int) -> Buffer:
        """A buffer between two guard zones, whose pattern `guard` chooses."""
        size = 0 if self._watched and values.nbytes else GUARD_BYTES
        zone = np.resize(np.frombuffer(guard_pattern(values.dtype, guard), np.uint8), size)
        with self._stage():
            whole, argument = self._runtime.allocate(values.nbytes + 2 * size, size)
            self._runtime.write(whole, 0, np.concatenate([zone, _bytes(values), zone]))
        return Buffer(whole, argument, values.nbytes, values.itemsize, zone)

    def write(self, buffer: Buffer, values: Values) -> None:
        if values.size:
            with self._stage():
                self._runtime.write(buffer.whole, buffer.guard.size, _bytes(values))

    def read(self, buffer: Buffer, shape: Any, dtype: Any) -> Values:
        return np.asarray(self._fetch(buffer, 0, buffer.nbytes).view(dtype).reshape(shape))

    def launch(self, program: Any, kernel: str, arguments: Sequence[Any], **sizes: Any) -> None:
        with self._stage(f"running {kernel}"):
            self._runtime.launch(program, kernel, [*map(_argument, arguments)], Geometry(**sizes))
        for number, buffer in enumerate(arguments, 1):
            for start in (buffer.nbytes, -GUARD_BYTES) if isinstance(buffer, Buffer) else ():
                zone = self._fetch(buffer, start, buffer.guard.size)
                if (changed := np.flatnonzero(zone != buffer.guard)).size:
                    first, size = int(changed[0]), buffer.itemsize
                    at = slice(first - first % size, first - first % size + size)
                    raise MemoryDamage(
                        f"{kernel} wrote outside argument {number}, which has "
                        f"{buffer.nbytes // size} elements, from index {(start + first) // size}: "
                        f"expected the guard's bytes {buffer.guard[at].tobytes().hex()}, "
                        f"got {zone[at].tobytes().hex()}"
                    )

    def check(self, got: Values, expected: Values, **rule: Any) -> None:
        """The test's own comparison."""
        print(f"expected: {expected}\ngot:      {got}")
        assert_close(got, expected, **rule)

    def check_changed(self, *pairs: tuple[Values, Values]) -> None:
        """For a test whose own check cannot be replayed: each output, and the one that failed."""
        print("The test's own check cannot be replayed. Comparing with the outputs that it failed.")
        for got, failed in pairs:
            print(f"failed: {failed}\ngot:    {got}")
        if all(got.tobytes() == failed.tobytes() for got, failed in pairs):
            said = (self._folder / "failure.txt").read_text("utf-8")
            raise Mismatch(f"the same outputs, bit for bit, of which the test said:\n{said}")
        self.cannot_judge("the outputs have changed, and only the test can tell if they are right")

    def cannot_judge(self, why: str) -> None:
        """For a fault that the script cannot see, so that it never says there is none."""
        raise ToolchainError(why)

    def _fetch(self, buffer: Buffer, start: int, nbytes: int) -> Values:
        into = np.empty(nbytes, np.uint8)
        if nbytes:
            with self._stage():
                self._runtime.read(buffer.whole, buffer.guard.size + start, into)
        return into

    @contextmanager
    def _stage(self, doing: str = "") -> Iterator[None]:
        if doing:
            print(doing)
        signal.setitimer(signal.ITIMER_REAL, self._timeout)  # Unhandled, it ends any driver call.
        yield
        signal.setitimer(signal.ITIMER_REAL, 0)


def main(
    steps: Callable[[Replay], None],
    script: str,
    runtime: str,
    recorded: Mapping[str, str],
    timeout: float,
    env: Mapping[str, str],
    wrapper: Sequence[str],
) -> int:
    if not os.environ.get(_CHILD):
        return _watch(script, env, wrapper)
    try:
        kind: type[Runtime] = import_module(runtime).Runtime
        parser = ArgumentParser()
        parser.add_argument("--timeout", type=float, default=timeout, help="seconds for one step")
        kind.add_options(parser)
        options = parser.parse_args()
        device = kind(recorded, options)
    except SystemExit as exit_:
        return _FINISHED + (CANNOT_RUN if exit_.code else NO_FAULT)
    except Exception as error:
        print(f"CANNOT RUN: {error}")
        return _FINISHED + CANNOT_RUN
    print(f"recorded on: {recorded['name']} ({recorded['version']})")
    print(f"running on:  {device.name} ({device.version})")
    np.set_printoptions(threshold=32, floatmode="unique")
    replay = Replay(device, Path(script).resolve().parent, options.timeout)
    faults = (Mismatch, BuildError, LaunchError, DeviceCrash, *device.faults)
    try:
        steps(replay)
    except Exception as error:
        signal.setitimer(signal.ITIMER_REAL, 0)
        if isinstance(error, ToolchainError):
            print(f"CANNOT RUN: {error}")
            return _FINISHED + CANNOT_RUN
        if isinstance(error, faults):
            print(f"FAULT: {error}")
            return _FINISHED + FAULT
        print("CANNOT RUN:", *traceback.format_exception_only(error))
        return _FINISHED + CANNOT_RUN
    print("NO FAULT: every step ended, and no check failed")
    return _FINISHED + NO_FAULT


def _watch(script: str, env: Mapping[str, str], wrapper: Sequence[str]) -> int:
    """Run the script again as a child, so that its death can be told."""
    usable = {k: v for k, v in env.items() if v[:1] != "/" or Path(v.split(":")[0]).exists()}
    for name in env.keys() - usable.keys():
        print(f"{name} is left unset: {env[name]} is not on this machine", flush=True)
    if wrapper and not shutil.which(wrapper[0]):
        print(f"CANNOT RUN: the case ran under {wrapper[0]}; install it, or edit `wrapper`")
        return CANNOT_RUN
    # A value that was left out of the folder stands as ${NAME}.
    wrapper = [re.sub(r"\$\{(\w+)\}", lambda m: os.environ.get(m[1], m[0]), w) for w in wrapper]
    command = [*wrapper, sys.executable, "-u", "-B", script, *sys.argv[1:]]
    code = subprocess.call(command, env={**os.environ, **usable, _CHILD: "1"})
    if code - _FINISHED in (NO_FAULT, FAULT, CANNOT_RUN):
        return code - _FINISHED
    if code == -signal.SIGALRM:
        print("FAULT: expected the step above to end, got a time-out")
    else:
        death = f"signal {-code} ({signal.strsignal(-code)})" if code < 0 else f"exit code {code}"
        print(f"FAULT: expected the step above to end, got a crash: {death}")
    return FAULT


def _size(dtype: Any) -> int:
    return int(np.dtype(dtype).itemsize)


def _bytes(values: Values) -> Values:
    return np.ascontiguousarray(values).reshape(-1).view(np.uint8)


def _argument(value: Any) -> Any:
    if isinstance(value, Buffer):
        return value.argument
    return value.tobytes() if isinstance(value, np.generic) else value
