"""scatter and scatter_nd with repeated indices. No result depends on the order of the atomics
by more than its rounding.
"""

import math
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pytest

from kernelgate import Array, Device, Program
from kernelgate.numerics.bounds import gamma, product_bound, sum_bound
from kernelgate.testing import (
    CHAR,
    DOUBLE,
    FLOAT,
    HALF,
    INT,
    LONG,
    UINT,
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
    round_up,
)

from .operands import any_values, truncated_quotient

pytestmark = pytest.mark.feature("tensor_kernels")

SOURCE = Path(__file__).with_name("scatter.cl")
COMBINERS = ["add", "sub", "mul", "div"]

Rng = np.random.Generator
DType = np.dtype[Any]


@dataclass(frozen=True)
class Scatter:
    mode: str
    data: Values
    #: A row for each update; for scatter_nd, its coordinates on the leading axes of `data`.
    indices: Values
    updates: Values
    #: Whether every partial sum or product is a value of the type, in any order.
    exact: bool


def make_scatter(
    mode: str, rng: Rng, dtype: DType, *shape: int, count: int, depth: int = 0, exact: bool = False
) -> tuple[Scatter]:
    """`count` updates at random places. For scatter_nd, each has `depth` coordinates."""
    if depth:
        extents = np.array(shape[:depth])
        indices = rng.integers(-extents, extents, (count, depth))
    else:
        indices = rng.integers(0, shape[0], count, np.int32)
    rows = rows_of(indices, shape)
    update_shape = (count, *shape[depth or 1 :])
    if mode == "update":
        data, updates = any_values(rng, dtype, *shape), any_values(rng, dtype, *update_shape)
    elif dtype.kind == "f":
        repeats = int(np.bincount(rows, minlength=1).max())
        draw = partial(draw_terms if mode in ("add", "sub") else draw_factors, rng, repeats, exact)
        data, updates = draw(dtype, shape), draw(dtype, update_shape)
    else:
        # Odd, so that no product wraps to zero, and no dividend is the one that overflows.
        data = random_values(rng, dtype, *shape) | 1
        updates = random_values(rng, dtype, *update_shape) | 1
        if mode == "div":
            updates = draw_divisors(rng, dtype, update_shape, rows)
    return (Scatter(mode, data, indices, updates, exact),)


def draw_terms(rng: Rng, repeats: int, exact: bool, dtype: DType, shape: tuple[int, ...]) -> Values:
    if not exact:
        return random_values(rng, dtype, *shape)
    largest = 2 ** (np.finfo(dtype).nmant + 1) // (repeats + 1)
    sizes = rng.integers(1, largest, shape, endpoint=True)
    return np.asarray(rng.choice([-1, 1], shape) * sizes, dtype)


def draw_factors(
    rng: Rng, repeats: int, exact: bool, dtype: DType, shape: tuple[int, ...]
) -> Values:
    """So near to 1 in size that no partial product or quotient leaves the normal range."""
    reach = min(1, (np.finfo(dtype).maxexp - 4) / (repeats + 1), 100 / (repeats + 1))
    exponents: Values = rng.uniform(-reach, reach, shape)
    if exact:
        # Powers of two. The data and each column of updates have at most 6 that are not 1 in
        # size, unless all may be, so that even in half each partial product is normal.
        exponents = rng.integers(-1, 2, shape)
        if reach < 1:
            exponents = np.zeros(shape)
            exponents[:6] = rng.choice([-1, 1], exponents[:6].shape)
            exponents = rng.permuted(exponents, axis=0)
    return np.asarray(rng.choice([-1, 1], shape) * 2.0**exponents, dtype)


def draw_divisors(rng: Rng, dtype: DType, shape: tuple[int, ...], rows: Values) -> Values:
    """1 in size, but for so few in each row that the quotient seldom falls to zero."""
    divisors = np.ones(shape, dtype)
    for row in np.unique(rows):
        larger = rng.permutation(np.flatnonzero(rows == row))[: 2 * dtype.itemsize]
        divisors[larger] = rng.integers(2, 6, divisors[larger].shape)
    return divisors * rng.choice([-1, 1], shape).astype(dtype) if dtype.kind == "i" else divisors


def rows_of(indices: Values, shape: tuple[int, ...]) -> Values:
    if indices.ndim == 1:
        return indices
    return np.asarray(np.ravel_multi_index(tuple(indices.T), shape[: indices.shape[1]], "wrap"))


