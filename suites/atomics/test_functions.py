"""Every integer atomic function, on global and local memory, with the old value that it returns.

The order of the work-items is free, so there is no one right answer. The results are right if
some order, taken one work-item at a time, gives all of them.
"""

from dataclasses import replace
from pathlib import Path

import numpy as np

from kernelgate import Device, Program, assert_close
from kernelgate.testing import (
    GROUP,
    INT,
    LONG,
    UINT,
    ULONG,
    Scalar,
    Shape,
    build,
    cases,
    full,
    grid,
    group_size,
    shrunk,
)
from kernelgate.testing.atomics import FUNCTIONS, AtomicFunction, assert_serial

SOURCE = Path(__file__).with_name("functions.cl")
CELLS = 5
#: Half a million steps take some milliseconds, in which a CPU's other threads have time to join.
CONTENDERS, QUICK_ROUNDS, FULL_ROUNDS = 64 * GROUP, 128, 2048
#: On a busy machine they share a core until a long launch makes Linux move one. So the rounds
#: double until work-items overtake each other more often than taking turns on a core explains.
ENOUGH_OVERTAKEN, MOST_ROUNDS = 1000, 32768


TYPES = [
    replace(INT, gates=("int32_atomics",)),
    replace(UINT, gates=("int32_atomics",)),
    replace(LONG, gates=("int64_atomics",)),
    replace(ULONG, gates=("int64_atomics",)),
]
COUNTS = [
    *map(Shape.of, (GROUP + 1, 1009)),
    *full(*map(Shape.of, (1, GROUP - 1, GROUP, 16411))),
]


@cases(operation=FUNCTIONS, space=["global", "local"], scalar=TYPES, shape=COUNTS)
def test_some_serial_order_gives_the_results(
    device: Device,
    rng: np.random.Generator,
    operation: AtomicFunction,
    space: str,
    scalar: Scalar,
    shape: Shape,
) -> None:
    check_serial(device, rng, build_for(device, scalar), operation, space, scalar, shape)


@cases(function=FUNCTIONS, space=["global", "local"], scalar=TYPES[:2])
def test_the_atom_names_do_the_same_with_32_bits(
    device: Device, rng: np.random.Generator, function: AtomicFunction, space: str, scalar: Scalar
) -> None:
    program = build_for(device, scalar, extension_names=True)
    check_serial(device, rng, program, function, space, scalar, Shape.of(257))


@cases(function=FUNCTIONS, scalar=[*TYPES[:3], *full(TYPES[3])])
def test_no_step_is_lost_under_contention(
    device: Device, level: str, function: AtomicFunction, scalar: Scalar
) -> None:
    """A load and a store in place of one step pass the short cases, which one core finishes."""
    program = build_for(device, scalar)
    sizes = grid(device, shrunk(device, CONTENDERS))
    rounds = 2 if device.sanitized else QUICK_ROUNDS if level == "quick" else FULL_ROUNDS
    start = scalar.dtype.type(1 << 30)

    def contend(rounds: int) -> int:
        cell, tallies = device.array([start]), device.empty(sizes["global_size"], np.uint64)
        times = device.empty(sizes["global_size"], np.int32)
        program.contend(FUNCTIONS.index(function), rounds, start, cell, tallies, times, **sizes)
        moved = tallies.get().sum(keepdims=True).astype(scalar.dtype)
        assert_close(cell.get(), start + moved, what="the cell, against the sum of all steps")
        return int(times.get().sum())

    has_threads = device.facts.get("compute_units", 1) != 1 and not device.sanitized
    while contend(rounds) < ENOUGH_OVERTAKEN and has_threads and rounds < MOST_ROUNDS:
        rounds *= 2


def build_for(device: Device, scalar: Scalar, extension_names: bool = False) -> Program:
    return build(device, SOURCE, scalar, CELLS=CELLS, EXTENSION_NAMES=extension_names)


def check_serial(
    device: Device,
    rng: np.random.Generator,
    program: Program,
    operation: AtomicFunction,
    space: str,
    scalar: Scalar,
    shape: Shape,
) -> None:
    __tracebackhide__ = True
    (n,) = shape.on(device).extents
    owners = np.arange(n) // group_size(device) if space == "local" else np.zeros(n, int)
    slots = (owners * CELLS + rng.integers(0, CELLS, n)).astype(np.int32)
    cell_count = CELLS * (int(owners.max(initial=0)) + 1)
    values = operation.values(rng, scalar.dtype, 2 * n + cell_count)
    operands, comparands, initial = np.split(values, [n, 2 * n])

    cells, old = device.array(initial), device.empty(n, scalar.dtype)
    inputs = map(device.array, (slots, operands, comparands))
    program[f"on_{space}"](FUNCTIONS.index(operation), cells, *inputs, old, n, **grid(device, n))

    seen = old.get()
    assert_serial(slots, seen, operation.update(seen, operands, comparands), initial, cells.get())
