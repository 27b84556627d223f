"""Each sampled value against the host's from the same bits. No distribution test is this sharp."""

from functools import partial
from typing import Any

import numpy as np
import pytest

from kernelgate import Device
from kernelgate.testing import (
    FLOATS,
    GROUP,
    SIZES,
    Expected,
    Operation,
    Scalar,
    Shape,
    Values,
    accumulator,
    operation_cases,
    random_values,
)

from .philox import blocks
from .samplers import GATES, SOURCE, sample

pytestmark = pytest.mark.feature("tensor_kernels")

LIMIT = 2.0
# A normal value is sqrt(-2 log u) * cospi(2 v), with u and v exact. OpenCL's bounds, which are
# above CUDA's, are 3 ULP for log (halved by the root), 3 for sqrt, 4 for cospi or sinpi and 1/2
# for the product. A ULP is at most epsilon times the value. The 0.01 covers their products.
NORMAL_EPSILONS = 1.5 + 3 + 4 + 0.5 + 0.01


def make_key(rng: np.random.Generator, dtype: np.dtype[Any], n: int) -> tuple[Any, ...]:
    return dtype, n, random_values(rng, np.uint32, 2)


def make_decisive_key(rng: np.random.Generator, dtype: np.dtype[Any], n: int) -> tuple[Any, ...]:
    """A key for which no value is so near the limit that a right device might take or leave it."""
    while True:
        key = random_values(rng, np.uint32, 2)
        margin = 2 * LIMIT * relative_error(dtype)
        inner, outer = (first_within(dtype, n, key, LIMIT + step) for step in (-margin, margin))
        if np.array_equal(inner, outer):
            return dtype, n, key, LIMIT


def relative_error(dtype: np.dtype[Any]) -> float:
    """Of a normal value: the kernel's, and as much again in float64 for the reference."""
    return NORMAL_EPSILONS * (float(np.finfo(accumulator(dtype)).eps) + 2.0**-52)


def uniforms(dtype: np.dtype[Any], items: Values, key: Values, attempt: int = 0) -> Values:
    """Four for each work-item, in float64, on the grid of `dtype`."""
    high, low = (
        blocks(np.stack(np.broadcast_arrays(items, attempt, part, 0), 1), key).astype(np.uint64)
        for part in (0, 1)
    )
    bits = np.finfo(dtype).nmant
    return np.asarray((((high << 32 | low) >> 64 - bits) + 0.5) / 2**bits)


def sinpi(x: Values) -> Values:
    """The reduction is exact, so that the result is accurate near its zeros too."""
    whole = np.rint(x)
    return np.asarray(np.sin(np.pi * (x - whole)) * (1 - 2 * (whole % 2)))


def normals(dtype: np.dtype[Any], items: Values, key: Values, attempt: int = 0) -> Values:
    u, v = uniforms(accumulator(dtype), items, key, attempt).reshape(-1, 2).T
    pairs = np.sqrt(-2 * np.log(u)) * np.array([sinpi(0.5 - 2 * v), sinpi(2 * v)])
    return np.asarray(pairs.T.reshape(-1, 4))


def first_within(dtype: np.dtype[Any], n: int, key: Values, limit: float) -> Values:
    values, attempt = np.full(n, np.inf), 0
    while (items := np.flatnonzero(abs(values) >= limit)).size:
        first, second = normals(dtype, items, key, attempt).T[:2]
        values[items] = np.where(abs(first) < limit, first, second)
        attempt += 1
    return values


def within_error(dtype: np.dtype[Any], exact: Values) -> Expected:
    bound = relative_error(dtype) * abs(exact)
    if dtype != accumulator(dtype):  # One more rounding, perhaps to a subnormal.
        stored = np.finfo(dtype)
        bound += np.maximum((abs(exact) + bound) * stored.eps, stored.smallest_subnormal) / 2
    return Expected(exact, bound=bound)


def uniform(dtype: np.dtype[Any], n: int, key: Values) -> Values:
    return uniforms(dtype, np.arange(n // 4 + 1), key).ravel()[:n].astype(dtype)


def normal(dtype: np.dtype[Any], n: int, key: Values) -> Expected:
    return within_error(dtype, normals(dtype, np.arange(n // 4 + 1), key).ravel()[:n])


def truncated_normal(dtype: np.dtype[Any], n: int, key: Values, limit: float) -> Expected:
    return within_error(dtype, first_within(dtype, n, key, limit))


SHAPES = [*SIZES, Shape.of(4 * GROUP + 1)]

OPERATIONS = [
    Operation(
        name, SOURCE, inputs, partial(sample, name), reference, FLOATS, SHAPES, gates=GATES[name]
    )
    for name, inputs, reference in (
        ("uniform", make_key, uniform),
        ("normal", make_key, normal),
        ("truncated_normal", make_decisive_key, truncated_normal),
    )
]


@operation_cases(OPERATIONS)
def test_matches_reference(
    device: Device, rng: np.random.Generator, operation: Operation, scalar: Scalar, shape: Shape
) -> None:
    operation.check(device, rng, scalar, shape)
