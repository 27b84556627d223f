"""Half to and from every integer width, float and double. Each result is exact."""

from pathlib import Path

import numpy as np
import pytest

from kernelgate import Device, Program, assert_close
from kernelgate.testing import (
    CHAR,
    DOUBLE,
    FLOAT,
    INT,
    LONG,
    SHORT,
    UCHAR,
    UINT,
    ULONG,
    USHORT,
    Scalar,
    Values,
    cases,
    grid,
)
from kernelgate.testing.casting import cast_inputs, cast_is_defined
from kernelgate.testing.relaxed import admitted

from .subnormals import may_flush

pytestmark = [pytest.mark.feature("conversions"), pytest.mark.gate("fp16")]

SOURCE = Path(__file__).with_name("conversions.cl")
# One program has them all, so `quick` leaves none out.
INTEGERS = (CHAR, UCHAR, SHORT, USHORT, INT, UINT, LONG, ULONG)
TYPES = (*INTEGERS, FLOAT, DOUBLE)


def make_halves(rng: np.random.Generator, level: str) -> Values:
    edges = cast_inputs(rng, np.float16)
    if level == "quick":
        return edges
    every = np.arange(2**16, dtype=np.uint16).view(np.float16)
    return np.concatenate([edges, every[~np.isnan(every)]])


def saturate(x: Values, scalar: Scalar) -> Values:
    """To the nearest integer of the type, with ties to even; NaN gives 0."""
    limits = np.iinfo(scalar.dtype)
    whole = np.rint(np.where(np.isnan(x), 0, x)).tolist()
    return np.array([int(min(max(n, limits.min), limits.max)) for n in whole], scalar.dtype)


def check(device: Device, program: Program, kernel: str, x: Values, expected: Values) -> None:
    __tracebackhide__ = True
    kept = np.flatnonzero(~may_flush(device, x) & admitted(device, x) & admitted(device, expected))
    pairs = (kept.size + 1) // 2
    kept = np.resize(kept, 2 * pairs)
    out = device.empty((2, kept.size), expected.dtype)
    program[kernel](device.array(x[kept]), out, pairs, **grid(device, pairs))
    for form, row in zip(("scalar", "vector"), out.get(), strict=True):
        assert_close(row, expected[kept], what=f"{kernel}, {form}")


@cases(scalar=TYPES)
def test_cast_to_half_rounds_to_nearest_even(
    device: Device, rng: np.random.Generator, scalar: Scalar
) -> None:
    x = cast_inputs(rng, scalar.dtype)
    with np.errstate(all="ignore"):
        expected = x.astype(np.float16)
    check(device, device.build(SOURCE), f"from_{scalar}", x, expected)


@cases(scalar=TYPES)
def test_cast_from_half_truncates_or_is_exact(
    device: Device, rng: np.random.Generator, level: str, scalar: Scalar
) -> None:
    x = make_halves(rng, level)
    x = x[cast_is_defined(x, scalar.dtype)]
    check(device, device.build(SOURCE), f"to_{scalar}", x, x.astype(scalar.dtype))


@cases(scalar=INTEGERS)
def test_saturating_conversion_rounds_and_clamps(
    device: Device, rng: np.random.Generator, level: str, scalar: Scalar
) -> None:
    x = make_halves(rng, level)
    check(device, device.build(SOURCE), f"saturate_{scalar}", x, saturate(x, scalar))
