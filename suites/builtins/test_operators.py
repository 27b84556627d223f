"""Integer, comparison and logical operators, and shifts. Float arithmetic is in test_math.py."""

import operator
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pytest

from kernelgate import Device
from kernelgate.testing import FLOAT, INT, UCHAR, Scalar, Values

from .gentype import FLOATS, INTEGERS, Family
from .gentype_lanes import Form, Lanewise, Reach, calls_of

pytestmark = pytest.mark.feature("expressions")

MIXED = "vv vs sv"


def arithmetic(
    name: str, overloads: str, exact: Callable[..., Values], reach: Reach = "sum"
) -> Lanewise:
    def defined(t: Form, *arguments: Values) -> Values:
        result = exact(*arguments)
        if t.width == 1 and t.bits < 32:  # Promoted to int, which two ushorts can overflow.
            return np.asarray(t.no_overflow(result) & (result < 1 << 31))
        return t.no_overflow(result)

    return Lanewise(name, overloads, lambda t, *x: t.wrap(exact(*x)), defined=defined, reach=reach)


def bitwise(name: str, overloads: str, exact: Callable[..., Values]) -> Lanewise:
    return Lanewise(name, overloads, lambda t, *x: t.wrap(exact(*x)), reach="none")


def relation(name: str, overloads: str, holds: Callable[..., Values]) -> Lanewise:
    return Lanewise(
        name, overloads, lambda t, *x: t.truth(holds(*x)), INTEGERS + FLOATS, reach="none"
    )


def quotient(x: Values, y: Values) -> Values:
    """Rounded toward zero."""
    size = abs(x) // abs(y)
    return np.where((x < 0) == (y < 0), size, -size)


def can_divide(t: Form, x: Values, y: Values) -> Values:
    return np.asarray((y != 0) & ((y != -1) | t.no_overflow(-x)))


def masked(t: Form, count: Values) -> Values:
    """A count is taken modulo the bits of a lane, but a narrow scalar is first promoted to int."""
    return count % (max(t.bits, 32) if t.width == 1 else t.bits)


def shift_right(t: Form, x: Values, count: Values) -> Values:
    return t.wrap(x >> masked(t, count))


def can_store_left_shift(t: Form, x: Values, count: Values) -> Values:
    """The shift itself is always defined, but not the narrowing of its int to a char or short."""
    if t.width > 1 or t.bits >= 32:
        return np.ones(x.shape, bool)
    return t.no_overflow(t.exact(x, "product") << masked(t, count))


FUNCTIONS = [
    arithmetic("add", MIXED, operator.add),
    arithmetic("subtract", MIXED, operator.sub),
    arithmetic("multiply", MIXED, operator.mul, "product"),
    arithmetic("negate", "v", operator.neg),
    arithmetic("increment", "v", lambda x: x + 1),
    arithmetic("decrement", "v", lambda x: x - 1),
    Lanewise(
        "divide", MIXED, lambda t, x, y: t.wrap(quotient(x, y)), defined=can_divide, reach="sum"
    ),
    Lanewise(
        "remainder",
        MIXED,
        lambda t, x, y: t.wrap(x - y * quotient(x, y)),
        defined=can_divide,
        reach="sum",
    ),
    bitwise("and", MIXED, operator.and_),
    bitwise("or", MIXED, operator.or_),
    bitwise("xor", MIXED, operator.xor),
    bitwise("complement", "v", operator.invert),
    Lanewise(
        "shift_left",
        "vv vs",
        lambda t, x, count: t.wrap(x << masked(t, count)),
        defined=can_store_left_shift,
        reach="none",
    ),
    Lanewise("shift_right", "vv vs", shift_right, reach="none"),
    Lanewise("shift_right_assign", "vv", shift_right, reach="none"),
    Lanewise(
        "conditional",
        "vvv",
        lambda t, no, yes, c: t.wrap(np.where(t.chosen(c), yes, no)),
        reach="none",
    ),
    relation("equal", MIXED, operator.eq),
    relation("not_equal", MIXED, operator.ne),
    relation("less", MIXED, operator.lt),
    relation("less_equal", MIXED, operator.le),
    relation("greater", MIXED, operator.gt),
    relation("greater_equal", MIXED, operator.ge),
    relation("logical_and", MIXED, lambda x, y: (x != 0) & (y != 0)),
    relation("logical_or", MIXED, lambda x, y: (x != 0) | (y != 0)),
    relation("logical_not", "v", lambda x: x == 0),
]
FAMILY = Family(
    Path(__file__).with_name("operators.cl"),
    calls_of(FUNCTIONS),
    quick={UCHAR: (1, 8), INT: (1, 3), FLOAT: (1, 4)},
)


@FAMILY.cases(FUNCTIONS)
def test_is_exact(
    device: Device, rng: np.random.Generator, level: str, function: Lanewise, scalar: Scalar
) -> None:
    function.check(FAMILY, device, rng, scalar, level)
