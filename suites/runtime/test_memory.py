"""Empty buffers, large buffers, unaligned copies and constant memory."""

from pathlib import Path

import numpy as np
import pytest

from kernelgate import Device, assert_close
from kernelgate.testing import Shape, build, cases, grid, group_size, random_values

pytestmark = pytest.mark.feature("memory")

SOURCE = Path(__file__).with_name("memory.cl")


@cases(shape=[Shape.of(0, 0), Shape.of(0, 65), Shape.of(7, 0)])
def test_a_kernel_runs_with_an_empty_buffer_among_its_arguments(
    device: Device, rng: np.random.Generator, shape: Shape
) -> None:
    program = build(device, SOURCE)
    a, b = (random_values(rng, np.uint32, count) for count in shape.extents)
    out = device.empty(a.size + b.size, np.uint32)
    sizes = grid(device, out.size + 1)
    program.join(device.array(a), a.size, device.array(b), b.size, out, **sizes)
    assert_close(out.get(), np.concatenate([a, b]))


def test_vectors_move_between_every_pair_of_byte_offsets(
    device: Device, rng: np.random.Generator
) -> None:
    program = build(device, SOURCE)
    rows, pieces, pitch = 16 * 16, 3, 64
    x, expected = random_values(rng, np.uint8, 2, rows, pitch)
    out = device.array(expected)
    program.copy_at_offsets(device.array(x), out, pitch, **grid(device, rows, pieces))
    for row in range(rows):
        expected[row, row % 16 :][: 16 * pieces] = x[row, row // 16 :][: 16 * pieces]
    assert_close(out.get(), expected)


@pytest.mark.gate("full_size")
@cases(
    shape=[
        Shape.of(2**24 + 3),
        Shape((2**28 + 3,), gates=("buffers_256mib",), level="full"),
        Shape((2**31 + 3,), gates=("buffers_2gib",), level="exhaustive"),
        Shape((2**32 + 3,), gates=("buffers_4gib",), level="exhaustive"),
    ]
)
def test_a_large_buffer_is_addressed_to_its_end(
    device: Device, rng: np.random.Generator, shape: Shape
) -> None:
    program = build(device, SOURCE)
    (size,) = shape.extents
    # One place in each of 127 stretches, and the last byte, whose offset needs the most bits.
    stretch = (size - 1) // 127
    places = np.append(np.arange(127) * stretch + rng.integers(0, stretch, 127), size - 1)
    first, second = rng.integers(1, 256, (2, places.size), np.uint8)
    large, where = device.zeros(size, np.uint8), device.array(places, np.uint64)
    for written, old in [(first, np.zeros_like(first)), (second, first)]:
        values = device.array(written)
        program.exchange_at(large, where, values, **grid(device, places.size))
        assert_close(values.get(), old, what="read by the kernel")
    whole = large.get()
    assert_close(whole[places], second, what="read by the host")
    assert_close(np.flatnonzero(whole), places, what="the places written")


@pytest.mark.level("full")
@pytest.mark.gate("full_size")
@cases(groups=[2**16 + 1, 2**18 + 1])
def test_a_large_range_fills_a_large_buffer(device: Device, groups: int) -> None:
    program = build(device, SOURCE)
    out = device.empty(groups * group_size(device), np.uint32)
    program.number(out, **grid(device, out.size))
    assert_close(out.get(), np.arange(out.size, dtype=np.uint32))


@cases(entries=[1, 8191])
def test_constant_memory_holds_the_programs_data_and_the_latest_argument(
    device: Device, rng: np.random.Generator, entries: int
) -> None:
    program = build(device, SOURCE)
    places = np.append(rng.integers(0, entries, 255), entries - 1).astype(np.int32)
    table, where = device.empty(entries, np.int32), device.array(places)
    built_in = [[2, 3, 5, 7, 251, 257, 65521], [99999, -1, -121], [30, -40]]
    for launch in ("first launch", "second launch"):
        values = random_values(rng, np.int32, entries)
        table.set(values)
        out = device.empty((places.size, 4), np.int32)
        program.look_up(table, where, out, **grid(device, places.size))
        columns = [np.take(each, places, mode="wrap") for each in (values.tolist(), *built_in)]
        assert_close(out.get(), np.stack(columns, axis=1).astype(np.int32), what=launch)
