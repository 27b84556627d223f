"""Every integer atomic function, on global and local memory, with the old value that it returns.

The order of the work-items is free, so there is no one right answer. The results are right if
some order, taken one work-item at a time, gives all of them.
"""

from dataclasses import replace
from pathlib import Path

import numpy as np

from kernelgate import Device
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
)
from kernelgate.testing.atomics import FUNCTIONS, Function, assert_serial

SOURCE = Path(__file__).with_name("functions.cl")
CELLS = 5


TYPES = [
    replace(INT, gates=("int32_atomics",)),
    replace(UINT, gates=("int32_atomics",)),
    replace(LONG, gates=("int64_atomics",)),
    *full(replace(ULONG, gates=("int64_atomics",))),
]
COUNTS = [
    *map(Shape.of, (GROUP + 1, 1009)),
    *full(*map(Shape.of, (0, 1, GROUP - 1, GROUP, 16411))),
]


@cases(operation=FUNCTIONS, space=["global", "local"], scalar=TYPES, shape=COUNTS)
def test_some_serial_order_gives_the_results(
    device: Device,
    rng: np.random.Generator,
    operation: Function,
    space: str,
    scalar: Scalar,
    shape: Shape,
) -> None:
    program = build(device, SOURCE, scalar, CELLS=CELLS)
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
