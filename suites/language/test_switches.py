"""A switch, for each type of key and spacing of labels."""

from collections.abc import Callable
from functools import reduce
from pathlib import Path

import numpy as np
import pytest

from kernelgate import Device, assert_close
from kernelgate.testing import CHAR, INT, LONG, USHORT, build, cases, grid, round_up

from .family import Variant, stir, variants
from .literals import literal

pytestmark = pytest.mark.feature("control_flow")

SOURCE = Path(__file__).with_name("switches.cl")
SCALARS = {scalar.name: scalar for scalar in (LONG, INT, CHAR, USHORT)}
#: Eight labels, from a type's least and greatest values.
SPACINGS: dict[str, Callable[[int, int], list[int]]] = {
    "spread": lambda low, high: [low + (high - low) // 7 * i for i in range(8)],
    "dense": lambda low, high: [max(low, -3) + i for i in range(8)],
    "gaps": lambda low, high: [1, 2, 5, 9, 14, 31, 32, 63],
    "ends": lambda low, high: [*range(low, low + 4), *range(high - 3, high + 1)],
}


def values(place: int, label: int | None, _: int | None) -> int:
    return 5 if label is None else (17, 4, 900, 0, 65536, 33, 2, 71)[label]


def falling_through(place: int, label: int | None, _: int | None) -> int:
    order = (6, 0, 3, None, 7, 1, 4)
    return reduce(stir, range(order.index(label if label in order else None), 7), place)


def shared_and_nested(place: int, label: int | None, neighbour: int | None) -> int:
    if label in (0, 2, 5, 7):
        return 11 if neighbour in (1, 2) else 21
    return 30 if label == 3 else 0


#: Each takes a work-item's place, and the number of the label that its key and its neighbour's is.
MODELS = {model.__name__: model for model in (values, falling_through, shared_and_nested)}


@cases(kernel=MODELS, variant=variants(quick=2, key=list(SCALARS), labels=list(SPACINGS)))
def test_a_switch_finds_its_label(device: Device, kernel: str, variant: Variant) -> None:
    scalar = SCALARS[variant["key"]]
    low, high = int(np.iinfo(scalar.dtype).min), int(np.iinfo(scalar.dtype).max)
    labels = SPACINGS[variant["labels"]](low, high)
    macros = {f"L{i}": literal(scalar, label) for i, label in enumerate(labels)}
    program = build(device, SOURCE, scalar, **macros)

    # Near misses, and keys that would match if their upper bits were dropped.
    steps = (1, -1, 64, 2**8, 2**16, 2**32, -(2**32))
    keys = [key for first in labels for second in labels[:4] for key in (first, second)]
    keys += [label + step for label in labels for step in steps if low <= label + step <= high]
    keys += [0] * (round_up(len(keys), 64) - len(keys))
    out = device.empty(len(keys), np.uint32)
    program[kernel](device.array(keys, scalar.dtype), out, **grid(device, len(keys)))

    found = [labels.index(key) if key in labels else None for key in keys]
    expected = [MODELS[kernel](place, label, found[place ^ 1]) for place, label in enumerate(found)]
    assert_close(out.get(), np.array(expected, np.uint32))
