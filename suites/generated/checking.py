"""Checking a kernel on a device, and turning its failure into that of a shrunk kernel."""

import os
import re
import textwrap
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from queue import SimpleQueue

import numpy as np

import kernelgate
from kernelgate import Device

from .evaluator import Evaluation, evaluate
from .printer import KERNEL_NAME, source_of
from .shrinker import Capped, Lookahead, Shrunk, shrink
from .signature import signature
from .syntax import Kernel, Type

#: A miscompiled kernel often hangs, so a candidate's launch gets this share of the target's
#: time-out, or these seconds if they are more. A driver may compile in a launch.
CANDIDATE_SHARE, CANDIDATE_SECONDS = 1 / 30, 2
#: Fewer where a hang is the failure itself, since every step forward then costs one.
MOST_TIME_OUTS, MOST_TIME_OUTS_FOR_A_HANG = 40, 12

_KINDS: dict[type[Exception], str] = {
    kernelgate.Mismatch: "wrong values",
    kernelgate.BuildError: "build error",
    kernelgate.DeviceCrash: "crash",
    kernelgate.DeviceTimeout: "time-out",
    kernelgate.MemoryDamage: "memory damage",
    kernelgate.SanitizerFinding: "sanitizer finding",
    kernelgate.LaunchError: "failed launch",
}

#: A case that crashes is run again at once, and need not be shrunk again.
_last_shrink: dict[tuple[str, Kernel, str], Shrunk] = {}


@dataclass(frozen=True)
class Failure:
    error: Exception
    #: The first values of each buffer that differs.
    difference: str = ""

    @property
    def is_time_out(self) -> bool:
        return isinstance(self.error, kernelgate.DeviceTimeout)

    @property
    def kind(self) -> str:
        """Two kernels fail the same way if this is the same."""
        kind = next(name for each, name in _KINDS.items() if isinstance(self.error, each))
        pattern = {"crash": r"\b(SIG[A-Z]+)\b", "sanitizer finding": r"^(.+?) in kernel"}.get(kind)
        detail = pattern and re.search(pattern, str(self.error).partition("\n")[0])
        return f"{kind} ({detail[1]})" if detail else kind


def check(device: Device, kernel: Kernel) -> None:
    """Raise what the device does wrong with the kernel, or with a smaller one that fails alike."""
    expected = evaluate(kernel)
    first = _on_trial(device, kernel, expected, patience=3)
    if not first:
        if late := _attempt(device, kernel, expected):
            raise _explained(late, kernel, "It is not shrunk: it passed once, and then failed.")
        return
    shrunk = _shrink(device, kernel, first.kind)
    small, launch = shrunk.kernel, not device.compile_only
    again = _attempt(device, small, evaluate(small), launch)
    if again:
        story = f"Shrunk from {_lines(kernel)} lines to {_lines(small)} in {shrunk.builds} builds."
        if shrunk.cap:
            story += f" Shrinking stopped at its limit of {shrunk.cap}."
        if again.kind != first.kind:
            story += f" Until this last run, the failure was: {first.kind}."
        raise _explained(again, small, story)
    story = "It is not shrunk: a smaller kernel failed once, and then passed."
    if again := _attempt(device, kernel, expected, launch):
        raise _explained(again, kernel, story)
    if not first.is_time_out:  # A trial's short limit proves nothing; the target's own was met.
        raise _explained(first, kernel, f"{story} This one did too.")


def _shrink(device: Device, kernel: Kernel, kind: str) -> Shrunk:
    key = device.target, kernel, kind
    if key not in _last_shrink:
        _last_shrink.clear()
        with device.spares() as spares, ThreadPoolExecutor(len(spares) or 1) as threads:
            _last_shrink[key] = _shrink_on(_Trials(device, spares, threads), kernel, kind)
    return _last_shrink[key]


