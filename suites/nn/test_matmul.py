"""Tiled matrix products, alone and in batches, with either operand transposed."""

import math
from pathlib import Path
from typing import Any

import numpy as np
import pytest

from kernelgate import Array, Device, Program, assert_close
from kernelgate.numerics.bounds import dot_bound
from kernelgate.testing import (
    FLOAT,
    Expected,
    Operation,
    Scalar,
    Shape,
    Values,
    build,
    full,
    group_size,
    operation_cases,
    round_up,
)

from .bounded import Bounded
from .inputs import NUMBERS, tensor

pytestmark = pytest.mark.feature("tensor_kernels")

SOURCE = Path(__file__).with_name("matmul.cl")


def make_matrices(
    rng: np.random.Generator,
    dtype: np.dtype[Any],
    *extents: int,
    layout: str = "nn",
    shared: str = "",
    whole: bool = False,
) -> tuple[Values, Values, str]:
    """As in BLAS, `layout` has a "t" for an operand that is stored transposed."""
    *batch, m, k, n = extents

    def operand(name: str, letter: str, rows: int, columns: int) -> Values:
        shape = (columns, rows) if letter == "t" else (rows, columns)
        return tensor(rng, dtype, *([] if name == shared else batch), *shape, whole=whole)

    return operand("a", layout[0], m, k), operand("b", layout[1], k, n), layout


def multiply(device: Device, program: Program, a: Array, b: Array, layout: str = "nn") -> Array:
    a_transposed, b_transposed = (int(letter == "t") for letter in layout)
    m, k = a.shape[-2:][:: -1 if a_transposed else 1]
    n = b.shape[-2 if b_transposed else -1]
    batch = a.shape[:-2] or b.shape[:-2]
    c = device.empty((*batch, m, n), a.dtype)
    tile = 1 << (group_size(device).bit_length() - 1) // 2  # TILE of matmul.cl
    strides = m * k if a.shape[:-2] else 0, k * n if b.shape[:-2] else 0
    sizes = round_up(n, tile), round_up(m, tile), math.prod(batch)
    arguments = a, b, c, m, k, n, a_transposed, b_transposed, *strides
    program.matmul(*arguments, global_size=sizes, local_size=(tile, tile, 1))
    return c


def launch(device: Device, program: Program, a: Values, b: Values, layout: str) -> Array:
    return multiply(device, program, device.array(a), device.array(b), layout)


def product(a: Values, b: Values, layout: str) -> Expected | Values:
    left, right = (
        Bounded.exact(x.swapaxes(-1, -2) if letter == "t" else x)
        for x, letter in zip((a, b), layout, strict=True)
    )
    return (left @ right).expected(a.dtype)


LAYOUTS = ("nn", "nt", "tn", "tt")
# m, k and n. A tile is 8 by 8.
SINGLE = (
    Shape.of(3, 0, 5),
    Shape.of(1, 1, 1),
    Shape.of(8, 8, 8),
    *(Shape.of(7, 17, 9, layout=layout) for layout in LAYOUTS),
    Shape.of(19, 67, 23, whole=True),
    *full(
        Shape.of(1, 257, 1),
        Shape.of(65, 1, 63),
        Shape.of(64, 64, 64),
        *(Shape.of(67, 131, 37, layout=layout) for layout in LAYOUTS),
        *(Shape.of(9, 1009, 15, layout=layout, whole=True) for layout in LAYOUTS),
    ),
)
BATCHED = (
    Shape.of(3, 9, 7, 17),
    Shape.of(2, 5, 19, 9, layout="tt", whole=True),
    Shape.of(3, 7, 9, 5, layout="nt", shared="b"),
    *full(
        Shape.of(67, 1, 1, 1),
        Shape.of(3, 7, 9, 5, layout="tn", shared="a"),
        *(Shape.of(5, 17, 65, 31, layout=layout) for layout in LAYOUTS),
    ),
)

OPERATIONS = [
    Operation("matmul", SOURCE, make_matrices, launch, product, NUMBERS, SINGLE),
    Operation("batched_matmul", SOURCE, make_matrices, launch, product, NUMBERS, BATCHED),
]


@operation_cases(OPERATIONS)
def test_matches_reference(
    device: Device, rng: np.random.Generator, operation: Operation, scalar: Scalar, shape: Shape
) -> None:
    operation.check(device, rng, scalar, shape)


def test_subnormals_survive_where_the_device_claims_them(
    device: Device, rng: np.random.Generator
) -> None:
    program = build(device, SOURCE)
    a, b, layout = make_matrices(rng, FLOAT.dtype, 7, 17, 9, whole=True)
    a *= np.finfo(np.float32).smallest_subnormal
    # Every partial sum is a small multiple of the smallest subnormal number, so none rounds.
    bound = 0 if device.facts["denormals"] else dot_bound(a, b, flush=True)
    c = launch(device, program, a, b, layout).get()
    assert_close(c, a.astype(np.float64) @ b, bound=bound, signed_zero=False)
