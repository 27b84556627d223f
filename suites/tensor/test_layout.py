"""Operations that only move values, so that every result is exact."""

import math
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pytest

from kernelgate import Array, Device, Program
from kernelgate.testing import (
    Operation,
    Scalar,
    Shape,
    Values,
    full,
    grid,
    group_size,
    operation_cases,
    random_values,
    round_up,
)

from .operands import MOVED_TYPES, any_values

pytestmark = pytest.mark.feature("tensor_kernels")

SOURCE = Path(__file__).with_name("layout.cl")
TILE = 16
PARTS_PER_LAUNCH = 3
PAD_MODES = ["constant", "edge", "reflect", "wrap"]

Rng = np.random.Generator
DType = np.dtype[Any]
Extents = tuple[int, ...]
Widths = tuple[tuple[int, int], ...]


def resized(shape: Extents, axis: int, *extents: int) -> Extents:
    """The shape with these extents in place of one axis."""
    return (*shape[:axis], *extents, *shape[axis + 1 :])


def make_fill(
    rng: Rng, dtype: DType, n: int, start: int = 0, value: float | None = None
) -> tuple[Values, int, int, Any]:
    """A stretch inside a longer array, whose other values must stay."""
    filler = random_values(rng, dtype)[()] if value is None else dtype.type(value)
    return any_values(rng, dtype, start + n + 5), start, n, filler


def launch_fill(
    device: Device, program: Program, x: Values, start: int, n: int, value: Any
) -> Array:
    out = device.array(x)
    program.fill(out, start, n, value, **grid(device, math.ceil(n / 4)))
    return out


def filled(x: Values, start: int, n: int, value: Any) -> Values:
    out = x.copy()
    out[start : start + n] = value
    return out


def make_matrices(rng: Rng, dtype: DType, *shape: int) -> tuple[Values]:
    return (any_values(rng, dtype, *shape),)


def launch_transpose(device: Device, program: Program, x: Values) -> Array:
    batch, rows, columns = x.shape
    out = device.empty((batch, columns, rows), x.dtype)
    tile = group_size(device, TILE)
    tile_rows = group_size(device) // tile
    program.transpose(
        device.array(x),
        out,
        rows,
        columns,
        global_size=(round_up(columns, tile), math.ceil(rows / tile) * tile_rows, batch),
        local_size=(tile, tile_rows, 1),
    )
    return out


def make_stack(rng: Rng, dtype: DType, *shape: int, axis: int) -> tuple[list[Values], int]:
    """The shape is the result's."""
    return [any_values(rng, dtype, *resized(shape, axis)) for _ in range(shape[axis])], axis


def launch_stack(device: Device, program: Program, parts: list[Values], axis: int) -> Array:
    shape = parts[0].shape
    whole = device.empty((*shape[:axis], len(parts), *shape[axis:]), parts[0].dtype)
    inner = math.prod(shape[axis:])
    for i, x in enumerate(parts):
        program.stack(device.array(x), whole, i, len(parts), inner, x.size, **grid(device, x.size))
    return whole


def make_unstack(rng: Rng, dtype: DType, *shape: int, axis: int) -> tuple[Values, int]:
    return any_values(rng, dtype, *shape), axis


def launch_unstack(device: Device, program: Program, x: Values, axis: int) -> dict[str, Array]:
    whole, inner = device.array(x), math.prod(x.shape[axis + 1 :])
    parts = [device.empty(resized(x.shape, axis), x.dtype) for _ in range(x.shape[axis])]
    for i, out in enumerate(parts):
        program.unstack(whole, out, i, len(parts), inner, out.size, **grid(device, out.size))
    return {f"part {i}": out for i, out in enumerate(parts)}


def unstacked(x: Values, axis: int) -> dict[str, Values]:
    return {f"part {i}": np.asarray(part) for i, part in enumerate(np.moveaxis(x, axis, 0))}


def make_concat(
    rng: Rng, dtype: DType, *others: int, axis: int, parts: Extents
) -> tuple[list[Values], int]:
    """`parts` are the extents along the axis, and `others` those that the parts share."""
    return [any_values(rng, dtype, *others[:axis], n, *others[axis:]) for n in parts], axis


def launch_concat(device: Device, program: Program, parts: list[Values], axis: int) -> Array:
    shape = resized(parts[0].shape, axis, sum(x.shape[axis] for x in parts))
    out = device.empty(shape, parts[0].dtype)
    edges = device.array(np.cumsum([0, *(math.prod(x.shape[axis:]) for x in parts)]), np.int32)
    rows, columns = math.prod(shape[:axis]), math.prod(shape[axis:])
    for first in range(0, len(parts), PARTS_PER_LAUNCH):
        batch = [device.array(x) for x in parts[first : first + PARTS_PER_LAUNCH]]
        # About four values to a work-item, so that its loop turns.
        sizes = grid(device, math.ceil(max(x.size for x in batch) / 4), len(batch))
        unused = batch[:1] * (PARTS_PER_LAUNCH - len(batch))
        program.concat(*batch, *unused, edges, first, out, rows, columns, **sizes)
    return out


def make_padding(
    rng: Rng, dtype: DType, *shape: int, before: Extents, after: Extents, mode: str = "constant"
) -> tuple[Values, Widths, str, Any]:
    widths = tuple(zip(before, after, strict=True))
    return any_values(rng, dtype, *shape), widths, mode, random_values(rng, dtype)[()]


