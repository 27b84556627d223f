"""Sum, product, minimum, maximum, mean, argmax and argmin along any axis."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import partial
from pathlib import Path

import numpy as np
import pytest

from kernelgate import Device, Program
from kernelgate.numerics.bounds import product_bound, sum_bound
from kernelgate.testing import (
    FLOATS,
    GROUP,
    Expected,
    Grid,
    Operation,
    Scalar,
    Shape,
    Values,
    accumulator,
    division_ulp,
    full,
    grid,
    group_size,
    operation_cases,
    random_values,
)
from kernelgate.testing.relaxed import strict_beyond_float

from .lines import (
    KEYS,
    NUMBERS,
    TERMS,
    Pattern,
    Type,
    along_axis,
    limits,
    sprinkled,
    sums_are_exact,
)

pytestmark = pytest.mark.feature("tensor_kernels")

SOURCE = Path(__file__).with_name("reduce.cl")
VALUES_PER_ITEM = 4
MOST_SHARES = 16


class Kind(IntEnum):
    """The enum of reduce.cl."""

    SUM = 0
    PRODUCT = 1
    MINIMUM = 2
    MAXIMUM = 3
    MEAN = 4


@dataclass(frozen=True)
class Plan:
    """How the first launch covers x[outer][n][inner]."""

    outer: int
    n: int
    inner: int
    columns: int
    shares: int
    sizes: Grid
    result_shape: tuple[int, ...]


def make_plan(device: Device, shape: tuple[int, ...], axis: int) -> Plan:
    before, n, after = shape[:axis], shape[axis], shape[axis + 1 :]
    outer, inner, group = math.prod(before), math.prod(after), group_size(device)
    columns = group_size(device, min(max(inner, 1), 16))
    shares = min(max(math.ceil(n * columns / (group * VALUES_PER_ITEM)), 1), MOST_SHARES)
    sizes = grid(device, shares * group, math.ceil(inner / columns), outer)
    return Plan(outer, n, inner, columns, shares, sizes, before + after)


def reduce(kind: Kind, device: Device, program: Program, x: Values, axis: int) -> Values:
    plan, working = make_plan(device, x.shape, axis), accumulator(x.dtype)
    lowest, highest = limits(working)
    kernel, identity = {
        Kind.SUM: (program.sum_shares, 0),
        Kind.PRODUCT: (program.product_shares, 1),
        Kind.MINIMUM: (program.minimum_shares, highest),
        Kind.MAXIMUM: (program.maximum_shares, lowest),
        Kind.MEAN: (program.sum_shares, 0),
    }[kind]
    partials = device.empty((plan.outer, plan.shares, plan.inner), working)
    out = device.empty((plan.outer, plan.inner), x.dtype)
    layout = plan.n, plan.inner, plan.columns
    kernel(device.array(x), partials, working.type(identity), *layout, **plan.sizes)
    sizes = grid(device, plan.inner, plan.outer)
    program.join_shares(partials, out, kind.value, plan.shares, plan.n, plan.inner, **sizes)
    return out.get().reshape(plan.result_shape)


def locate(device: Device, program: Program, x: Values, axis: int, *, largest: bool) -> Values:
    plan = make_plan(device, x.shape, axis)
    partials = device.empty((plan.outer, plan.shares, plan.inner), accumulator(x.dtype))
    places = device.empty(partials.shape, np.int32)
    out = device.empty((plan.outer, plan.inner), np.int32)
    layout = plan.n, plan.inner, plan.columns
    program.locate_in_shares(device.array(x), partials, places, int(largest), *layout, **plan.sizes)
    sizes = grid(device, plan.inner, plan.outer)
    program.join_places(partials, places, out, int(largest), plan.shares, plan.inner, **sizes)
    return out.get().reshape(plan.result_shape)


def factors(rng: np.random.Generator, dtype: Type, n: int) -> Values:
    """Odd integers, whose product never wraps to 0, or floats of which none leaves half's range."""
    if dtype.kind != "f":
        return np.asarray(random_values(rng, dtype, n) | 1)
    exponents = rng.uniform(-1, 1, n) * min(2, 6 / max(n, 1))
    return np.asarray(rng.choice([-1, 1], n) * 2**exponents, dtype)


FACTORS = (
    factors,
    factors,
    sprinkled(0.0, over=factors),
    sprinkled(math.inf, over=factors),
    sprinkled(0.0, math.inf, over=factors),
)


