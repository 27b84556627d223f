"""Every work-item of a range runs, and knows where it is."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pytest

from kernelgate import Device, Mismatch, assert_close
from kernelgate.testing import GROUP, Shape, Values, build, cases, full, group_size

pytestmark = pytest.mark.feature("work_items")

SOURCE = Path(__file__).with_name("geometry.cl")
ANSWERS = (
    "get_work_dim",
    "get_global_size",
    "get_local_size",
    "get_num_groups",
    "get_global_offset",
    "get_global_id",
    "get_local_id",
    "get_group_id",
)
#: The number of groups along each dimension, and the size of one.
RANGES = (
    Shape.of(1, local=(GROUP,)),
    Shape.of(17, local=(GROUP,)),
    Shape.of(3, 2, local=(7, 5)),
    Shape.of(5, 3, 2, local=(4, 2, 3)),
    Shape.of(1, 1, 1, local=(4, 2, 3)),
    Shape.of(3, 1, local=(GROUP, 1)),
    Shape.of(3, 2, 1, local=(7, 5, 1)),
    *full(
        Shape.of(1, local=(1,)),
        Shape.of(65537, local=(1,)),
        Shape.of(3, local=(GROUP + 1,)),
        Shape.of(3, 5, local=(16, 16)),
        Shape.of(2, 3, local=(1, GROUP)),
        Shape.of(3, 1, 7, local=(1, 1, 16)),
    ),
)


@cases(shape=RANGES)
def test_work_item_functions_describe_the_range(device: Device, shape: Shape) -> None:
    wanted = shape.options["local"]
    assert isinstance(wanted, tuple)
    local = list(wanted)
    while math.prod(local) > group_size(device, 1024):
        local[local.index(max(local))] //= 2
    whole = [groups * size for groups, size in zip(shape.on(device).extents, local, strict=True)]
    assert_describes(run(device, whole, local), whole, local)


@cases(
    shape=[Shape.of(6, 35), *full(Shape.of(1), Shape.of(1009), Shape.of(4096), Shape.of(9, 4, 5))]
)
def test_a_group_size_that_the_runtime_chooses_divides_the_range(
    device: Device, shape: Shape
) -> None:
    whole = shape.extents
    answers = run(device, whole, None)
    local = answers["get_local_size"][0, 0, 0, : len(whole)].tolist()
    if any(size < 1 or extent % size for extent, size in zip(whole, local, strict=True)):
        raise Mismatch(f"the runtime chose groups of {local}, which do not divide {list(whole)}")
    assert_describes(answers, whole, local)


def run(device: Device, whole: Sequence[int], local: Sequence[int] | None) -> dict[str, Values]:
    """Each function's answers, by z, y, x and the dimension asked about."""
    program = build(device, SOURCE)
    out = device.empty((*padded(whole)[::-1], 3, len(ANSWERS)), np.int32)
    program.describe(out, global_size=whole, local_size=local)
    return dict(zip(ANSWERS, np.moveaxis(out.get(), -1, 0), strict=True))


def assert_describes(
    answers: dict[str, Values], whole: Sequence[int], local: Sequence[int]
) -> None:
    extent, size = np.array(padded(whole)), np.array(padded(local))
    ids = np.moveaxis(np.indices(padded(whole)[::-1])[::-1], 0, -1)
    sizes: list[Any] = [len(whole), extent, size, extent // size]
    expected = [*sizes, 0, ids, ids % size, ids // size]
    for name, values in zip(ANSWERS, expected, strict=True):
        assert_close(answers[name], np.broadcast_to(values, ids.shape).astype(np.int32), what=name)


def padded(sizes: Sequence[int]) -> tuple[int, ...]:
    """A dimension that the range lacks has size 1."""
    return (*sizes, 1, 1)[:3]
