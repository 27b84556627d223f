"""A family is a file of kernels, each of which is built in several variants."""

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from kernelgate import Device, Program
from kernelgate.testing import Choice, Grid, Values, build, group_size

Words = TypeVar("Words", int, Values)

#: The ways in which family.h spells a loop.
LOOPS = ("for", "while", "goto", "do", "forever")
#: How many groups a launch has, in any number of dimensions.
GROUPS = 4


@dataclass(frozen=True)
class Named(Choice):
    """A name that may have a level or gates."""

    name: str

    def __str__(self) -> str:
        return self.name


def named(quick: Sequence[str], every: Sequence[str]) -> list[Named]:
    return [Named(name, level="quick" if name in quick else "full") for name in every]


@dataclass(frozen=True)
class Variant(Choice):
    """One value on each axis of a family."""

    values: Mapping[str, str]

    def __str__(self) -> str:
        return "-".join(self.values.values())

    def __getitem__(self, axis: str) -> str:
        return self.values[axis]

    def build(self, device: Device, source: Path, **defines: object) -> Program:
        """With `loop="do"`, the macro LOOP_DO is defined."""
        chosen = {f"{axis}_{value}".upper(): 1 for axis, value in self.values.items()}
        return build(device, source, **chosen, **defines)


def variants(quick: int, **axes: Sequence[str]) -> list[Variant]:
    """Variants among which any two values meet. `quick` takes the first few of each axis."""

    def pairs(row: Sequence[str]) -> set[tuple[tuple[int, str], ...]]:
        return set(itertools.combinations(enumerate(row), min(2, len(axes))))

    rows = [tuple(values[i % len(values)] for values in axes.values()) for i in range(quick)]
    every = {row: pairs(row) for row in itertools.product(*axes.values())}
    unmet = set().union(*every.values()).difference(*map(pairs, rows))
    # The row that adds most goes first. What a row adds only falls, so one pass serves each gain.
    for gain in range(max(map(len, every.values())), 0, -1):
        for row, met in every.items():
            if len(met & unmet) == gain:
                rows.append(row)
                unmet -= met
    return [
        Variant(dict(zip(axes, row, strict=True)), level="quick" if i < quick else "full")
        for i, row in enumerate(rows)
    ]


def four_groups(device: Device, shape: str) -> tuple[Grid, int]:
    """The range of GROUPS groups of a shape such as "5x3", and the work-items in one."""
    local = [int(extent) for extent in shape.split("x")]
    while math.prod(local) > group_size(device):
        local[local.index(max(local))] //= 2
    counts = {1: (4,), 2: (2, 2), 3: (2, 1, 2)}[len(local)]
    whole = tuple(count * size for count, size in zip(counts, local, strict=True))
    return Grid(global_size=whole, local_size=tuple(local)), math.prod(local)


def stir(state: Words, word: Words | int) -> Words:
    """As in family.h."""
    stirred: Words = ((state ^ state >> 15) * 2654435761 + word) & 0xFFFFFFFF
    return stirred


def rounds(control: int) -> range:
    return range(control & 7)


def chosen(control: int, index: int) -> int:
    return control >> (4 + index) & 1
