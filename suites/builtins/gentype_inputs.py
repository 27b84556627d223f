"""Arguments for the built-ins that work lane by lane: edge values in every lane, then a sample."""

import math
from functools import cache
from typing import Any

import numpy as np

from kernelgate.testing import Values, holds_poison

#: Random values for each argument of each form.
SAMPLE = {"quick": 2048, "full": 1 << 15, "exhaustive": 1 << 18}


def operands(
    rng: np.random.Generator, dtype: np.dtype[Any], arity: int, width: int, level: str
) -> list[Values]:
    """Each combination of edge values meets each lane, beside unrelated neighbours."""
    combinations = _combinations(dtype, arity, level)
    count = combinations.shape[1]
    # Each lane starts somewhere else in the one shuffled order.
    order = rng.permutation(count).take(
        np.arange(count)[:, None] + rng.integers(0, count, width), mode="wrap"
    )
    drawn = sample(rng, dtype, (arity, SAMPLE[level] // width, width))
    if arity > 1:
        # Comparisons and differences turn on equal and adjacent values, which chance never gives.
        steps = rng.integers(-1, 14, drawn[1:].shape, np.int8)
        beside = _from_bits(bits_of(drawn[0]) + steps.astype(f"u{dtype.itemsize}"), dtype)
        drawn[1:] = np.where(steps <= 1, beside, drawn[1:])
    return list(np.concatenate([combinations.take(order, 1), drawn], 1))


@cache
def _combinations(dtype: np.dtype[Any], arity: int, level: str) -> Values:
    return np.array(np.meshgrid(*[edge_values(dtype, arity, level)] * arity)).reshape(arity, -1)


def edge_values(dtype: np.dtype[Any], arity: int, level: str = "quick") -> Values:
    """Fewer for more arguments. Above `quick`, every value if there are 65,536 combinations."""
    bits = 8 * dtype.itemsize
    if level != "quick" and bits * arity <= 16:
        return _from_bits(np.arange(1 << bits), dtype)
    top = 1 << bits - 1
    if dtype.kind == "f":
        info = np.finfo(dtype)
        sizes = [0, info.smallest_subnormal, 1, info.max, np.inf, np.nan]
        if arity < 3:
            tiny = info.smallest_normal
            sizes += [tiny - info.smallest_subnormal, tiny, 1 - info.epsneg, 1 + info.eps, 2]
        positive = np.array(sizes, dtype)
        return np.concatenate([positive, -positive])
    values = {0, 1, 2, -1, -2, top - 1, top, top + 1, 1 << bits // 2}
    if arity < 3:
        values |= {top - 2, top >> 1, (1 << bits // 2) - 1, bits - 1, bits, bits + 1, 31, 32}
    if arity < 2:
        values |= {s * (1 << k) + d for s in (1, -1) for k in range(bits) for d in (-1, 0, 1)}
    return _from_bits(np.array(sorted({x % (2 * top) for x in values}), np.uint64), dtype)


def sample(rng: np.random.Generator, dtype: np.dtype[Any], shape: tuple[int, ...]) -> Values:
    """Floats from every binade. Integers of the full length, and of every shorter one."""
    size = math.prod(shape)
    words = rng.bit_generator.random_raw(-(-size * dtype.itemsize // 8))
    raw = words.view(f"u{dtype.itemsize}")[:size]
    if dtype.kind != "f":
        # Ten random bits: six are a shift, two say whether it is made, and two invert a quarter.
        choice = rng.bit_generator.random_raw(-(-size // 4)).view(np.uint16)[:size]
        dropped = (choice & 8 * dtype.itemsize - 1) * (choice & 0xC0 != 0)
        raw = raw >> dropped.astype(raw.dtype) ^ -(choice & 0x300 == 0).astype(raw.dtype)
    return _from_bits(raw, dtype).reshape(shape)


def bits_of(values: Values) -> Values:
    return values.view(f"u{values.itemsize}")


def is_subnormal(values: Values) -> Values:
    return np.asarray((values != 0) & (abs(values) < np.finfo(values.dtype).smallest_normal))


def _from_bits(raw: Values, dtype: np.dtype[Any]) -> Values:
    """NaNs are made quiet, since a device need not support the others, and unlike poison."""
    bits = raw.astype(f"u{dtype.itemsize}")
    if dtype.kind == "f":
        with np.errstate(invalid="ignore"):
            bits[np.isnan(bits.view(dtype))] |= 1 << np.finfo(dtype).nmant - 1
        bits[holds_poison(np.abs(bits.view(dtype)))] ^= 1
    return bits.view(dtype)
