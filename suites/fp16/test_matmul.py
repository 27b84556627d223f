"""Matrices of half, multiplied with a float accumulator."""

from pathlib import Path
from typing import Any

import numpy as np

from kernelgate import Array, Device, Program
from kernelgate.numerics.bounds import dot_bound
from kernelgate.testing import (
    HALF,
    Expected,
    Operation,
    Scalar,
    Shape,
    Values,
    full,
    group_size,
    operation_cases,
    random_values,
    round_up,
)

SOURCE = Path(__file__).with_name("matmul.cl")
#: Rows, depth and columns, around a tile of 8.
SHAPES = (
    Shape.of(3, 0, 5),
    Shape.of(1, 1, 1),
    Shape.of(7, 9, 8),
    Shape.of(17, 67, 23),
    *full(Shape.of(8, 8, 8), Shape.of(9, 7, 1), Shape.of(2, 1009, 3), Shape.of(67, 257, 131)),
)


def make_factors(
    rng: np.random.Generator, dtype: np.dtype[Any], rows: int, depth: int, columns: int
) -> tuple[Values, Values]:
    return random_values(rng, dtype, rows, depth), random_values(rng, dtype, depth, columns)


def make_whole_factors(
    rng: np.random.Generator, dtype: np.dtype[Any], rows: int, depth: int, columns: int
) -> tuple[Values, Values]:
    """Half cannot hold their products, but float holds every sum: 1009 * 127**2 < 2**24."""
    a, b = (rng.integers(-127, 128, shape) for shape in ((rows, depth), (depth, columns)))
    return a.astype(dtype), b.astype(dtype)


def launch(device: Device, program: Program, a: Values, b: Values) -> dict[str, Array]:
    (rows, depth), columns = a.shape, b.shape[1]
    tile = 1 << (group_size(device).bit_length() - 1) // 2
    out, rounded = (device.empty((rows, columns), kind) for kind in (np.float32, np.float16))
    program.mixed_matmul(
        *(device.array(a), device.array(b), out, rounded, rows, depth, columns),
        global_size=(round_up(columns, tile), round_up(rows, tile)),
        local_size=(tile, tile),
    )
    return {"float": out, "half": rounded}


def product(a: Values, b: Values) -> dict[str, Expected]:
    exact = a.astype(np.float64) @ b.astype(np.float64)
    # A sum that cancels to a subnormal half may be flushed by the store.
    stored = dot_bound(a, b, accumulator=np.float32, result=np.float16) + 2.0**-14
    return {
        "float": Expected(exact, bound=dot_bound(a, b, accumulator=np.float32), signed_zero=False),
        "half": Expected(exact, bound=stored, signed_zero=False),
    }


def exact_product(a: Values, b: Values) -> dict[str, Expected]:
    """Only the store to half rounds, to infinity if need be."""
    exact = Expected((a.astype(np.int64) @ b.astype(np.int64)).astype(np.float64), ulp=0)
    return {"float": exact, "half": exact}


OPERATIONS = [
    Operation("mixed_matmul", SOURCE, make_factors, launch, product, [HALF], SHAPES),
    Operation(
        "exact_mixed_matmul", SOURCE, make_whole_factors, launch, exact_product, [HALF], SHAPES
    ),
]


@operation_cases(OPERATIONS)
def test_matches_reference(
    device: Device, rng: np.random.Generator, operation: Operation, scalar: Scalar, shape: Shape
) -> None:
    operation.check(device, rng, scalar, shape)
