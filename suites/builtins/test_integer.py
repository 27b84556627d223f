"""The integer built-ins of OpenCL C 1.2, against arithmetic that cannot overflow."""

from pathlib import Path
from typing import Any

import numpy as np

from kernelgate import Device
from kernelgate.testing import CHAR, INT, LONG, SHORT, UCHAR, UINT, ULONG, USHORT, Scalar, Values

from .gentype import Family
from .gentype_inputs import operands
from .gentype_lanes import Form, Lanewise, calls_of


def distance(t: Form, x: Values, y: Values | int = 0) -> Values:
    return t.wrap(abs(x - y), f"u{t.dtype.itemsize}")


def leading_zeros(t: Form, x: Values) -> Values:
    return t.wrap(t.bits - np.frompyfunc(int.bit_length, 1, 1)(x % (1 << t.bits)))


def ones(t: Form, x: Values) -> Values:
    return t.wrap(np.frompyfunc(int.bit_count, 1, 1)(x % (1 << t.bits)))


def rotate(t: Form, x: Values, count: Values) -> Values:
    shifted = x % (1 << t.bits) << count % t.bits
    return t.wrap(shifted | shifted >> t.bits)


def upsample(t: Form, high: Values, low: Values) -> Values:
    return t.wrap(high << t.bits | low % (1 << t.bits), f"{t.dtype.kind}{2 * t.dtype.itemsize}")


def factors_of_24_bits(*arguments: Any) -> list[Values]:
    """Beyond 24 bits the product is left to the implementation."""
    x, y, *addend = operands(*arguments)
    return [np.where(v << 8 >> 8 == v, v, v >> 8) for v in (x, y)] + addend


FUNCTIONS = [
    Lanewise("abs", "v", distance),
    Lanewise("abs_diff", "vv", distance),
    Lanewise("add_sat", "vv", lambda t, x, y: t.saturate(x + y)),
    Lanewise("sub_sat", "vv", lambda t, x, y: t.saturate(x - y)),
    Lanewise("hadd", "vv", lambda t, x, y: t.wrap(x + y >> 1)),
    Lanewise("rhadd", "vv", lambda t, x, y: t.wrap(x + y + 1 >> 1)),
    Lanewise("clz", "v", leading_zeros),
    Lanewise("popcount", "v", ones),
    Lanewise("rotate", "vv", rotate),
    Lanewise("mul_hi", "vv", lambda t, x, y: t.wrap(x * y >> t.bits)),
    Lanewise(
        "mad_hi",
        "vvv",
        lambda t, x, y, z: t.wrap((x * y >> t.bits) + z),
        defined=lambda t, x, y, z: t.no_overflow((x * y >> t.bits) + z),
    ),
    Lanewise("mad_sat", "vvv", lambda t, x, y, z: t.saturate(x * y + z)),
    Lanewise("min", "vv vs", lambda t, x, y: t.wrap(np.minimum(x, y))),
    Lanewise("max", "vv vs", lambda t, x, y: t.wrap(np.maximum(x, y))),
    Lanewise(
        "clamp",
        "vvv vss",
        lambda t, x, low, high: t.wrap(np.minimum(np.maximum(x, low), high)),
        defined=lambda t, x, low, high: low <= high,
    ),
    Lanewise("upsample", "vv", upsample, (CHAR, UCHAR, SHORT, USHORT, INT, UINT)),
    Lanewise("mul24", "vv", lambda t, x, y: t.wrap(x * y), (INT, UINT), inputs=factors_of_24_bits),
    Lanewise(
        "mad24", "vvv", lambda t, x, y, z: t.wrap(x * y + z), (INT, UINT), inputs=factors_of_24_bits
    ),
]
FAMILY = Family(
    Path(__file__).with_name("integer.cl"),
    calls_of(FUNCTIONS),
    quick={
        CHAR: (1, 16),
        UCHAR: (1, 4),
        SHORT: (1, 8),
        USHORT: (1, 3),
        INT: (1, 2, 3, 4),
        UINT: (1, 8),
        LONG: (1, 2),
        ULONG: (1, 3),
    },
)


@FAMILY.cases(FUNCTIONS)
def test_is_exact(
    device: Device, rng: np.random.Generator, level: str, function: Lanewise, scalar: Scalar
) -> None:
    function.check(FAMILY, device, rng, scalar, level)