class _Trials:
    """Tries candidates, those that are announced on the spare devices."""

    def __init__(
        self, device: Device, spares: Sequence[Device], threads: ThreadPoolExecutor
    ) -> None:
        self._device, self._threads = device, threads
        self._started: dict[Kernel, Future[Failure | None]] = {}
        self._free: SimpleQueue[Device] = SimpleQueue()
        for spare in spares:
            self._free.put(spare)
        # The others have time to restart after a crash.
        width = (2 * len(spares) + 1) // 3
        self.lookahead = Lookahead(self._start, width) if spares else None

    def _start(self, kernel: Kernel, expected: Evaluation) -> None:
        self._started[kernel] = self._threads.submit(self._on_a_spare, kernel, expected)

    def _on_a_spare(self, kernel: Kernel, expected: Evaluation) -> Failure | None:
        spare = self._free.get()
        try:
            return _on_trial(spare, kernel, expected)
        finally:
            self._free.put(spare)

    def failure_of(self, kernel: Kernel, expected: Evaluation) -> Failure | None:
        started = self._started.pop(kernel, None)
        if started and not started.exception():  # A spare may not have come back from a crash.
            return started.result()
        return _on_trial(self._device, kernel, expected)


def _shrink_on(trials: _Trials, kernel: Kernel, kind: str) -> Shrunk:
    time_outs = 0
    is_hang = kind == _KINDS[kernelgate.DeviceTimeout]
    most = MOST_TIME_OUTS_FOR_A_HANG if is_hang else MOST_TIME_OUTS

    def fails_alike(candidate: Kernel, expected: Evaluation) -> bool:
        nonlocal time_outs
        if time_outs >= most:
            raise Capped(f"{most} time-outs")
        failure = trials.failure_of(candidate, expected)
        time_outs += bool(failure and failure.is_time_out)
        return bool(failure and failure.kind == kind)

    return shrink(kernel, fails_alike, lookahead=trials.lookahead)


def _on_trial(
    device: Device, kernel: Kernel, expected: Evaluation, patience: int = 1
) -> Failure | None:
    # Or a busy machine would pass for a hang, and shrink to another kernel.
    crowding = max(1, os.getloadavg()[0] / (os.cpu_count() or 1))
    seconds = patience * crowding * max(device.timeout * CANDIDATE_SHARE, CANDIDATE_SECONDS)
    with device.trial(launch_timeout=seconds) as trial:
        return _attempt(trial, kernel, expected, launch=not device.compile_only)


def _attempt(
    device: Device, kernel: Kernel, expected: Evaluation, launch: bool = True
) -> Failure | None:
    differences = []
    try:
        program = device.build(source_of(kernel))
        if not launch:
            return None
        buffers = {m.name: device.array(v, _dtype(m.type)) for m, v in kernel.buffers.items()}
        size = kernel.group_size
        program[KERNEL_NAME](*buffers.values(), global_size=kernel.groups * size, local_size=size)
        for name, values in expected.outputs.items():
            got = buffers[name].get()
            differences = [f"expected {name} = {values}", f"got      {name} = {got.tolist()}"]
            kernelgate.assert_close(got, np.array(values, got.dtype), what=name)
    except kernelgate.Mismatch as error:
        # With no size: how far one hash is from another says nothing.
        sizeless = kernelgate.Mismatch(str(error), wrong_elements=error.wrong_elements)
        return Failure(sizeless, "\n".join(differences))
    except tuple(_KINDS) as error:
        return Failure(error)
    return None


def _explained(failure: Failure, kernel: Kernel, story: str) -> Exception:
    """The same exception, since a lost device process is reported by the one that it raised."""
    inputs = (f"{m.name} = {list(m.contents) or 'zeros'}" for m in kernel.buffers)
    launch = f"global size {kernel.groups * kernel.group_size}, local size {kernel.group_size}"
    parts = [
        signature(failure.kind, kernel),
        story,
        textwrap.indent(source_of(kernel).rstrip(), "  "),
        f"launch: {launch}; {'; '.join(inputs)}",
        failure.difference,
        str(failure.error),
    ]
    failure.error.args = ("\n".join(filter(None, parts)),)
    return failure.error


def _lines(kernel: Kernel) -> int:
    return source_of(kernel).count("\n")


def _dtype(kind: Type) -> str:
    return f"{'i' if kind.signed else 'u'}{kind.bits // 8}"
