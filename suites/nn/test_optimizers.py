"""One step of each optimizer, in place."""

from typing import Any

import numpy as np
import pytest

from kernelgate import Array, Device, Program
from kernelgate.testing import (
    DOUBLE,
    FLOAT,
    SIZES,
    Expected,
    Operation,
    Scalar,
    Shape,
    Values,
    full,
    operation_cases,
    random_values,
)

from .optimizers import ADAM, MOMENTUM, NESTEROV, SOURCE, Optimizer

pytestmark = pytest.mark.feature("tensor_kernels")

State = dict[str, Values]

SHAPES = (
    *(size if size.extents[0] in (0, 1, 65) else full(size)[0] for size in SIZES),
    Shape.of(1009, step=1),
    *full(Shape.of(1009, step=10_000)),
)


def one_step(optimizer: Optimizer) -> Operation:
    def make_state(
        rng: np.random.Generator, dtype: np.dtype[Any], n: int, step: int = 7
    ) -> tuple[State, Values, int]:
        # Some weights are so small that their rounding hides nothing of the change, and some
        # gradients so small that Adam's epsilon counts.
        weights, gradients = random_values(rng, dtype, 2, n) * 10 ** rng.uniform(-9, 0, (2, n))
        state = {slot: random_values(rng, dtype, n) * gradients for slot in optimizer.slots}
        if "squares" in state:
            state["squares"] **= 2
        if step == 1:
            state = {slot: np.zeros(n) for slot in state}
        gradients[5::16] = 0
        state = {name: x.astype(dtype) for name, x in {"weights": weights, **state}.items()}
        return state, gradients.astype(dtype), step

    def launch(
        device: Device, program: Program, state: State, gradients: Values, step: int
    ) -> dict[str, Array]:
        arrays = {name: device.array(values) for name, values in state.items()}
        optimizer.launch(device, program, arrays, device.array(gradients), step)
        return arrays

    def reference(state: State, gradients: Values, step: int) -> dict[str, Expected | Values]:
        after = optimizer.reference(state, gradients, step)
        return {name: values.expected(gradients.dtype) for name, values in after.items()}

    types = (FLOAT, *full(DOUBLE))
    return Operation(optimizer.name, SOURCE, make_state, launch, reference, types, SHAPES)


OPERATIONS = [one_step(optimizer) for optimizer in (MOMENTUM, NESTEROV, ADAM)]


@pytest.mark.gate("strict_math")  # The bounds follow the formulas as they are written.
@operation_cases(OPERATIONS)
def test_matches_reference(
    device: Device, rng: np.random.Generator, operation: Operation, scalar: Scalar, shape: Shape
) -> None:
    operation.check(device, rng, scalar, shape)
