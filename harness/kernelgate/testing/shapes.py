"""Shapes that find bugs, and the ranges that cover them."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self, TypedDict

import numpy as np
import numpy.typing as npt

from kernelgate.device.api import Device
from kernelgate.testing.choices import Choice, full

#: The usual group size. Shapes are laid around it, since the case list cannot depend on a device.
GROUP = 64
#: A first, a middle and a last one.
SANITIZED_GROUPS = 3


def shrunk(device: Device, count: int, groups: int = SANITIZED_GROUPS) -> int:
    """`count`, but under a sanitizer at most so many groups. What is in the last one stays."""
    return min(count, (groups - 1) * GROUP + (count - 1) % GROUP + 1) if device.sanitized else count


def thinned(device: Device, values: npt.NDArray[Any]) -> npt.NDArray[Any]:
    """`values`, but under a sanitizer a `shrunk` sample of its rows. The length alone picks it."""
    count = len(values)
    if (kept := shrunk(device, count)) == count:
        return values
    return values[np.sort(np.random.default_rng(count).choice(count, kept, replace=False))]


@dataclass(frozen=True)
class Shape(Choice):
    """The extents of a case's inputs, and the settings that go with them, such as an axis."""

    extents: tuple[int, ...]
    options: Mapping[str, object] = field(default_factory=dict)

    @classmethod
    def of(cls, *extents: int, **options: object) -> Self:
        return cls(extents, options)

    def on(self, device: Device, groups: int = SANITIZED_GROUPS) -> Self:
        """The shape to run there: under a sanitizer, each long extent is `shrunk`."""
        return replace(self, extents=tuple(shrunk(device, each, groups) for each in self.extents))

    def __str__(self) -> str:
        options = (f"{name}={value}".replace(" ", "") for name, value in self.options.items())
        return "-".join(["x".join(map(str, self.extents)) or "scalar", *options])


#: One, a small prime, around one group, and a prime number over several groups.
SIZES = (
    *map(Shape.of, (1, 7, GROUP - 1, GROUP, GROUP + 1, 1009)),
    *full(*map(Shape.of, (2, 2 * GROUP - 1, 2 * GROUP, 2 * GROUP + 1, 4099, 65537))),
)

#: Rows and columns. Few are square, so that a swapped stride shows.
MATRICES = (
    Shape.of(1, 1),
    Shape.of(5, GROUP - 1),
    Shape.of(2, GROUP),
    Shape.of(3, GROUP + 1),
    Shape.of(GROUP + 3, 7),
    Shape.of(5, 1009),
    *full(Shape.of(1, 4099), Shape.of(257, 1), Shape.of(128, 128), Shape.of(131, 257)),
)


class Grid(TypedDict):
    global_size: tuple[int, ...]
    local_size: tuple[int, ...]


def group_size(device: Device, wanted: int = GROUP) -> int:
    """The largest power of two that is over neither `wanted` nor the device's limit."""
    limit = device.facts["max_group_size"]
    assert isinstance(limit, int)
    return 1 << (min(wanted, limit).bit_length() - 1)


def round_up(count: int, multiple: int) -> int:
    return -(-count // multiple) * multiple


def grid(device: Device, count: int, *outer: int) -> Grid:
    """A launch's sizes: `count` rounded up to whole groups, times up to two more dimensions."""
    group = group_size(device)
    return Grid(global_size=(round_up(count, group), *outer), local_size=(group, *[1] * len(outer)))
