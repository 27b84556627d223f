"""What a test may still send to a device, and expect back, under options that relax arithmetic."""

from collections.abc import Iterable
from dataclasses import replace
from typing import TypeVar

import numpy as np

from kernelgate.device.api import Device
from kernelgate.numerics.formats import Mask, Values
from kernelgate.testing.scalars import Scalar

T = TypeVar("T")


def promises(device: Device, fact: str) -> bool:
    """Whether a fact that only a build option takes away, such as `nonfinite`, still holds."""
    return bool(device.facts.get(fact, True))


def flushes_by_option(device: Device) -> bool:
    """A library that was written for subnormal numbers may then lose those of its own steps.

    No device lacks those of double by itself.
    """
    return not promises(device, "double_denormals")


def admitted(device: Device, x: Values) -> Mask:
    """Which values have a meaning: all, unless options rule out NaN and infinity, or -0."""
    if x.dtype.kind == "c":
        return admitted(device, x.real) & admitted(device, x.imag)
    meaningful = np.ones(x.shape, bool)
    if x.dtype.kind == "f" and not promises(device, "nonfinite"):
        meaningful &= np.isfinite(x)
    if x.dtype.kind == "f" and not promises(device, "signed_zeros"):
        meaningful &= (x != 0) | ~np.signbit(x)
    return meaningful


def tamed(device: Device, argument: T) -> T | Values:
    """An array of floats with a small whole number in place of each that is not `admitted`."""
    if not isinstance(argument, np.ndarray) or argument.dtype.kind != "f":
        return argument
    kept = admitted(device, argument)
    if kept.all():
        return argument
    stand_in = np.where(np.equal(argument, 0), 0, np.where(np.signbit(argument), -2, 2))
    return np.where(kept, argument, stand_in.astype(argument.dtype))


def without_undefined(device: Device, actual: Values, exact: T) -> tuple[Values, T | Values]:
    """Both with a zero wherever finite math leaves the result undefined."""
    if promises(device, "nonfinite") or actual.dtype.kind != "f":
        return actual, exact
    wanted = np.asarray(exact)
    with np.errstate(invalid="ignore"):
        defined = abs(wanted) <= np.finfo(actual.dtype).max
    if defined.all() or actual.shape != wanted.shape:
        return actual, exact
    return np.where(defined, actual, 0), np.where(defined, wanted, 0)


def strict_beyond_float(types: Iterable[Scalar]) -> tuple[Scalar, ...]:
    """For division and math functions, which unsafe math bounds for float alone."""
    return tuple(
        replace(each, gates=(*each.gates, "strict_math"))
        if each.dtype in (np.float16, np.float64)
        else each
        for each in types
    )
