"""Inputs for operations along an axis. The lines of one tensor take turns at the hard cases."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from kernelgate.testing import FLOATS, INTEGERS, Values, accumulator, random_values

Type = np.dtype[Any]
Pattern = Callable[[np.random.Generator, Type, int], Values]

NUMBERS = (*FLOATS, *INTEGERS)


def limits(dtype: Type) -> tuple[float, float]:
    if dtype.kind == "f":
        return -math.inf, math.inf
    return np.iinfo(dtype).min, np.iinfo(dtype).max


def whole(rng: np.random.Generator, dtype: Type, n: int) -> Values:
    """Full of ties. No term is zero, so a lost one shows."""
    return np.asarray(rng.choice([-3, -2, -1, 1, 2, 3], n).astype(dtype))


def subnormal(rng: np.random.Generator, dtype: Type, n: int) -> Values:
    """Every partial sum is subnormal too. Not for half, where OpenCL makes them optional."""
    if dtype not in (np.float32, np.float64):
        return whole(rng, dtype, n)
    return np.asarray(whole(rng, dtype, n) * np.finfo(dtype).smallest_subnormal)


def rising_negatives(rng: np.random.Generator, dtype: Type, n: int) -> Values:
    """The largest is last, and loses to a padding of zeros."""
    return np.sort(-abs(random_values(rng, dtype, n)), kind="stable")


def falling_positives(rng: np.random.Generator, dtype: Type, n: int) -> Values:
    return np.sort(abs(random_values(rng, dtype, n)), kind="stable")[::-1]


def close_together(rng: np.random.Generator, dtype: Type, n: int) -> Values:
    """Values that a comparison in a narrower type cannot tell apart."""
    steps = rng.integers(0, 100, n).astype(dtype)
    if dtype.kind == "f":
        return np.asarray(1 + steps * np.finfo(dtype).eps)
    return np.asarray(np.iinfo(dtype).max - steps)


def all_lowest(rng: np.random.Generator, dtype: Type, n: int) -> Values:
    return np.full(n, limits(dtype)[0], dtype)


def all_highest(rng: np.random.Generator, dtype: Type, n: int) -> Values:
    return np.full(n, limits(dtype)[1], dtype)


def sprinkled(*specials: float, over: Pattern = random_values) -> Pattern:
    """A pattern with each of `specials` at a random place, if the type is a float."""

    def pattern(rng: np.random.Generator, dtype: Type, n: int) -> Values:
        line = over(rng, dtype, n)
        if dtype.kind == "f":
            places = rng.permutation(n)[: len(specials)]
            line[places] = specials[: places.size]
        return line

    return pattern


TERMS: Sequence[Pattern] = (
    whole,
    random_values,
    subnormal,
    sprinkled(math.inf),
    sprinkled(math.inf, -math.inf),
    sprinkled(math.nan),
)

KEYS: Sequence[Pattern] = (
    random_values,
    whole,
    sprinkled(math.nan, math.inf, -math.inf, math.nan, 0.0, -0.0, 0.0, -math.nan),
    rising_negatives,
    falling_positives,
    close_together,
    all_lowest,
    all_highest,
)


def along_axis(patterns: Sequence[Pattern]) -> Callable[..., tuple[Values, int]]:
    """An operation's `inputs`, which gives a tensor and the axis."""

    def inputs(
        rng: np.random.Generator, dtype: Type, *extents: int, axis: int = -1
    ) -> tuple[Values, int]:
        axis %= len(extents)
        tensor = np.empty(extents, dtype)
        lines = np.moveaxis(tensor, axis, -1)
        for turn, index in enumerate(np.ndindex(lines.shape[:-1])):
            lines[index] = patterns[turn % len(patterns)](rng, dtype, extents[axis])
        return tensor, axis

    return inputs


def sums_are_exact(x: Values, axis: int) -> Values:
    """For each line: is every partial sum, in any order, a value of the accumulator's type?

    It is if the terms are multiples of one unit, and their sizes add up to no more units than
    the significand can count.
    """
    form = np.finfo(accumulator(x.dtype))
    sizes = abs(np.where(np.isfinite(x), x, 0).astype(np.float64))
    total = sizes.sum(axis)
    whole_numbers = (sizes % 1 == 0).all(axis) & (total <= 2.0**form.nmant)
    return np.asarray(whole_numbers | (total < form.smallest_normal))