def launch_pad(
    device: Device, program: Program, x: Values, widths: Widths, mode: str, value: Any
) -> Array:
    axes = [(before, n, after) for n, (before, after) in zip(x.shape, widths, strict=True)]
    out = device.empty(tuple(map(sum, axes)), x.dtype)
    settings = device.array(axes, np.int32), x.ndim, PAD_MODES.index(mode), value
    program.pad(device.array(x), out, *settings, out.size, **grid(device, out.size))
    return out


def padded(x: Values, widths: Widths, mode: Any, value: Any) -> Values:
    options = {"constant_values": value} if mode == "constant" else {}
    return np.asarray(np.pad(x, widths, mode, **options))


def make_gather(
    rng: Rng, dtype: DType, *shape: int, axis: int, count: int, elements: bool = False
) -> tuple[Values, Values, int]:
    """Indices repeat, and half of them count from the end."""
    extents = resized(shape, axis, count) if elements else count
    return any_values(rng, dtype, *shape), rng.integers(-shape[axis], shape[axis], extents), axis


def launch_gather(
    kernel: str, device: Device, program: Program, x: Values, indices: Values, axis: int
) -> Array:
    count = indices.shape[axis if indices.ndim > 1 else 0]
    out = device.empty(resized(x.shape, axis, count), x.dtype)
    extents = x.shape[axis], count, math.prod(x.shape[axis + 1 :]), out.size
    program[kernel](device.array(x), device.array(indices), out, *extents, **grid(device, out.size))
    return out


# A group fills 256 values.
FILLS = (
    Shape.of(1),
    Shape.of(257, value=-0.0),
    Shape.of(1009, start=3),
    *full(Shape.of(7, start=1), Shape.of(255, start=2), Shape.of(256), Shape.of(65537, start=1)),
)
BATCHES = (
    Shape.of(1, 1, 1),
    Shape.of(1, TILE - 1, TILE + 1),
    Shape.of(3, 37, 67),
    *full(
        Shape.of(2, TILE, TILE),
        Shape.of(1, TILE + 1, TILE - 1),
        Shape.of(1, 1, 1009),
        Shape.of(1, 1009, 1),
        Shape.of(2, 131, 257),
    ),
)
STACKS = (
    Shape.of(5, 3, 13, axis=1),
    Shape.of(1009, 2, axis=1),
    *full(
        Shape.of(1, axis=0),
        Shape.of(3, 63, axis=0),
        Shape.of(8, 8, 1, axis=2),
        Shape.of(7, 11, 5, 131, axis=2),
    ),
)
CONCATS = (
    Shape.of(axis=0, parts=(1, 63, 64, 65)),
    Shape.of(3, 7, axis=1, parts=(5, 0, 31, 1, 2)),
    *full(
        Shape.of(axis=0, parts=(1,)),
        Shape.of(5, axis=0, parts=(0, 0, 0, 13)),
        Shape.of(131, axis=1, parts=(1, 257, 2, 3, 5, 7, 11)),
    ),
)
PADS = (
    Shape.of(0, 3, before=(1, 0), after=(1, 2)),
    *(Shape.of(3, 5, 13, before=(0, 4, 2), after=(1, 1, 12), mode=mode) for mode in PAD_MODES),
    *full(
        Shape.of(64, before=(0,), after=(0,)),
        Shape.of(1, before=(31,), after=(33,), mode="edge"),
        Shape.of(61, before=(2,), after=(0,), mode="reflect"),
        *(Shape.of(131, 257, before=(3, 1), after=(0, 2), mode=mode) for mode in PAD_MODES),
    ),
)
GATHERS = (
    Shape.of(1009, axis=0, count=65),
    Shape.of(3, 11, 7, axis=1, count=31),
    *full(
        Shape.of(1, axis=0, count=1),
        Shape.of(7, 5, axis=1, count=9),
        Shape.of(2, 8, axis=0, count=8),
        Shape.of(131, 257, axis=0, count=67),
    ),
)

movement = partial(Operation, types=MOVED_TYPES)
OPERATIONS = [
    movement("fill", SOURCE, make_fill, launch_fill, filled, shapes=FILLS),
    movement(
        "transpose",
        SOURCE,
        make_matrices,
        launch_transpose,
        lambda x: x.swapaxes(1, 2),
        shapes=BATCHES,
    ),
    movement("stack", SOURCE, make_stack, launch_stack, np.stack, shapes=STACKS),
    movement("unstack", SOURCE, make_unstack, launch_unstack, unstacked, shapes=STACKS),
    movement("concat", SOURCE, make_concat, launch_concat, np.concatenate, shapes=CONCATS),
    movement("pad", SOURCE, make_padding, launch_pad, padded, shapes=PADS),
    movement(
        "gather", SOURCE, make_gather, partial(launch_gather, "gather"), np.take, shapes=GATHERS
    ),
    movement(
        "gather_elements",
        SOURCE,
        partial(make_gather, elements=True),
        partial(launch_gather, "gather_elements"),
        np.take_along_axis,
        shapes=GATHERS,
    ),
]


@operation_cases(OPERATIONS)
def test_matches_reference(
    device: Device, rng: Rng, operation: Operation, scalar: Scalar, shape: Shape
) -> None:
    operation.check(device, rng, scalar, shape)
