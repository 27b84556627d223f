"""An output against the numbers and the tolerance in a header."""

from typing import Any, NamedTuple

import numpy as np
import numpy.typing as npt

from kernelgate.device.poison import holds_poison
from kernelgate.piglit.model import Data, Tolerance

_SHOWN = 5


class Difference(NamedTuple):
    text: str
    wrong_elements: int


def difference(memory: npt.NDArray[Any], data: Data, tolerance: Tolerance) -> Difference | None:
    """What is wrong with the output, or nothing."""
    got = memory.reshape(-1).view(data.dtype).reshape(data.shape)[:, : data.width].ravel()
    expected = data.laid_out()[:, : data.width].ravel()
    if got.tobytes() == expected.tobytes():
        return None
    within = _reals_within if data.dtype.kind == "f" else _integers_within
    wrong = np.flatnonzero(~within(got, expected, tolerance))
    if not wrong.size:
        return None
    unit = " ulp" if tolerance.in_ulp else ""
    lines = [f"{wrong.size} of {got.size} numbers are off by more than {tolerance.amount}{unit}"]
    unwritten = holds_poison(got)
    for at in wrong[:_SHOWN]:
        note = " (never written?)" if unwritten[at] else ""
        lines.append(f"  [{at}] is {got[at]!s}{note}, expected {expected[at]!s}")
    if not np.isfinite(expected[wrong]).all():
        lines.append("piglit's own tester lets any number pass for inf or nan: check the header")
    return Difference("\n".join(lines), wrong.size)


def _integers_within(
    got: npt.NDArray[Any], expected: npt.NDArray[Any], tolerance: Tolerance
) -> npt.NDArray[np.bool_]:
    # The larger less the smaller is exact in unsigned arithmetic, for signed types too.
    high, low = np.maximum(got, expected), np.minimum(got, expected)
    distance = high.astype(np.uint64) - low.astype(np.uint64)
    # In a narrower type, poison is too likely as a result.
    unwritten = holds_poison(got) & (got != expected) & (got.itemsize >= 4)
    return np.asarray((distance <= np.uint64(tolerance.amount)) & ~unwritten)


def _reals_within(
    got: npt.NDArray[Any], expected: npt.NDArray[Any], tolerance: Tolerance
) -> npt.NDArray[np.bool_]:
    info = np.finfo(expected.dtype)
    if tolerance.in_ulp and tolerance.amount >= 2 ** (info.nmant + 1):  # piglit's "any value".
        return ~holds_poison(got)
    with np.errstate(all="ignore"):
        # The largest number has no next one, so it takes the step below it.
        step = np.spacing(np.minimum(np.abs(expected), np.nextafter(info.max, info.tiny)))
        allowed = tolerance.amount * (step.astype(np.float64) if tolerance.in_ulp else 1.0)
        near = np.abs(got.astype(np.float64) - expected) <= allowed
    both_nan = np.isnan(got) & np.isnan(expected) & ~holds_poison(got)
    return np.asarray((got == expected) | both_nan | (near & np.isfinite(expected)))
