"""Element-wise activations, from tiny arguments to saturation, infinity and NaN."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pytest

from kernelgate import Array, Device, Program
from kernelgate.testing import (
    FLOATS,
    SIZES,
    Expected,
    Operation,
    Scalar,
    Shape,
    Values,
    full,
    grid,
    operation_cases,
)

from .bounded import Bounded

pytestmark = pytest.mark.feature("tensor_kernels")

SOURCE = Path(__file__).with_name("activations.cl")
SPECIAL = (0.0, -0.0, 100, -100, 1000, -1000, np.inf, -np.inf, np.nan)


def make_values(rng: np.random.Generator, dtype: np.dtype[Any], n: int) -> tuple[Values]:
    x = rng.choice([-1, 1], n) * 2 ** rng.uniform(-12, 5, n)
    if n > len(SPECIAL):
        x[: len(SPECIAL)] = SPECIAL
    return (x.astype(dtype),)


def minus_size(x: Bounded) -> Bounded:
    return x.where(x.values < 0, -x)


def relu(x: Bounded) -> Bounded:
    return x.where(~(x.values < 0), 0)


def sigmoid(x: Bounded) -> Bounded:
    small = minus_size(x).exp()
    return small.where(x.values < 0, 1) / (small + 1)


FORMULAS: dict[str, Callable[[Bounded], Bounded]] = {
    "relu": relu,
    "leaky_relu": lambda x: (x * 0.01).where(x.values < 0, x),
    "elu": lambda x: minus_size(x).expm1().where(x.values < 0, x),
    "sigmoid": sigmoid,
    "silu": lambda x: x * sigmoid(x),
    "tanh": Bounded.tanh,
    "gelu": lambda x: x * 0.5 * ((x * math.sqrt(0.5)).erf() + 1),
    "softplus": lambda x: relu(x) + minus_size(x).exp().log1p(),
}

# The kernels share their indexing, so at `quick` one of them takes all the sizes.
FEW_SIZES = tuple(size if size.extents == (1009,) else full(size)[0] for size in SIZES)


def activation(name: str) -> Operation:
    def launch(device: Device, program: Program, x: Values) -> Array:
        out = device.empty(x.shape, x.dtype)
        program[f"apply_{name}"](device.array(x), out, x.size, **grid(device, x.size))
        return out

    def reference(x: Values) -> Expected | Values:
        return FORMULAS[name](Bounded.exact(x)).expected(x.dtype)

    sizes = SIZES if name == "relu" else FEW_SIZES
    gates = () if name in ("relu", "leaky_relu") else ("strict_math",)
    return Operation(name, SOURCE, make_values, launch, reference, FLOATS, sizes, gates=gates)


OPERATIONS = [activation(name) for name in FORMULAS]


@operation_cases(OPERATIONS)
def test_matches_reference(
    device: Device, rng: np.random.Generator, operation: Operation, scalar: Scalar, shape: Shape
) -> None:
    operation.check(device, rng, scalar, shape)
