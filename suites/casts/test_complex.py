"""Complex arithmetic. A number is a row of two parts, so that each part has its own bound."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pytest

from kernelgate import Array, Device, Program
from kernelgate.numerics.bounds import gamma
from kernelgate.testing import (
    DOUBLE,
    FLOAT,
    SIZES,
    Expected,
    Operation,
    Scalar,
    Shape,
    Values,
    division_roundings,
    full,
    grid,
    operation_cases,
    random_values,
)
from kernelgate.testing.relaxed import strict_beyond_float

pytestmark = pytest.mark.feature("tensor_kernels")

SOURCE = Path(__file__).with_name("complex.cl")
#: Of the parts: complex64 and complex128.
TYPES = (FLOAT, DOUBLE)
SHAPES = [size if size.extents[0] in (0, 65, 1009) else full(size)[0] for size in SIZES]
Pair = tuple[Values, Values]
Dtype = np.dtype[Any]


def join(parts: Values) -> Values:
    return parts.astype(np.longdouble).view(np.clongdouble)[:, 0]


def split(numbers: Values) -> Values:
    return np.stack([numbers.real, numbers.imag], 1)


def with_edges(parts: Values, edges: list[tuple[float, float]]) -> Values:
    spots = parts[2::5][: len(edges)]
    spots[...] = np.reshape(edges[: len(spots)], (-1, 2))
    return parts


def extreme_scales(rng: np.random.Generator, dtype: Dtype, n: int) -> Values:
    """Powers of two, some of whose squares overflow or vanish. All are far from subnormal."""
    reach = np.finfo(dtype).maxexp * 5 // 8
    return np.asarray(2.0 ** rng.integers(-reach, reach, (n, 1), endpoint=True), dtype)


def make_pair(rng: np.random.Generator, dtype: Dtype, n: int) -> Pair:
    return random_values(rng, dtype, n, 2), random_values(rng, dtype, n, 2)


def make_addends(rng: np.random.Generator, dtype: Dtype, n: int) -> Pair:
    a, b = make_pair(rng, dtype, n)
    return (
        with_edges(a, [(np.inf, 1), (1, np.nan), (-0.0, -0.0), (np.inf, 2)]),
        with_edges(b, [(1, 1), (1, 1), (-0.0, 0), (-np.inf, -2)]),
    )


def make_whole_pair(rng: np.random.Generator, dtype: Dtype, n: int) -> Pair:
    """As large as leaves every product, and every sum of two, exact."""
    limit = 2 ** (np.finfo(dtype).nmant // 2)
    a, b = rng.integers(-limit, limit, (2, n, 2)).astype(dtype)
    return a, b


def make_fraction(rng: np.random.Generator, dtype: Dtype, n: int) -> Pair:
    a, b = make_pair(rng, dtype, n)
    b = with_edges(b, [(0, 0), (2, 0), (0, -2), (3, 3), (-3, 3)])
    scales = extreme_scales(rng, dtype, n)
    return a * scales, b * scales


def make_numbers(rng: np.random.Generator, dtype: Dtype, n: int) -> tuple[Values]:
    a = random_values(rng, dtype, n, 2) * extreme_scales(rng, dtype, n)
    edges = [(-0.0, -0.0), (-3, 0), (0, -3), (-np.inf, 1), (np.nan, np.inf), (np.nan, 1)]
    return (with_edges(a, edges),)


def launcher(kernel: str) -> Callable[[Device, Program, Values, Values], Array]:
    def launch(device: Device, program: Program, a: Values, b: Values) -> Array:
        out = device.empty(a.shape, a.dtype)
        program[kernel](device.array(a), device.array(b), out, len(a), **grid(device, len(a)))
        return out

    return launch


def launch_abs(device: Device, program: Program, a: Values) -> Array:
    out = device.empty(len(a), a.dtype)
    program.complex_abs(device.array(a), out, len(a), **grid(device, len(a)))
    return out


def term_sizes(a: Values, b: Values) -> Values:
    """For each part of a product, the sum of its two terms' sizes."""
    a, b = abs(a), abs(b)
    return np.stack([(a * b).sum(1), (a * b[:, ::-1]).sum(1)], 1)


def relative_error(roundings: int, dtype: Dtype) -> float:
    """The kernel's and the reference's. The last factor covers the rounding of the bound itself."""
    return (gamma(roundings, dtype) + gamma(roundings, np.longdouble)) * (1 + 2.0**-20)


def add(a: Values, b: Values) -> Expected:
    """Correctly rounded, as numpy's is in the same type."""
    with np.errstate(invalid="ignore"):
        return Expected(a + b, ulp=0)


def multiply(a: Values, b: Values) -> Expected:
    """A term rounds at most twice: as a product, and in the sum."""
    bound = relative_error(2, a.dtype) * term_sizes(a, b)
    return Expected(split(join(a) * join(b)), bound=bound, signed_zero=False)


def exact_multiply(a: Values, b: Values) -> Expected:
    return Expected(split(join(a) * join(b)), ulp=0)


def divide(a: Values, b: Values) -> Expected:
    """A part is (s + t * ratio) / (c + d * ratio), and the divisor's terms have one sign.

    Either sum takes the ratio's division, a product and an addition; a third division follows.
    One more rounding covers the second-order terms.
    """
    division = division_roundings(a.dtype)
    with np.errstate(all="ignore"):
        size = abs(join(b))[:, None]
        terms = np.where(size == 0, 0, term_sizes(a / size, b / size))
        quotient = split(join(a) / join(b))
    bound = relative_error(3 * division + 5, a.dtype) * terms
    return Expected(quotient, bound=bound, signed_zero=False)


def absolute(a: Values) -> Expected:
    """hypot is within 4 ULP (OpenCL; CUDA is tighter). C99 makes it exact if a part is zero."""
    return Expected(np.hypot(*a.astype(np.longdouble).T), ulp=np.where(a.all(1), 4, 0))


launch_multiply = launcher("complex_multiply")
OPERATIONS = [
    Operation("add", SOURCE, make_addends, launcher("complex_add"), add, TYPES, SHAPES),
    Operation("multiply", SOURCE, make_pair, launch_multiply, multiply, TYPES, SHAPES),
    Operation(
        "exact_multiply", SOURCE, make_whole_pair, launch_multiply, exact_multiply, TYPES, SHAPES
    ),
    Operation(
        "divide",
        SOURCE,
        make_fraction,
        launcher("complex_divide"),
        divide,
        TYPES,
        SHAPES,
        gates=("strict_math",),
    ),
    Operation(
        "abs", SOURCE, make_numbers, launch_abs, absolute, strict_beyond_float(TYPES), SHAPES
    ),
]


@operation_cases(OPERATIONS)
def test_matches_reference(
    device: Device, rng: np.random.Generator, operation: Operation, scalar: Scalar, shape: Shape
) -> None:
    operation.check(device, rng, scalar, shape)
