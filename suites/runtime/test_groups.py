"""Local memory and barriers. The values are unsigned, so that every result is exact."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pytest

from kernelgate import Array, Device, LocalMemory, Program, assert_close
from kernelgate.testing import (
    MATRICES,
    UINT,
    Operation,
    Scalar,
    Shape,
    Values,
    build,
    cases,
    grid,
    group_size,
    operation_cases,
    random_values,
    round_up,
)

pytestmark = pytest.mark.feature("barriers")

SOURCE = Path(__file__).with_name("groups.cl")


def make_matrix(rng: np.random.Generator, dtype: np.dtype[Any], *shape: int) -> tuple[Values]:
    return (random_values(rng, dtype, *shape),)


def launch_transpose(device: Device, program: Program, x: Values) -> Array:
    rows, columns = x.shape
    tile = 8 if group_size(device) >= 64 else 1  # As TILE in the kernel.
    out = device.empty((columns, rows), x.dtype)
    whole = round_up(columns, tile), round_up(rows, tile)
    program.transpose(device.array(x), out, *x.shape, global_size=whole, local_size=(tile, tile))
    return out


def launch_tree_sum(device: Device, program: Program, x: Values) -> Array:
    rows, columns = x.shape
    sums = device.empty(rows, x.dtype)
    program.tree_sum(device.array(x), sums, columns, **grid(device, 1, rows))
    return sums


def tree_sum(x: Values) -> Values:
    return np.asarray(x.sum(1, x.dtype))


def launch_running_sum(device: Device, program: Program, x: Values) -> Array:
    rows, columns = x.shape
    out = device.empty(x.shape, x.dtype)
    program.running_sum(device.array(x), out, columns, **grid(device, 1, rows))
    return out


def running_sum(x: Values) -> Values:
    return x.cumsum(1, x.dtype)


def launch_reverse(device: Device, program: Program, x: Values) -> Array:
    rows, columns = x.shape
    scratch, out = device.empty(x.shape, x.dtype), device.empty(x.shape, x.dtype)
    program.reverse_rows(device.array(x), scratch, out, columns, **grid(device, 1, rows))
    return out


ROWS = (Shape.of(3, 0), *MATRICES)
row = partial(Operation, source=SOURCE, inputs=make_matrix, types=[UINT], shapes=ROWS)
OPERATIONS = [
    row("transpose", launch=launch_transpose, reference=np.transpose, shapes=MATRICES),
    row("tree_sum", launch=launch_tree_sum, reference=tree_sum),
    row("running_sum", launch=launch_running_sum, reference=running_sum),
    row("reverse_rows", launch=launch_reverse, reference=np.fliplr),
]


@operation_cases(OPERATIONS)
def test_matches_reference(
    device: Device, rng: np.random.Generator, operation: Operation, scalar: Scalar, shape: Shape
) -> None:
    operation.check(device, rng, scalar, shape)


@cases(groups=[1, 37])
def test_local_arrays_overlap_neither_each_other_nor_another_groups(
    device: Device, rng: np.random.Generator, groups: int
) -> None:
    program = build(device, SOURCE, UINT)
    group = group_size(device)
    x = random_values(rng, np.uint32, groups, group)
    out = device.empty((*x.shape, 3), x.dtype)
    sized_by_host = LocalMemory(group + 1), LocalMemory(8 * group)
    program.separate_arrays(device.array(x), out, *sized_by_host, **grid(device, x.size))
    assert_close(out.get(), np.stack([x >> 8 & 0xFF, x, ~x], axis=-1)[:, ::-1])


@cases(columns=[7, 64])
def test_barrier_in_a_branch_that_the_whole_group_takes(
    device: Device, rng: np.random.Generator, columns: int
) -> None:
    program = build(device, SOURCE, UINT)
    rows, pitch = 3, columns + group_size(device)
    x, scratch, before = random_values(rng, np.uint32, 3, rows, pitch)
    out = device.array(before)
    buffers = device.array(x), device.array(scratch), out
    program.reverse_odd_rows(*buffers, columns, pitch, **grid(device, 1, rows))
    expected = before.copy()
    expected[::2, :columns] = x[::2, :columns]
    expected[1::2, :columns] = np.fliplr(x[1::2, :columns])
    assert_close(out.get(), expected)
