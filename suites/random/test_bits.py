"""Philox4x32 and Philox4x64, bit for bit."""

from pathlib import Path
from typing import Any

import numpy as np
import pytest

from kernelgate import Array, Device, Program, assert_close
from kernelgate.testing import (
    GROUP,
    SIZES,
    UINT,
    ULONG,
    Operation,
    Scalar,
    Shape,
    Values,
    build,
    cases,
    grid,
    operation_cases,
    random_values,
)

from .philox import KNOWN_INPUTS, ROUNDS, KnownInput, known_answer, stream

pytestmark = pytest.mark.feature("tensor_kernels")

SOURCE = Path(__file__).with_name("bits.cl")
WORDS = (UINT, ULONG)


def make_stream(
    rng: np.random.Generator, dtype: np.dtype[Any], n: int, *, carries: int = 0
) -> tuple[Values, Values, int]:
    """A counter, whose first `carries` words overflow after five blocks, and a key."""
    counter = random_values(rng, dtype, 4)
    if carries:
        counter[:carries] = np.iinfo(dtype).max
        counter[0] -= 4
    return counter, random_values(rng, dtype, 2), n


def launch_stream(
    device: Device, program: Program, counter: Values, key: Values, n: int, rounds: int = ROUNDS
) -> Array:
    out, sizes = device.empty(n, key.dtype), grid(device, -(-n // 4))
    program.random_bits(device.array(counter), device.array(key), out, n, rounds, **sizes)
    return out


def make_range(rng: np.random.Generator, dtype: np.dtype[Any], n: int) -> tuple[Any, ...]:
    low, high = sorted(map(int, random_values(rng, dtype, 2)))
    return *make_stream(rng, dtype, n), low, high - low


def launch_integers(
    device: Device, program: Program, counter: Values, key: Values, n: int, low: int, count: int
) -> Array:
    words = launch_stream(device, program, counter, key, n)
    program.scale_to_range(words, n, low, count, **grid(device, n))
    return words


def integers(counter: Values, key: Values, n: int, low: int, count: int) -> Values:
    words = stream(counter, key, n).tolist()
    return np.array([low + word * count // 256**key.itemsize for word in words], key.dtype)


STREAMS = [
    *SIZES,
    Shape.of(4 * GROUP + 1),
    *(Shape.of(67, carries=words) for words in (1, 2, 3, 4)),
]

OPERATIONS = [
    Operation("philox", SOURCE, make_stream, launch_stream, stream, WORDS, STREAMS),
    Operation(
        "uniform_int",
        SOURCE,
        make_range,
        launch_integers,
        integers,
        WORDS,
        [Shape.of(1009)],
    ),
]


@cases(scalar=WORDS, rounds=(7, 10), given=KNOWN_INPUTS)
def test_known_answer(device: Device, scalar: Scalar, rounds: int, given: KnownInput) -> None:
    counter, key, answer = known_answer(8 * scalar.dtype.itemsize, rounds, given)
    block = launch_stream(device, build(device, SOURCE, scalar), counter, key, 4, rounds)
    assert_close(block.get(), answer)


@operation_cases(OPERATIONS)
def test_matches_reference(
    device: Device, rng: np.random.Generator, operation: Operation, scalar: Scalar, shape: Shape
) -> None:
    operation.check(device, rng, scalar, shape)
