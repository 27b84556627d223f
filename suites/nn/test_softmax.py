"""Softmax and its logarithm along rows, with logits that a naive exp cannot take, and masks."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pytest

from kernelgate import Array, Device, Program
from kernelgate.testing import (
    FLOATS,
    MATRICES,
    Expected,
    Operation,
    Scalar,
    Shape,
    Values,
    grid,
    operation_cases,
    random_values,
)

from .bounded import Bounded

pytestmark = pytest.mark.feature("tensor_kernels")

SOURCE = Path(__file__).with_name("softmax.cl")


def make_logits(
    rng: np.random.Generator, dtype: np.dtype[Any], rows: int, columns: int, extreme: bool = False
) -> tuple[Values]:
    x = random_values(rng, dtype, rows, columns)
    if extreme:  # exp(1000) overflows even in double.
        x[0] += 1000
        x[1] -= 1000
        x[2, -1] = 1000
        x[3, : columns // 2] = -np.inf
    return (x,)


def normalise_rows(device: Device, program: Program, x: Array, *, logarithm: bool) -> Array:
    rows, columns = x.shape
    y = device.empty(x.shape, x.dtype)
    program.softmax(x, y, columns, int(logarithm), **grid(device, 1, rows))
    return y


def launch(device: Device, program: Program, x: Values, *, logarithm: bool) -> Array:
    return normalise_rows(device, program, device.array(x), logarithm=logarithm)


def shifted(x: Bounded) -> Bounded:
    """Each row less its largest value, which is off by no more than the row's largest error."""
    largest = x.values.max(1, keepdims=True, initial=-np.inf)
    return x - Bounded(largest, x.error.max(1, keepdims=True, initial=0), x.working)


def log_probabilities(x: Bounded) -> Bounded:
    x = shifted(x)
    return x - x.exp().sum(1).log()


def softmax(x: Values) -> Expected | Values:
    powers = shifted(Bounded.exact(x)).exp()
    return (powers / powers.sum(1)).expected(x.dtype)


def log_softmax(x: Values) -> Expected | Values:
    return log_probabilities(Bounded.exact(x)).expected(x.dtype)


SHAPES = (Shape.of(3, 0), *MATRICES, Shape.of(4, 131, extreme=True))

OPERATIONS = [
    Operation(
        "softmax", SOURCE, make_logits, partial(launch, logarithm=False), softmax, FLOATS, SHAPES
    ),
    Operation(
        "log_softmax",
        SOURCE,
        make_logits,
        partial(launch, logarithm=True),
        log_softmax,
        FLOATS,
        SHAPES,
    ),
]


@pytest.mark.gate("strict_math", "nonfinite")  # The kernel starts from -INFINITY.
@operation_cases(OPERATIONS)
def test_matches_reference(
    device: Device, rng: np.random.Generator, operation: Operation, scalar: Scalar, shape: Shape
) -> None:
    operation.check(device, rng, scalar, shape)
