"""The room that a vector takes, above all one of three lanes (OpenCL C 1.2, 6.1.5 and 6.12.12)."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

from kernelgate import Device, assert_close
from kernelgate.testing import (
    CHAR,
    DOUBLE,
    FLOAT,
    INT,
    LONG,
    SHORT,
    UCHAR,
    UINT,
    ULONG,
    USHORT,
    Scalar,
    build,
    cases,
    grid,
    group_size,
    random_values,
)

from .family import Named
from .vector_types import WIDTHS, Vector

pytestmark = pytest.mark.feature("vectors")

ARRAYS_SOURCE = Path(__file__).with_name("vector_arrays.cl")
STEPS_SOURCE = Path(__file__).with_name("vector_steps.cl")
VECTORS = [
    Vector.of(INT, 3),
    *(Vector.of(scalar, 3, "full") for scalar in (CHAR, USHORT, LONG)),
    *(Vector.of(*each, "full") for each in ((UCHAR, 2), (CHAR, 4), (SHORT, 8), (UINT, 16))),
]


@dataclass(frozen=True)
class Types(Named):
    scalars: tuple[Scalar, ...]


@cases(
    types=[
        Types("ungated", (CHAR, UCHAR, SHORT, USHORT, INT, UINT, LONG, ULONG, FLOAT)),
        Types("double", (DOUBLE,), gates=DOUBLE.gates, level="full"),
    ]
)
def test_steps_and_sizes_count_the_padding(device: Device, types: Types) -> None:
    listed = " ".join(f"MEASURE_WIDTHS({scalar.name})" for scalar in types.scalars)
    program = build(device, STEPS_SOURCE, TYPES=listed)
    vectors = [Vector.of(scalar, width) for scalar in types.scalars for width in (1, *WIDTHS)]
    out = device.empty((len(vectors), 5), np.int32)
    room, two = device.zeros(3 * 128, np.uint8), device.array([2], np.int32)
    program.measure(room, two, out, global_size=1, local_size=1)
    for vector, measured in zip(vectors, out.get(), strict=True):
        size = vector.slots * vector.scalar.dtype.itemsize
        expected = np.array([vector.slots, vector.slots, size, 3 * size, 2 * size], np.int32)
        assert_close(measured, expected, what=f"steps and sizes of {vector}")


@cases(kernel=("through_spaces", "scalar_or_vector"), vector=VECTORS)
def test_arrays_of_vectors_keep_their_stride(
    device: Device, rng: np.random.Generator, kernel: str, vector: Vector
) -> None:
    # A program for each kernel, since a compiler is known to hang on one of them.
    program = build(device, ARRAYS_SOURCE, vector.scalar, V=vector, **{kernel.upper(): 1})
    n, dtype = 128, vector.scalar.dtype
    x = random_values(rng, dtype, n, vector.slots) | 1  # So that a decrement cannot overflow.
    for mode in (0, 1, 2):
        out = device.empty(x.shape, dtype)
        program[kernel](device.array([mode], np.uint32), device.array(x), out, **grid(device, n))
        actual = out.get()[:, : vector.width]
        if kernel == "through_spaces":
            groups = x.reshape(-1, group_size(device), vector.slots)
            expected = np.roll(groups, -mode, axis=1)[:, ::-1].reshape(x.shape)[:, : vector.width]
        elif mode:
            expected = x[:, : vector.width] - 1
        else:
            scalars, bits = x.ravel().tolist(), max(32, 8 * dtype.itemsize)
            expected = np.array([scalars[i] >> scalars[i + 1] % bits for i in range(n)], dtype)
            actual = out.get().ravel()[:n]
        assert_close(actual, expected, what=f"mode {mode}")
