"""Kinds of image, samplers, and the formulas of OpenCL C's "Image Addressing and Filtering"."""

import itertools
from dataclasses import dataclass

import numpy as np

import kernelgate
from kernelgate.testing import Choice, Values


@dataclass(frozen=True)
class Kind(Choice):
    #: `2d_array` stands for `image2d_array_t`.
    name: str
    #: Width first. An array's last extent counts its layers.
    extents: tuple[int, ...]

    def __str__(self) -> str:
        return self.name

    @property
    def axes(self) -> int:
        """The coordinates that are addressed and filtered, which a layer is not."""
        return int(self.name[0])

    def texels(self) -> Values:
        """The coordinates of every texel, in the order of memory."""
        return np.indices(self.extents[::-1]).reshape(len(self.extents), -1)[::-1].T


@dataclass(frozen=True)
class Sampler(Choice):
    #: "normalised" or "unnormalised" floats, or "integer".
    coordinates: str
    addressing: str
    filter: str

    def __str__(self) -> str:
        return f"{self.coordinates}-{self.addressing}-{self.filter}"

    @property
    def is_normalised(self) -> bool:
        return self.coordinates == "normalised"

    @property
    def argument(self) -> kernelgate.Sampler:
        return kernelgate.Sampler(
            normalized_coords=self.is_normalised,
            addressing=self.addressing.lower(),
            filter=self.filter.lower(),
        )

    @property
    def is_legal(self) -> bool:
        if "REPEAT" in self.addressing:
            return self.is_normalised
        return self.filter == "NEAREST" or self.coordinates != "integer"


def random_points(rng: np.random.Generator, kind: Kind, sampler: Sampler, count: int) -> Values:
    """Coordinates on a grid of quarter texels: half near the image, half up to two images away."""
    columns = []
    for size in kind.extents[: kind.axes]:
        if sampler.addressing == "NONE":  # Every texel that is read must exist.
            margin = 2 if sampler.filter == "LINEAR" else 0
            quarters = rng.integers(margin, 4 * size - margin, count)
        else:
            reach = rng.choice([4, 8 * size], count)
            quarters = rng.integers(-reach, 4 * size + reach, endpoint=True)
        # Scaling has no specified precision, so those points stay an eighth off a texel's edge.
        columns.append((quarters + 0.5) / 4 / size if sampler.is_normalised else quarters / 4)
    for layers in kind.extents[kind.axes :]:
        # No ties: revisions of the specification round them differently.
        columns.append(rng.integers(-1, layers + 1, count) + rng.choice([-0.25, 0, 0.25], count))
    points = np.stack(columns, 1)
    if sampler.coordinates == "integer":
        return np.asarray(np.floor(points), np.int32)
    return points.astype(np.float32)


def sample(colors: Values, border: Values, kind: Kind, sampler: Sampler, points: Values) -> Values:
    """`colors` has a row for each texel, in the order of memory."""
    columns = points.astype(np.float64).T
    taps = [_taps(sampler, columns[axis], kind.extents[axis]) for axis in range(kind.axes)]
    for layers in kind.extents[kind.axes :]:
        taps.append([(np.clip(np.rint(columns[-1]), 0, layers - 1), np.ones(len(points)))])
    terms = []
    for corner in itertools.product(*taps):
        index = np.array([index for index, _ in corner], int)
        inside = ((index.T >= 0) & np.less(index.T, kind.extents)).all(1)
        place = np.ravel_multi_index(tuple(index), kind.extents, mode="clip", order="F")
        weight = np.prod([weight for _, weight in corner], 0)
        terms.append(weight[:, None] * np.where(inside[:, None], colors[place], border))
    return np.asarray(sum(terms[1:], terms[0]))  # A sum from 0 would lose the sign of -0.


def _taps(sampler: Sampler, s: Values, size: int) -> list[tuple[Values, Values]]:
    """The texel indices along one axis, with their weights. One outside stands for the border."""
    if sampler.addressing == "REPEAT":
        s = s - np.floor(s)
    elif sampler.addressing == "MIRRORED_REPEAT":
        s = abs(s - 2 * np.rint(s / 2))
    u = s * size if sampler.is_normalised else s
    if sampler.filter == "NEAREST":
        taps = [(np.floor(u), np.ones_like(u))]
    else:
        first, fraction = np.divmod(u - 0.5, 1)
        taps = [(first, 1 - fraction), (first + 1, fraction)]
    if sampler.addressing == "REPEAT":
        return [(index % size, weight) for index, weight in taps]
    if sampler.addressing in ("CLAMP_TO_EDGE", "MIRRORED_REPEAT"):
        return [(np.clip(index, 0, size - 1), weight) for index, weight in taps]
    return taps
