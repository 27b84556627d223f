"""Values reach the device and come back unchanged: in buffers, through kernels, as arguments."""

from pathlib import Path
from typing import Any

import numpy as np
import pytest

from kernelgate import Array, Device, Program, assert_close
from kernelgate.testing import (
    DOUBLE,
    FLOAT,
    LONG,
    SHORT,
    SIZES,
    UCHAR,
    Operation,
    Scalar,
    Shape,
    Values,
    build,
    cases,
    full,
    grid,
    operation_cases,
    random_values,
)

pytestmark = pytest.mark.feature("runtime")

SOURCE = Path(__file__).with_name("copies.cl")
TYPES = (UCHAR, FLOAT, *full(SHORT, LONG, DOUBLE))


def make_values(rng: np.random.Generator, dtype: np.dtype[Any], n: int) -> tuple[Values]:
    x = random_values(rng, dtype, n)
    if dtype.kind == "f":  # A move is not arithmetic: even a flushing device keeps these.
        special = [-0.0, np.finfo(dtype).smallest_subnormal, -np.inf, np.nan]
        x[1:5] = special[: x[1:5].size]
    return (x,)


def launch_copy(device: Device, program: Program, x: Values) -> Array:
    out = device.empty(x.shape, x.dtype)
    program.copy(device.array(x), out, x.size, **grid(device, x.size))
    return out


def make_range(rng: np.random.Generator, dtype: np.dtype[Any], n: int) -> tuple[Any, ...]:
    """The target has other values on both sides of the range, which must survive."""
    return random_values(rng, dtype, n + 1), random_values(rng, dtype, n + 8), 1, 3


def launch_copy_range(
    device: Device, program: Program, x: Values, target: Values, start: int, to: int
) -> Array:
    out, n = device.array(target), x.size - start
    program.copy_range(device.array(x), out, start, to, n, **grid(device, (n + 3) // 4))
    return out


def copy_range(x: Values, target: Values, start: int, to: int) -> Values:
    return np.concatenate([target[:to], x[start:], target[to + x.size - start :]])


OPERATIONS = [
    Operation("copy", SOURCE, make_values, launch_copy, np.copy, TYPES),
    Operation("copy_range", SOURCE, make_range, launch_copy_range, copy_range, TYPES),
]


@operation_cases(OPERATIONS)
def test_matches_reference(
    device: Device, rng: np.random.Generator, operation: Operation, scalar: Scalar, shape: Shape
) -> None:
    operation.check(device, rng, scalar, shape)


@cases(shape=[*SIZES, *full(Shape.of(2**25 + 1))])
def test_a_buffer_holds_the_bytes_last_written_to_it(
    device: Device, rng: np.random.Generator, shape: Shape
) -> None:
    first, second, other = random_values(rng, np.uint8, 3, *shape.extents)
    buffer, neighbour = device.array(first), device.array(other)
    assert_close(buffer.get(), first, what="as made")
    buffer.set(second)
    assert_close(buffer.get(), second, what="overwritten")
    assert_close(neighbour.get(), other, what="another buffer")


def test_arguments_of_every_width_arrive_whole(device: Device) -> None:
    program = build(device, SOURCE)
    a, b, c, e, g, h = -0x7B, -0x123456789ABCDEF, 0xFEDC, 0xF1, -0x7654, 0xFEDCBA98
    d, f = np.float32(-0.1), np.array([-1, 2, -(2**31), 2**31 - 1], np.int32)
    integers, real = device.empty(10, np.int64), device.empty(1, np.float32)
    program.echo_arguments(a, b, c, d, e, f, g, h, integers, real, global_size=1, local_size=1)
    assert_close(integers.get(), [a, b, c, e, *f.tolist(), g, h])
    assert_close(real.get(), [d])