@np.errstate(invalid="ignore")
def expected_sum(x: Values, axis: int) -> Expected:
    if x.dtype.kind != "f":
        return Expected(np.asarray(x.sum(axis, x.dtype)))
    total, exact = x.sum(axis, np.float64), sums_are_exact(x, axis)
    bound = sum_bound(x, axis, accumulator=accumulator(x.dtype), result=x.dtype)
    return Expected(np.where(exact, total.astype(x.dtype), total), bound=np.where(exact, 0, bound))


@np.errstate(invalid="ignore")
def expected_mean(x: Values, axis: int) -> Expected:
    """The sum's error over n, then the division's, then half an ULP if the result is narrower."""
    n, working = x.shape[axis], accumulator(x.dtype)
    mean = np.asarray(x.sum(axis, np.float64) / n)
    bound = np.where(sums_are_exact(x, axis), 0, sum_bound(x, axis, accumulator=working))
    bound = bound / max(n, 1)
    size = np.where(np.isfinite(mean), abs(mean), 0)
    # The reference's division rounds too. If the device's is correctly rounded, that is half an
    # ULP each.
    ulps = max(division_ulp(working), 0.5) + 0.5 * np.finfo(np.float64).eps / np.finfo(working).eps
    bound = bound + ulps * np.spacing((size + bound).astype(working)).astype(np.float64)
    if working != x.dtype:
        bound = bound + np.spacing((size + bound).astype(x.dtype)).astype(np.float64) / 2
    return Expected(mean, bound=bound, signed_zero=False)


@np.errstate(invalid="ignore")
def expected_product(x: Values, axis: int) -> Expected:
    if x.dtype.kind != "f":
        return Expected(np.asarray(x.prod(axis, x.dtype)))
    bound = product_bound(x, axis, accumulator=accumulator(x.dtype), result=x.dtype)
    return Expected(np.asarray(x.prod(axis, np.float64)), bound=bound)


def expected_extreme(choose: Callable[..., Values], x: Values, axis: int) -> Expected:
    # fmin and fmax may give either of two zeros.
    return Expected(np.asarray(choose(x, axis)), signed_zero=False)


def expected_place(choose: Callable[..., Values], x: Values, axis: int) -> Values:
    return np.asarray(choose(x, axis), np.int32)


#: Each axis of three, in one share and in several. Eight lines take every pattern.
SHAPES = (
    Shape.of(8, 1009, axis=1),
    Shape.of(2, GROUP + 1, 7, axis=1),
    Shape.of(GROUP - 1, 3, 7, axis=0),
    *full(
        Shape.of(1, axis=0),
        Shape.of(65537, axis=0),
        *(Shape.of(2, 4, n, axis=2) for n in (1, 7, GROUP - 1, GROUP, GROUP + 1, 4099)),
        Shape.of(257, GROUP + 1, axis=0),
        *(Shape.of(3, 5, 7, 2, axis=axis) for axis in range(4)),
    ),
)

#: Only a sum, a product and a mean have a value when the axis is empty.
EMPTY_AXIS = Shape.of(3, 0, axis=1)
#: Once for each pair of kernels: the smallest shape, and more results in a row than a group joins.
EXTREMES = Shape.of(1, 1, axis=0), Shape.of(2, 17, GROUP + 1, axis=1)


def reduction(
    name: str,
    patterns: Sequence[Pattern],
    launch: Callable[..., Values],
    reference: Callable[..., Expected | Values],
    *more_shapes: Shape,
    types: Sequence[Scalar] = NUMBERS,
) -> Operation:
    shapes = (*SHAPES, *more_shapes)
    return Operation(name, SOURCE, along_axis(patterns), launch, reference, types, shapes)


OPERATIONS = [
    reduction("sum", TERMS, partial(reduce, Kind.SUM), expected_sum, EMPTY_AXIS, *EXTREMES),
    reduction("product", FACTORS, partial(reduce, Kind.PRODUCT), expected_product, EMPTY_AXIS),
    reduction(
        "mean",
        TERMS,
        partial(reduce, Kind.MEAN),
        expected_mean,
        EMPTY_AXIS,
        types=strict_beyond_float(FLOATS),
    ),
    reduction("min", KEYS, partial(reduce, Kind.MINIMUM), partial(expected_extreme, np.min)),
    reduction("max", KEYS, partial(reduce, Kind.MAXIMUM), partial(expected_extreme, np.max)),
    reduction("argmin", KEYS, partial(locate, largest=False), partial(expected_place, np.argmin)),
    reduction(
        "argmax", KEYS, partial(locate, largest=True), partial(expected_place, np.argmax), *EXTREMES
    ),
]


@operation_cases(OPERATIONS)
def test_matches_reference(
    device: Device, rng: np.random.Generator, operation: Operation, scalar: Scalar, shape: Shape
) -> None:
    operation.check(device, rng, scalar, shape)
