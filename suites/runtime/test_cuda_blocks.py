"""Warp shuffles and votes, and dynamic shared memory."""

from pathlib import Path

import numpy as np
import pytest

from kernelgate import Device, Program, assert_close
from kernelgate.testing import GROUP, SIZES, UINT, ULONG, Scalar, Shape, cases, grid, random_values

pytestmark = pytest.mark.only_on("cuda", reason="it is CUDA source")

SOURCE = Path(__file__).with_name("blocks.cu")
WARP = 32
STATIC_BYTES = 4 * GROUP


def build_blocks(device: Device, scalar: Scalar = UINT) -> Program:
    return device.build(SOURCE, {"GROUP": GROUP, "WORD": f"unsigned {scalar.name[1:]}"})


@pytest.mark.feature("subgroups")
@cases(
    scalar=[UINT, ULONG],
    shape=[Shape.of(w, distance=d) for w, d in [(32, 1), (32, 16), (32, 31), (8, 3), (2, 1)]],
)
def test_shuffles_read_the_right_lane(
    device: Device, rng: np.random.Generator, scalar: Scalar, shape: Shape
) -> None:
    program = build_blocks(device, scalar)
    (width,), distance = shape.extents, shape.options["distance"]
    assert isinstance(distance, int)
    x = random_values(rng, scalar.dtype, 3 * GROUP)
    sources = rng.integers(0, WARP, x.size, np.int32)
    out = device.empty((x.size, 4), x.dtype)
    buffers = device.array(x), device.array(sources), out
    program.shuffle(*buffers, distance, width, **grid(device, x.size))
    me = np.arange(x.size)
    lane = me % width
    read = [
        me - lane + sources % width,
        np.where(lane >= distance, me - distance, me),
        np.where(lane + distance < width, me + distance, me),
        me ^ distance,
    ]
    assert_close(out.get(), x[np.stack(read, axis=1)])


@pytest.mark.feature("subgroups")
@cases(shape=SIZES)
def test_votes_count_the_lanes_in_the_mask(
    device: Device, rng: np.random.Generator, shape: Shape
) -> None:
    program = build_blocks(device)
    (n,) = shape.extents
    warp, lane = np.divmod(np.arange(n), WARP)
    # Warps take turns: mixed, all, none, only the last lane, all but the last lane.
    agree = np.choose(warp % 5, [rng.random(n) < 0.5, True, False, lane == 31, lane != 31])
    wishes = (agree * rng.choice([1, -1, 256], n)).astype(np.int32)
    out = device.empty((n, 3), np.uint32)
    program.vote(device.array(wishes), out, n, **grid(device, n))
    ballots = np.bincount(warp, agree * 2.0**lane)[warp]
    voters = np.bincount(warp, 2.0**lane)[warp]
    expected = np.stack([ballots, ballots != 0, ballots == voters], axis=1)
    assert_close(out.get(), expected.astype(np.uint32))


@pytest.mark.feature("barriers")
@cases(size=[4, 4036, "max_shared_memory_per_block", "max_shared_memory_per_block_optin"])
def test_dynamic_shared_memory_holds_a_row(
    device: Device, rng: np.random.Generator, size: int | str
) -> None:
    """A name is that of a device attribute, and the block then takes all that it allows."""
    program = build_blocks(device)
    if isinstance(size, str):
        limit: int = device.call(lambda native, name: getattr(native.device, name), size)
        size = limit - STATIC_BYTES
    rows, columns = 5, size // 4
    x = random_values(rng, np.uint32, rows, columns)
    out, marks = device.empty(x.shape, x.dtype), device.empty((rows, GROUP), x.dtype)
    sizes = grid(device, rows * GROUP)
    program.reverse_rows(device.array(x), out, marks, columns, shared_bytes=size, **sizes)
    assert_close(out.get(), np.fliplr(x), what="dynamic")
    assert_close(marks.get(), x[:, :1] + np.arange(GROUP, dtype=x.dtype)[::-1], what="static")
