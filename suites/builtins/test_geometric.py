"""The geometric built-ins, against references in a wider precision."""

import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pytest

from kernelgate import Device
from kernelgate.testing import DOUBLE, FLOAT, HALF, Choice, Expected, Scalar, Values, shrunk
from kernelgate.testing.relaxed import admitted, flushes_by_option

from .gentype import FLOATS, Batch, Family, Findings, ulp_bound, widened
from .gentype_inputs import SAMPLE, is_subnormal

pytestmark = pytest.mark.feature("float_builtins")

WIDTHS = (1, 2, 3, 4)


def epsilon(scalar: Scalar) -> float:
    """The unit of the absolute bounds. The specification's table for double names float's."""
    return float(np.finfo(np.float16 if scalar == HALF else np.float32).eps)


def largest_square(p: Values, q: Values) -> Values:
    return np.asarray(np.maximum(abs(p), abs(q)).max(1, keepdims=True) ** 2, np.float64)


def dot(name: str, scalar: Scalar, p: Values, q: Values) -> Expected:
    bound = (2 * p.shape[1] - 1) * epsilon(scalar) * largest_square(p, q)
    return Expected((p * q).sum(1, keepdims=True), bound=bound, signed_zero=False)


def cross(name: str, scalar: Scalar, p: Values, q: Values) -> Expected:
    exact, bound = np.zeros_like(p), np.zeros(p.shape)  # A fourth lane is zero.
    exact[:, :3] = np.cross(p[:, :3], q[:, :3])
    bound[:, :3] = 3 * epsilon(scalar) * largest_square(p, q)
    return Expected(exact, bound=bound, signed_zero=False)


def norm(p: Values) -> Values:
    return np.asarray(np.sqrt((p * p).sum(1, keepdims=True)))


def length(name: str, scalar: Scalar, p: Values, q: Values | int = 0) -> Expected:
    return Expected(norm(p - q), ulp=ulp_bound(name, scalar, p.shape[1]))


def normalize(name: str, scalar: Scalar, p: Values) -> Expected:
    """Zeros stay, infinities count as 1 and the lanes beside them as 0, and a NaN spreads."""
    infinite = np.isinf(p)
    p = np.where(infinite.any(1, keepdims=True), np.where(infinite, np.sign(p), 0 * p), p)
    exact = np.where(norm(p) == 0, p, p / norm(p))
    return Expected(exact, ulp=ulp_bound(name, scalar, p.shape[1]))


def points(rng: np.random.Generator, shape: tuple[int, int, int], low: int, high: int) -> Values:
    """Lanes between 2**low and 2**high, or zero. They are alike in size in most calls."""
    exponents = rng.integers(low, high, shape)
    alike = np.clip(exponents[:1, :, :1] + rng.integers(-2, 3, shape), low, high - 1)
    exponents = np.where(rng.random((shape[1], 1)) < 0.75, alike, exponents)
    sizes = np.ldexp(rng.uniform(1, 2, shape), exponents) * (rng.random(shape) > 0.05)
    return np.asarray(sizes * rng.choice([-1, 1], shape))


