"""The integer built-ins of OpenCL C 1.2, against arithmetic that cannot overflow."""

from pathlib import Path
from typing import Any

import numpy as np
import pytest

from kernelgate import Device
from kernelgate.testing import CHAR, INT, SHORT, UCHAR, UINT, USHORT, Scalar, Values

from .gentype import INTEGERS, WIDTHS, Family
from .gentype_inputs import bits_of, operands
from .gentype_lanes import Form, Lanewise, calls_of

pytestmark = pytest.mark.feature("integer_builtins")


def distance(t: Form, x: Values, y: Values | int = 0) -> Values:
    return t.wrap(abs(x - y), f"u{t.dtype.itemsize}")


def leading_zeros(t: Form, x: Values) -> Values:
    smeared = bits_of(x)
    for power in range(t.bits.bit_length() - 1):
        smeared = smeared | smeared >> (1 << power)
    return t.wrap(np.bitwise_count(~smeared))


def rotate(t: Form, x: Values, count: Values) -> Values:
    left = bits_of(count) % t.bits
    return t.wrap(bits_of(x) << left | bits_of(x) >> -left % t.bits)


def upsample(t: Form, high: Values, low: Values) -> Values:
    return t.wrap(high << t.bits | low % (1 << t.bits), f"{t.dtype.kind}{2 * t.dtype.itemsize}")


def factors_of_24_bits(*arguments: Any) -> list[Values]:
    """Beyond 24 bits the product is left to the implementation."""
    x, y, *addend = operands(*arguments)
    return [np.where(v << 8 >> 8 == v, v, v >> 8) for v in (x, y)] + addend


FUNCTIONS = [
    Lanewise("abs", "v", distance, reach="sum"),
    Lanewise("abs_diff", "vv", distance, reach="sum"),
    Lanewise("add_sat", "vv", lambda t, x, y: t.saturate(x + y), reach="sum"),
    Lanewise("sub_sat", "vv", lambda t, x, y: t.saturate(x - y), reach="sum"),
    Lanewise("hadd", "vv", lambda t, x, y: t.wrap(x + y >> 1), reach="sum"),
    Lanewise("rhadd", "vv", lambda t, x, y: t.wrap(x + y + 1 >> 1), reach="sum"),
    Lanewise("clz", "v", leading_zeros, reach="none"),
    Lanewise("popcount", "v", lambda t, x: t.wrap(np.bitwise_count(bits_of(x))), reach="none"),
    Lanewise("rotate", "vv", rotate, reach="none"),
    Lanewise("mul_hi", "vv", lambda t, x, y: t.wrap(x * y >> t.bits)),
    Lanewise(
        "mad_hi",
        "vvv",
        lambda t, x, y, z: t.wrap((x * y >> t.bits) + z),
        defined=lambda t, x, y, z: t.no_overflow((x * y >> t.bits) + z),
    ),
    Lanewise("mad_sat", "vvv", lambda t, x, y, z: t.saturate(x * y + z)),
    Lanewise("min", "vv vs", lambda t, x, y: t.wrap(np.minimum(x, y)), reach="none"),
    Lanewise("max", "vv vs", lambda t, x, y: t.wrap(np.maximum(x, y)), reach="none"),
    Lanewise(
        "clamp",
        "vvv vss",
        lambda t, x, low, high: t.wrap(np.minimum(np.maximum(x, low), high)),
        defined=lambda t, x, low, high: low <= high,
        reach="none",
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
    quick=dict.fromkeys(INTEGERS, WIDTHS),
)


@FAMILY.cases(FUNCTIONS)
def test_is_exact(
    device: Device, rng: np.random.Generator, level: str, function: Lanewise, scalar: Scalar
) -> None:
    function.check(FAMILY, device, rng, scalar, level)
