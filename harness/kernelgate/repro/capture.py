"""Tracing a case with its comparisons, and choosing the steps that show its fault."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.lib.array_utils import byte_bounds

from kernelgate.device.trace import Call, Read, Step, Trace, recording
from kernelgate.errors import ConfigError, DeviceCrash, DeviceLost, DeviceTimeout, Mismatch
from kernelgate.numerics import compare
from kernelgate.numerics.formats import Values
from kernelgate.numerics.judge import Rule


@dataclass(frozen=True)
class Origin:
    """How a compared array comes from one that was read from the device."""

    read: Read
    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    #: A view's offset and strides, in bytes. None for a converted copy of the whole.
    view: tuple[int, tuple[int, ...]] | None


@dataclass(eq=False)
class Comparison(Step):
    #: None if the test computed what it compared.
    origin: Origin | None
    expected: Values
    rule: dict[str, Any]
    failure: Mismatch | None


@contextmanager
def capturing() -> Iterator[Trace]:
    """Record the device's steps, and each `assert_close` among them."""

    def observe(
        actual: Values, expected: Values, rule: Rule, ordered: bool, failure: Mismatch | None
    ) -> None:
        reads = [s for s in trace.steps if isinstance(s, Read) and s.values is not None]
        given = {k: np.array(v) for k in ("ulp", "bound") if (v := getattr(rule, k)) is not None}
        flags = {"ordered": ordered, "signed_zero": rule.signed_zero, "flush": rule.flush}
        unusual = {name: bool(on) for name, on in flags.items() if bool(on) == (name == "flush")}
        # A reference that came from the device would be frozen with its fault in it.
        frozen = any(np.may_share_memory(expected, read.returned) for read in reads)
        origin = None if frozen else _origin(actual, reads)
        trace.steps.append(Comparison(origin, expected.copy(), given | unusual, failure))

    with recording() as trace:
        compare.observers.append(observe)
        try:
            yield trace
        finally:
            compare.observers.remove(observe)


def steps_to_replay(trace: Trace, message: str) -> list[Step]:
    """The steps up to the failure in `message`, without the failures that the test caught."""
    steps: list[Step] = []
    for step in trace.steps:
        if isinstance(step, Call):
            raise ConfigError(
                f"this case runs {step.name} through device.call, which cannot be replayed: it is"
                " Python code on the runtime's own handles. Only builds, copies and launches can"
                " be; send the vendor that function, or write the case without it"
            )
        if isinstance(step.error, DeviceCrash | DeviceTimeout | DeviceLost):
            return [*steps, step]
        steps.append(step)
    told = [s for s in steps if (e := failure_of(s)) and str(e).strip().split("\n")[0] in message]
    if not told:
        return [step for step in steps if not failure_of(step)]
    return [*(s for s in steps[: steps.index(told[-1])] if not failure_of(s)), told[-1]]


def failure_of(step: Step) -> Exception | None:
    return step.error or (step.failure if isinstance(step, Comparison) else None)


def _origin(actual: Values, reads: Sequence[Read]) -> Origin | None:
    for read in reads:
        assert read.values is not None
        low, high = byte_bounds(read.returned)
        if actual.size and low <= actual.ctypes.data < high:
            view = actual.ctypes.data - low, actual.strides
            as_read = np.ndarray(actual.shape, actual.dtype, read.values, *view)
            untouched = as_read.tobytes() == actual.tobytes()
            return Origin(read, actual.shape, actual.dtype, view) if untouched else None
    # A copy is known only by its values, and all zeros, say, could have come from anywhere.
    if actual.dtype.names or np.unique(actual).size < 2:
        return None
    alike = [read for read in reads if _is_copy(actual, read)]
    return Origin(alike[0], actual.shape, actual.dtype, None) if len(alike) == 1 else None


def _is_copy(actual: Values, read: Read) -> bool:
    values = read.values
    if values is None or values.size != actual.size or not np.can_cast(values.dtype, actual.dtype):
        return False
    with np.errstate(all="ignore"):
        return values.astype(actual.dtype).tobytes() == actual.tobytes()