def with_normal_squares(
    rng: np.random.Generator, scalar: Scalar, shape: tuple[int, int, int]
) -> Values:
    """No product or sum of products overflows. No product underflows, even of differences."""
    info = np.finfo(scalar.dtype)
    margin = 1 if scalar == HALF else info.nmant + 1  # Half has no fast_distance.
    return points(rng, shape, info.minexp // 2 + margin, info.maxexp // 2 - 3)


def of_any_size(rng: np.random.Generator, scalar: Scalar, shape: tuple[int, int, int]) -> Values:
    """Squares may overflow and underflow, which must not show. The result is finite."""
    info = np.finfo(scalar.dtype)
    return points(rng, shape, info.minexp - info.nmant, info.maxexp - 3)


def with_edges(rng: np.random.Generator, scalar: Scalar, shape: tuple[int, int, int]) -> Values:
    largest = float(np.finfo(scalar.dtype).max)
    edges = (0.0, -0.0, 1.0, -largest, np.inf, -np.inf, np.nan)
    combinations = np.array([list(itertools.product(edges, repeat=shape[2]))])
    return np.concatenate([combinations, of_any_size(rng, scalar, shape)], 1)


@dataclass(frozen=True)
class Geometric(Choice):
    name: str
    arity: int
    #: `(name, scalar, *points)`
    reference: Callable[..., Expected]
    #: `(rng, scalar, (arity, calls, lanes))`
    inputs: Callable[[np.random.Generator, Scalar, tuple[int, int, int]], Values]
    types: Sequence[Scalar] = FLOATS
    widths: Sequence[int] = WIDTHS

    def __str__(self) -> str:
        return self.name


#: Freedom from overflow and underflow is among the edge cases that unsafe math gives up.
STRICT = ("strict_math",)
NORMALIZE = Geometric("normalize", 1, normalize, with_edges, gates=STRICT)
FUNCTIONS = [
    Geometric("dot", 2, dot, with_normal_squares),
    Geometric("cross", 2, cross, with_normal_squares, widths=(3, 4)),
    Geometric("length", 1, length, of_any_size, gates=STRICT),
    Geometric("distance", 2, length, of_any_size, gates=STRICT),
    NORMALIZE,
    Geometric("fast_length", 1, length, with_normal_squares, (FLOAT,)),
    Geometric("fast_distance", 2, length, with_normal_squares, (FLOAT,)),
    Geometric("fast_normalize", 1, normalize, with_normal_squares, (FLOAT,)),
]
FAMILY = Family(
    Path(__file__).with_name("geometric.cl"),
    [function.name for function in FUNCTIONS],
    quick={FLOAT: WIDTHS, DOUBLE: WIDTHS},
    widths=WIDTHS,
    apart=[HALF],  # A function that fails to link for half would fail the other types too.
)


@FAMILY.cases(FUNCTIONS)
def test_meets_its_bound(
    device: Device, rng: np.random.Generator, level: str, function: Geometric, scalar: Scalar
) -> None:
    check(device, rng, level, function, scalar)


@FAMILY.cases([replace(NORMALIZE, types=(FLOAT, DOUBLE), widths=WIDTHS[1:])])
def test_vectors_meet_the_bound(
    device: Device, rng: np.random.Generator, level: str, function: Geometric, scalar: Scalar
) -> None:
    """PoCL's scalar form is wrong for NaN, and would leave no passing case for the others."""
    check(device, rng, level, function, scalar)


def check(
    device: Device, rng: np.random.Generator, level: str, function: Geometric, scalar: Scalar
) -> None:
    __tracebackhide__ = True
    kernel = FAMILY.build(device, scalar, level)
    findings = Findings(device, function.name, scalar)
    batches, expectations = [], []
    for width in function.widths:
        shape = (function.arity, shrunk(device, SAMPLE[level]), width)
        drawn = function.inputs(rng, scalar, shape).astype(scalar.dtype)
        drawn = drawn[:, admitted(device, drawn).all((0, 2))]
        if findings.flush:
            lost = is_subnormal(drawn) | is_subnormal(drawn[0] - drawn[-1])
            drawn = drawn[:, ~lost.any((0, 2))]
        if flushes_by_option(device) and scalar != HALF:
            sizes = abs(np.concatenate([drawn, drawn[:1] - drawn[-1:]]))
            lost = (sizes > 0) & (sizes < np.sqrt(np.finfo(scalar.dtype).smallest_normal))
            drawn = drawn[:, ~lost.any((0, 2))]
        with np.errstate(all="ignore"):
            wanted = function.reference(function.name, scalar, *widened(drawn))
        like = np.empty(np.shape(wanted.values), scalar.dtype)
        batches.append(Batch(function.name, width, list(drawn), like))
        expectations.append(wanted)
    for batch, actual, wanted in zip(batches, kernel.run(batches), expectations, strict=True):
        # The sign of a zero is fixed only where all the arguments are zero.
        either_sign = (wanted.values == 0) & np.any(batch.arguments, (0, 2))[:, None]
        exact = np.where(either_sign, np.copysign(0, actual), wanted.values)
        findings.compare(batch.arguments, actual, replace(wanted, values=exact))
    findings.conclude()