def launch(device: Device, program: Program, scatter: Scatter) -> Values:
    data, updates = scatter.data, scatter.updates
    depth = scatter.indices.shape[1] if scatter.indices.ndim > 1 else 1
    count, width, n = len(updates), math.prod(updates.shape[1:]), updates.size
    rows = device.array(scatter.indices)
    if scatter.indices.ndim > 1:
        rows = flatten_indices(device, program, rows, data.shape)

    if scatter.mode == "update":
        out = device.array(data)
        last = device.array(np.full(data.shape[:depth], -1, np.int32))
        program.elect_last(rows, last, count, **grid(device, count))
        program.scatter_elected(out, rows, device.array(updates), last, width, n, **grid(device, n))
        return out.get()

    word = np.dtype(np.uint64 if data.itemsize == 8 else np.uint32)
    whole_words = np.resize(data, round_up(data.size, word.itemsize // data.itemsize))
    words = device.array(whole_words.view(word))
    settings = COMBINERS.index(scatter.mode), width, n
    program.scatter_combine(words, rows, device.array(updates), *settings, **grid(device, n))
    return words.get().view(data.dtype)[: data.size].reshape(data.shape)


def flatten_indices(
    device: Device, program: Program, indices: Array, shape: tuple[int, ...]
) -> Array:
    count, depth = indices.shape
    rows, extents = device.empty(count, np.int32), device.array(shape, np.int32)
    program.flatten_indices(indices, extents, depth, rows, count, **grid(device, count))
    return rows


def reference(scatter: Scatter) -> Expected:
    mode, data, updates = scatter.mode, scatter.data, scatter.updates
    rows = rows_of(scatter.indices, data.shape)
    rounds = data.dtype.kind == "f" and mode != "update"
    depth = data.ndim - updates.ndim + 1
    table = data.reshape(math.prod(data.shape[:depth]), *updates.shape[1:])
    values, bound = table.astype(np.float64 if rounds else data.dtype), np.zeros(table.shape)
    for row in np.unique(rows):
        operands = np.concatenate([table[row : row + 1], updates[rows == row]])
        if rounds:
            values[row], bound[row] = fold_floats(mode, operands)
        else:
            values[row] = fold_exactly(mode, operands)
    if not rounds or scatter.exact:
        return Expected(values.reshape(data.shape).astype(data.dtype))
    return Expected(values.reshape(data.shape), bound=bound.reshape(data.shape))


def fold_exactly(mode: str, operands: Values) -> Any:
    """A row and its updates become the new row. Integers wrap around."""
    if mode == "update":
        return operands[-1]
    if mode == "div":  # Truncating after each divisor gives the same as truncating once.
        wide = operands.astype(np.int64)
        return truncated_quotient(wide[0], wide[1:].prod(0))
    functions: dict[str, np.ufunc] = {"add": np.add, "sub": np.subtract, "mul": np.multiply}
    return functions[mode].reduce(operands, 0, operands.dtype)


def fold_floats(mode: str, operands: Values) -> tuple[Values, Values]:
    """The new row, and its error bound for any order of the updates."""
    wide = operands.astype(np.float64)
    if mode == "add":
        return wide.sum(0), sum_bound(operands, 0)
    if mode == "sub":
        return np.subtract.reduce(wide), sum_bound(operands, 0)
    if mode == "mul":
        return wide.prod(0), product_bound(operands, 0)
    # The reference rounds once for each division, and once more covers taking the bound from it.
    quotient, divisions = np.divide.reduce(wide), len(operands) - 1
    roundings = division_roundings(operands.dtype) * divisions
    growth = gamma(roundings, operands.dtype) + gamma(divisions + 1, np.float64)
    return quotient, growth * abs(quotient)


def wide_atomics(scalar: Scalar) -> Scalar:
    return replace(scalar, gates=(*scalar.gates, "int64_atomics"))


FLOAT_TYPES = (FLOAT, *full(wide_atomics(DOUBLE)))
INTEGER_TYPES = (INT, *full(UINT, wide_atomics(LONG)))

#: Many updates fight over each value. So many roundings in half have a bound as large as the
#: result, so half meets such contention in EXACT_ROWS.
CROWDED = (Shape.of(3, count=1009), *full(Shape.of(1, count=64)))
#: The extents of the data. The first has a few repeats and some rows untouched.
ROWS = (
    Shape.of(67, 5, count=65),
    *CROWDED,
    *full(
        Shape.of(1, count=1),
        Shape.of(1009, count=63),
        Shape.of(131, 67, count=1009),
    ),
)
EXACT_ROWS = (Shape.of(13, 5, count=37, exact=True), Shape.of(2, 3, count=1009, exact=True))
COORDINATES = (
    Shape.of(3, 7, 5, count=65, depth=2),
    *full(
        Shape.of(1, count=1, depth=1),
        Shape.of(7, 3, 3, count=7, depth=1),
        Shape.of(2, 5, 3, count=1009, depth=3),
    ),
)


def scatters(
    name: str, mode: str, shapes: tuple[Shape, ...], exact: tuple[Shape, ...] = ()
) -> list[Operation]:
    inputs = partial(make_scatter, mode)
    row = partial(Operation, name, SOURCE, inputs, launch, reference, gates=("int32_atomics",))
    for_half = [shape for shape in shapes if mode == "update" or shape not in CROWDED]
    return [
        row(FLOAT_TYPES, (*shapes, *exact)),
        row(full(HALF), (*for_half, *exact)),
        row(INTEGER_TYPES, shapes),
        # One operation changes a part of a word at `quick`, since that code is shared.
        row([CHAR] if name == "scatter_add" else full(CHAR), shapes),
    ]


OPERATIONS = [
    *scatters("scatter_update", "update", ROWS),
    *scatters("scatter_add", "add", ROWS, EXACT_ROWS),
    *scatters("scatter_sub", "sub", ROWS, full(*EXACT_ROWS)),
    *scatters("scatter_mul", "mul", ROWS, full(*EXACT_ROWS)),
    # Not even a division by a power of two has to be exact.
    *scatters("scatter_div", "div", ROWS),
    *scatters("scatter_nd_update", "update", COORDINATES),
    *scatters("scatter_nd_add", "add", COORDINATES),
]


@operation_cases(OPERATIONS)
def test_matches_reference(
    device: Device, rng: Rng, operation: Operation, scalar: Scalar, shape: Shape
) -> None:
    operation.check(device, rng, scalar, shape)
