"""Stable sort, top-k and unique. Values are only moved, so every result is exact."""

from pathlib import Path

import numpy as np
import pytest

from kernelgate import Array, Device, Program
from kernelgate.testing import (
    GROUP,
    INT,
    Operation,
    Scalar,
    Shape,
    Values,
    build,
    full,
    grid,
    group_size,
    operation_cases,
)

from .lines import KEYS, NUMBERS, Type, along_axis
from .scan import SCAN_SOURCE, scan_rows

pytestmark = pytest.mark.feature("tensor_kernels")

SOURCE = Path(__file__).with_name("sort.cl")


def make_rows(
    rng: np.random.Generator,
    dtype: Type,
    rows: int,
    n: int,
    *,
    k: int | None = None,
    descending: bool = False,
) -> tuple[Values, int, bool]:
    x, _ = along_axis(KEYS)(rng, dtype, rows, n)
    return x, n if k is None else k, descending


def sort_rows(
    device: Device, program: Program, x: Values, keep: int, descending: bool
) -> tuple[Array, Array]:
    """Keys and indices, of which the first `keep` of each row are in place."""
    rows, n = x.shape
    sizes = grid(device, n, rows)
    current, spare = (
        (device.empty(x.shape, x.dtype), device.empty(x.shape, np.int32)) for _ in range(2)
    )
    program.sort_tiles(device.array(x), *current, n, int(descending), **sizes)
    run = group_size(device)
    while run < n:
        program.merge_runs(*current, *spare, n, run, keep, int(descending), **sizes)
        current, spare, run = spare, current, 2 * run
    return current


def launch_sort(
    device: Device, program: Program, x: Values, k: int, descending: bool
) -> dict[str, Array]:
    keys, indices = sort_rows(device, program, x, k, descending)
    return {"values": keys, "indices": indices}


def launch_top_k(
    device: Device, program: Program, x: Values, k: int, descending: bool
) -> dict[str, Array]:
    rows, n = x.shape
    keys, indices = device.empty((rows, k), x.dtype), device.empty((rows, k), np.int32)
    merged = sort_rows(device, program, x, k, descending)
    program.take_first(*merged, keys, indices, n, k, **grid(device, k, rows))
    return {"values": keys, "indices": indices}


def first_in_order(x: Values, k: int, descending: bool) -> dict[str, Values]:
    if descending:  # Reversed twice, so that equal values keep their order.
        order = x.shape[1] - 1 - np.argsort(x[:, ::-1], kind="stable")[:, ::-1]
    else:
        order = np.argsort(x, kind="stable")
    order = order[:, :k]
    return {"values": np.take_along_axis(x, order, 1), "indices": order.astype(np.int32)}


def make_repeats(rng: np.random.Generator, dtype: Type, n: int) -> tuple[Values]:
    """A shuffled mix of every pattern: long runs, short runs and single values."""
    x, _ = along_axis(KEYS)(rng, dtype, len(KEYS), n // len(KEYS) + 1)
    return (rng.permutation(x.ravel())[:n],)


def launch_unique(device: Device, program: Program, x: Values) -> dict[str, Array | Values]:
    scan = build(device, SCAN_SOURCE, INT)
    n, sizes = x.size, grid(device, x.size)
    keys, indices = sort_rows(device, program, x[None], n, descending=False)
    is_new = device.empty((1, n), np.int32)
    program.mark_new_values(keys, is_new, n, **sizes)
    seen = scan_rows(device, scan, scan, is_new)
    values, counts = device.empty(n, x.dtype), device.zeros(n, np.int32)
    firsts, inverse = device.empty(n, np.int32), device.empty(n, np.int32)
    program.collect_values(keys, indices, seen, values, firsts, inverse, counts, n, **sizes)
    found = seen.get()[0, -1] if n else 0
    per_value = {"values": values, "firsts": firsts, "counts": counts}
    return {"inverse": inverse, **{name: out.get()[:found] for name, out in per_value.items()}}


def expected_unique(x: Values) -> dict[str, Values]:
    _, firsts, inverse, counts = np.unique(
        x, return_index=True, return_inverse=True, return_counts=True, equal_nan=False
    )
    places = {"firsts": firsts, "inverse": inverse, "counts": counts}
    return {"values": x[firsts], **{name: each.astype(np.int32) for name, each in places.items()}}


#: Eight rows take every pattern.
SORT_SHAPES = (
    Shape.of(8, GROUP - 1),
    Shape.of(8, GROUP + 1, descending=True),
    Shape.of(3, 521),
    *full(
        *(Shape.of(8, n) for n in (1, 7, GROUP, GROUP + 1, 2 * GROUP, 4099)),
        *(Shape.of(8, n, descending=True) for n in (7, GROUP - 1, 1009)),
        Shape.of(1, 65537),
    ),
)

TOP_K_SHAPES = (
    Shape.of(8, 263, k=5, descending=True),
    Shape.of(3, 263, k=GROUP + 1),
    *full(
        *(Shape.of(8, 131, k=k, descending=True) for k in (0, 1, GROUP, 131)),
        Shape.of(1, 1, k=1),
        Shape.of(8, 7, k=3),
        Shape.of(8, 4099, k=100, descending=True),
    ),
)

UNIQUE_SHAPES = (
    *map(Shape.of, (1, 521)),
    *full(*map(Shape.of, (7, GROUP - 1, GROUP, GROUP + 1, 4099))),
)

OPERATIONS = [
    Operation("sort", SOURCE, make_rows, launch_sort, first_in_order, NUMBERS, SORT_SHAPES),
    Operation("top_k", SOURCE, make_rows, launch_top_k, first_in_order, NUMBERS, TOP_K_SHAPES),
    Operation(
        "unique",
        SOURCE,
        make_repeats,
        launch_unique,
        expected_unique,
        NUMBERS,
        UNIQUE_SHAPES,
        gates=("int32_atomics",),
    ),
]


@operation_cases(OPERATIONS)
def test_matches_reference(
    device: Device, rng: np.random.Generator, operation: Operation, scalar: Scalar, shape: Shape
) -> None:
    operation.check(device, rng, scalar, shape)
