"""Arithmetic in half, and mixed with float. All of it is behind the fp16 gate."""

from pathlib import Path
from typing import Any

import numpy as np

from kernelgate import Array, Device, Program
from kernelgate.numerics.bounds import sum_bound
from kernelgate.testing import (
    GROUP,
    HALF,
    MATRICES,
    SIZES,
    Expected,
    Operation,
    Scalar,
    Shape,
    Values,
    full,
    grid,
    group_size,
    operation_cases,
    random_values,
)

SOURCE = Path(__file__).with_name("arithmetic.cl")
# A group of `partial_sums` covers 2 * GROUP columns, so the last shape takes three passes.
ROWS = (
    Shape.of(3, 0),
    *MATRICES,
    Shape.of(3, 2 * GROUP - 1),
    Shape.of(3, 2 * GROUP + 1),
    *full(Shape.of(2, 4 * GROUP**2 + 1)),
)
LONG_ROWS = (Shape.of(GROUP + 1), Shape.of(1009))


def make_rows(rng: np.random.Generator, dtype: np.dtype[Any], *shape: int) -> tuple[Values]:
    return (random_values(rng, dtype, *shape),)


def make_leaning_rows(rng: np.random.Generator, dtype: np.dtype[Any], *shape: int) -> tuple[Values]:
    """Most terms are positive. A long sum that cancels would be smaller than its bound in half."""
    sizes = abs(random_values(rng, dtype, *shape))
    return (np.where(rng.random(shape) < 1 / 4, -sizes, sizes),)


def make_signs(rng: np.random.Generator, dtype: np.dtype[Any], *shape: int) -> tuple[Values]:
    """1 and -1. Half holds each whole number up to 2,048, so no sum on the way rounds."""
    return (rng.choice([-1, 1], shape).astype(dtype),)


def launch_row_sum(device: Device, program: Program, x: Values) -> Values:
    rows, columns = x.shape
    group, partial = group_size(device), device.array(x)
    while True:
        groups = max(1, -(-columns // (2 * group)))
        sums = device.empty((rows, groups), x.dtype)
        program.partial_sums(partial, sums, columns, **grid(device, groups * group, rows))
        if groups == 1:
            return sums.get()[:, 0]
        partial, columns = sums, groups


def row_sum(x: Values) -> Expected:
    # Adding the zeros that pad a group is exact, so the passes make one tree of this depth.
    depth = max(x.shape[1] - 1, 0).bit_length()
    return Expected(x.sum(1, np.float64), bound=sum_bound(x, 1, depth=depth))


def exact_row_sum(x: Values) -> Expected:
    return Expected(x.sum(1, np.float64), ulp=0)


def launch_row_sum_in_float(device: Device, program: Program, x: Values) -> Array:
    rows, columns = x.shape
    sums = device.empty(rows, x.dtype)
    program.row_sum_in_float(device.array(x), sums, columns, **grid(device, 1, rows))
    return sums


def row_sum_in_float(x: Values) -> Expected:
    """Only the store rounds. The general bound of a float sum would pass a half accumulator.

    Halves of 1/4 or more are multiples of 2**-12, and float holds all such up to 2**12.
    """
    extremes = [np.maximum(terms, 0).sum(1, np.float64) for terms in (x, -x)]
    assert np.max(extremes, initial=0) <= 2**12, "the row is too long for an exact sum"
    return Expected(x.sum(1, np.float64), ulp=0)


def make_special_rows(rng: np.random.Generator, dtype: np.dtype[Any], n: int) -> tuple[Values]:
    """1 and -1, with values that decide a row's sum in whatever order it is taken."""
    extras = [(np.inf, 1), (-np.inf, 1), (np.inf, -np.inf), (np.nan, 1), (60000, 60000), (1, 1)]
    (x,) = make_signs(rng, dtype, len(extras), n)
    x[:, :2] = extras
    return (rng.permuted(x, axis=1),)


def make_large_rows(rng: np.random.Generator, dtype: np.dtype[Any], n: int) -> tuple[Values]:
    """Also rows whose partial sums overflow half, but not their totals. Float holds each sum."""
    (x,) = make_special_rows(rng, dtype, n)
    (large,) = make_signs(rng, dtype, 4, n)
    large[:, :32] = np.resize([60000, -60000], 32)
    return (np.concatenate([x, rng.permuted(large, axis=1)]),)


def special_row_sum(x: Values) -> Expected:
    with np.errstate(invalid="ignore"):
        return exact_row_sum(x)


def make_addends(rng: np.random.Generator, dtype: np.dtype[Any], n: int) -> tuple[Values, Values]:
    """Ordinary values, and special ones that must leave the other lane of their pair alone."""
    a, b = random_values(rng, dtype, 2, n)
    special = [(np.inf, 1), (np.inf, -np.inf), (np.nan, 1), (65504, 16), (65504, 8), (-0.0, -0.0)]
    for i, pair in zip(range(2, n, 5), special, strict=False):
        a[i], b[i] = pair
    return a, b


def launch_add(device: Device, program: Program, a: Values, b: Values) -> Array:
    out = device.empty(a.shape, a.dtype)
    pairs = (a.size + 1) // 2
    program.add_half2(device.array(a), device.array(b), out, a.size, **grid(device, pairs))
    return out


def add(a: Values, b: Values) -> Expected:
    """Addition is correctly rounded, and float64 holds the sum of two halves exactly."""
    with np.errstate(invalid="ignore"):
        return Expected(a.astype(np.float64) + b, ulp=0)


def make_factors(rng: np.random.Generator, dtype: np.dtype[Any], n: int) -> tuple[Values, ...]:
    return *random_values(rng, dtype, 2, n), random_values(rng, np.float32, n)


def launch_multiply_add(device: Device, program: Program, a: Values, b: Values, c: Values) -> Array:
    out = device.empty(c.shape, c.dtype)
    program.mixed_multiply_add(*map(device.array, (a, b, c)), out, c.size, **grid(device, c.size))
    return out


def multiply_add(a: Values, b: Values, c: Values) -> Expected:
    """A product of halves has 22 bits and is exact in float: one rounding, fused or not."""
    return Expected(a.astype(np.float64) * b + c, ulp=0)


OPERATIONS = [
    Operation("row_sum", SOURCE, make_leaning_rows, launch_row_sum, row_sum, [HALF], ROWS),
    # In a long row the bound of half is wider than one term. This row sees a single lost term.
    Operation("exact_row_sum", SOURCE, make_signs, launch_row_sum, exact_row_sum, [HALF], ROWS),
    Operation(
        "row_sum_in_float",
        SOURCE,
        make_rows,
        launch_row_sum_in_float,
        row_sum_in_float,
        [HALF],
        (Shape.of(3, 0), *MATRICES),
    ),
    Operation(
        "special_row_sum",
        SOURCE,
        make_special_rows,
        launch_row_sum,
        special_row_sum,
        [HALF],
        LONG_ROWS,
    ),
    Operation(
        "special_row_sum_in_float",
        SOURCE,
        make_large_rows,
        launch_row_sum_in_float,
        special_row_sum,
        [HALF],
        LONG_ROWS,
    ),
    Operation("add_half2", SOURCE, make_addends, launch_add, add, [HALF], SIZES),
    Operation(
        "mixed_multiply_add", SOURCE, make_factors, launch_multiply_add, multiply_add, [HALF], SIZES
    ),
]


@operation_cases(OPERATIONS)
def test_matches_reference(
    device: Device, rng: np.random.Generator, operation: Operation, scalar: Scalar, shape: Shape
) -> None:
    operation.check(device, rng, scalar, shape)
