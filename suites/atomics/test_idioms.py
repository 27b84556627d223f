"""What frameworks build from atomic functions: counters, and sums and exchanges of floats."""

from pathlib import Path
from typing import Any

import numpy as np

from kernelgate import Array, Device, Program
from kernelgate.numerics.bounds import sum_bound
from kernelgate.testing import (
    GROUP,
    MATRICES,
    Expected,
    Operation,
    Scalar,
    Shape,
    Values,
    full,
    grid,
    operation_cases,
    random_values,
)

SOURCE = Path(__file__).with_name("idioms.cl")
GATES = ("int32_atomics",)


def make_counts(_: np.random.Generator, __: np.dtype[Any], n: int, rounds: int) -> tuple[int, int]:
    return n, rounds


def launch_tickets(device: Device, program: Program, n: int, rounds: int) -> dict[str, Array]:
    counter, tickets = device.zeros(1, np.int32), device.empty(n * rounds, np.int32)
    program.draw_tickets(counter, tickets, n, rounds, **grid(device, n))
    return {"counter": counter, "tickets": tickets}


def tickets(n: int, rounds: int) -> dict[str, Expected]:
    return {
        "counter": Expected([n * rounds]),
        "tickets": Expected(np.arange(n * rounds, dtype=np.int32), ordered=False),
    }


def make_floats(rng: np.random.Generator, dtype: np.dtype[Any], *shape: int) -> tuple[Values]:
    return (random_values(rng, dtype, *shape),)


def launch_add(device: Device, program: Program, x: Values) -> Array:
    sums = device.zeros(len(x), x.dtype)
    program.add_floats(device.array(x.T), sums, len(x), x.size, **grid(device, x.size))
    return sums


def add(x: Values) -> Expected:
    return Expected(x.sum(1, np.float64), bound=sum_bound(x, 1))


def make_exchange(rng: np.random.Generator, dtype: np.dtype[Any], n: int) -> tuple[Values, Values]:
    return random_values(rng, dtype, n), random_values(rng, dtype, 1)


def launch_exchange(device: Device, program: Program, x: Values, initial: Values) -> Values:
    cell, old = device.array(initial), device.empty(x.shape, x.dtype)
    program.exchange_floats(device.array(x), cell, old, x.size, **grid(device, x.size))
    return np.concatenate([cell.get(), old.get()])


def exchange(x: Values, initial: Values) -> Expected:
    """No value is lost and none is doubled."""
    return Expected(np.concatenate([x, initial]), ordered=False)


OPERATIONS = [
    Operation(
        "draw_tickets",
        SOURCE,
        make_counts,
        launch_tickets,
        tickets,
        shapes=[
            Shape.of(1, 1),
            Shape.of(GROUP + 1, 3),
            Shape.of(1009, 32),
            *full(Shape.of(16411, 64)),
        ],
        gates=GATES,
    ),
    Operation("add_floats", SOURCE, make_floats, launch_add, add, shapes=MATRICES, gates=GATES),
    Operation("exchange_floats", SOURCE, make_exchange, launch_exchange, exchange, gates=GATES),
]


@operation_cases(OPERATIONS)
def test_matches_reference(
    device: Device, rng: np.random.Generator, operation: Operation, scalar: Scalar, shape: Shape
) -> None:
    operation.check(device, rng, scalar, shape)
