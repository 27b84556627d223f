"""Arguments for math functions: edge values, samples of every binade, and a search's next try.

Nothing here knows a function by name, so no input is chosen for a known defect.
"""

import itertools
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from numpy.random import Generator

from kernelgate.testing import Values

DType = np.dtype[Any]

_INT = np.iinfo(np.int32)
_INT_EDGES = np.array([0, 1, -1, 2, -2, 3, -3, 4, 5, 127, -128, _INT.max, _INT.min, -_INT.max])


def arguments_for(
    kinds: str, dtype: DType, rng: Generator, count: int, width: int = 1, *, thorough: bool = False
) -> list[Values]:
    """Edge values and about `count` samples, an array for each letter of `kinds`.

    Most vectors have unrelated lanes. Some have similar ones, for the fast paths that a library
    takes when all lanes agree. With one argument, or if `thorough`, each edge visits each lane.
    """
    with np.errstate(all="ignore"):
        sampled = _samples(kinds, dtype, rng, count)
    if thorough and kinds == "f" and dtype == np.float16:
        sampled = [np.arange(2**16, dtype=np.uint16).view(dtype)]
    edges = edge_rows(kinds, dtype)
    size = len(sampled[0])
    order = np.resize(rng.permutation(size), -(-size // width) * width)
    alike = len(order) // width // 8 * width
    order[:alike] = order[:alike][np.argsort(sampled[0][order[:alike]])]

    # Edges among samples, then among each other.
    blocks = [order]
    edge_count = len(edges[0])
    mixed = np.concatenate([size + np.arange(edge_count), rng.integers(size, size=edge_count)])
    vectors = np.resize(rng.permutation(mixed), (-(-len(mixed) // width), width))
    for turn in range(width if thorough or len(kinds) == 1 else 1):
        blocks.append(np.roll(vectors, turn, 1).ravel())
    rows = np.concatenate(blocks)
    return [np.concatenate(pair)[rows] for pair in zip(sampled, edges, strict=True)]


def around(leaders: Sequence[Values], rng: Generator, count: int, reach: float) -> list[Values]:
    """`count` rows near these. Each float moves within the lowest `reach` of its mantissa."""
    rows = rng.integers(len(leaders[0]), size=count)
    moved = []
    for column in leaders:
        values = column[rows]
        if values.dtype.kind == "f":
            steps = 1 << max(2, round(np.finfo(values.dtype).nmant * reach))
            values = _step(values, rng.integers(-steps, steps, count, endpoint=True))
        moved.append(values)
    return moved


@cache
def edge_values(dtype: DType, arity: int = 1) -> Values:
    """Fewer with each argument, since every combination is tried."""
    info = np.finfo(dtype)
    sizes = [0, info.smallest_subnormal, info.tiny, 1, 1 + info.eps, info.max, np.inf, np.nan]
    if arity <= 2:
        whole = 2.0**info.nmant
        sizes += [info.tiny - info.smallest_subnormal, 0.5, 1 - info.epsneg, 1.5, 2, 2.5, 3]
        sizes += [whole - 0.5, whole + 1, 2 * whole]
    values = np.array(sizes, dtype)
    if arity == 1:
        # Also where types of integer end, and simple angles.
        marks = list(_thresholds(dtype))
        marks += [*np.pi / 4 * np.arange(1, 9), *np.arange(1, 17) / 4, np.e, 10, 100, 1000]
        marks += [2.0**bits for bits in (7, 8, 15, 16, 31, 32, 63, 64) if bits < info.maxexp]
        centres = np.concatenate([values, np.abs(marks).astype(dtype)])
        values = np.unique([_step(centres, np.array(step)) for step in (-1, 0, 1)])
    return np.concatenate([values, -values])


def _thresholds(dtype: DType) -> Values:
    """Where exponentials and squares overflow or vanish."""
    info = np.finfo(dtype)
    limits = np.array([info.max, info.tiny, info.smallest_subnormal], np.float64)
    return np.concatenate([inverse(limits) for inverse in (np.log, np.log2, np.log10, np.sqrt)])


@cache
def edge_rows(kinds: str, dtype: DType) -> tuple[Values, ...]:
    """Every combination of edge values, an array for each letter of `kinds`."""
    columns = [
        edge_values(dtype, len(kinds)) if kind == "f" else _INT_EDGES.astype(np.int32)
        for kind in kinds
    ]
    return tuple(grid.ravel() for grid in np.meshgrid(*columns))


def _step(values: Values, steps: Values) -> Values:
    """Each finite value, so many floats further from zero. It stays finite, and keeps its sign."""
    bits = f"i{values.itemsize}"
    largest = int(np.finfo(values.dtype).max.view(bits))
    sizes = np.minimum(abs(values).view(bits).astype(np.int64), largest)
    sizes += np.clip(steps, -sizes, largest - sizes)
    moved = np.copysign(sizes.astype(bits).view(values.dtype), values)
    return np.where(np.isfinite(values), moved, values)


def _in_binades(dtype: DType, rng: Generator, count: int, low: int, high: int) -> Values:
    """Each sign and binade from 2**low up to 2**high in turn, with full random mantissas.

    Each visit to a binade falls in another of its equal parts, so chance leaves no wide gap.
    """
    round_size, bits = 2 * (high - low), np.finfo(dtype).nmant
    turn = np.arange(count) + rng.integers(round_size)
    parts = min(max(count // round_size, 1), 1 << bits)
    ends = np.linspace(1 << bits, 2 << bits, parts + 1).astype(np.int64)
    part = rng.permutation(parts)[turn // round_size % parts]
    mantissas = rng.integers(ends[part], ends[part + 1]) * (1 - turn % 2 * 2)
    exponents = low + turn // 2 % (high - low) - bits
    values = np.asarray(np.ldexp(mantissas.astype(np.float64), exponents.astype(np.int32)), dtype)
    # A subnormal number has fewer bits, and may have been rounded up into the next binade.
    strayed = np.frexp(values)[1] > exponents + bits + 1
    return np.where(strayed, np.nextafter(values, dtype.type(0)), values)


def _shortened(values: Values, precision: Values | int) -> Values:
    """With only so many leading bits of each significand."""
    fractions, exponents = np.frexp(values.astype(np.float64))
    kept = np.trunc(np.ldexp(fractions, precision))
    return np.asarray(np.ldexp(kept, exponents - precision), values.dtype)


def _floats(dtype: DType, rng: Generator, count: int) -> Values:
    info = np.finfo(dtype)
    lowest, highest = info.minexp - info.nmant, info.maxexp
    eighth = count // 8
    # Zeros, poles and ties lie at multiples of a half and of pi / 2, and the logarithms' at 1.
    multiples = np.rint(_in_binades(np.dtype(float), rng, eighth, 0, min(info.nmant + 2, 24)))
    marks = multiples * rng.choice([0.5, np.pi / 2], eighth)
    marks[::8] = np.sign(marks[::8])
    # Functions that grow fast have whole-number poles and zeros all the way to overflow.
    marks[1::2] = rng.integers(-highest // 2, highest // 2, len(marks[1::2]), endpoint=True)
    distances = np.trunc(_in_binades(np.dtype(float), rng, eighth, -2, info.nmant))
    distances[1::4] = 0
    # Powers of two, exact roots and the ends of a table's intervals have few bits.
    few = eighth // 2
    precision = np.maximum(rng.integers(-8, 9, few), 1)
    short = _shortened(_in_binades(dtype, rng, few, lowest, highest), precision)
    # A library's own threshold may be rounded, so each is approached from both sides.
    offsets = 2.0 ** -(np.arange(3, 21, 3) + rng.uniform(0, 3, 6))
    near = np.outer(_thresholds(dtype), [*(1 - offsets), *(1 + offsets)]).ravel().astype(dtype)
    parts = [
        near,
        -near,
        _step(short, rng.integers(-1, 2, few)),
        _in_binades(dtype, rng, max(3 * eighth, 2 * (highest - lowest)), lowest, highest),
        # Most functions are trivial outside the middle binades, and change method often inside.
        _in_binades(dtype, rng, eighth, max(lowest, -info.nmant - 2), min(highest, info.nmant + 2)),
        _in_binades(dtype, rng, 3 * eighth, -4, int(highest).bit_length()),
        _step(marks.astype(dtype), rng.permutation(distances).astype(np.int64)),
    ]
    return rng.permutation(np.concatenate(parts))


def _samples(kinds: str, dtype: DType, rng: Generator, count: int) -> list[Values]:
    columns = [_floats(dtype, rng, count) for _ in kinds]
    size, info = len(columns[0]), np.finfo(dtype)
    if kinds in ("ff", "fff"):
        # Many products of these are ties, which a tiny addend decides only if it is not lost.
        for column in columns[:2]:
            column[: size // 8] = _shortened(column[: size // 8], (info.nmant + 3) // 2)
    x = columns[0].astype(np.float64)
    # The exponents that take |x| to a power in each binade of the type, and a little beyond.
    powers = rng.uniform(info.minexp - info.nmant - 2, info.maxexp + 2, size) / np.log2(abs(x))
    powers = np.clip(np.nan_to_num(powers), _INT.min, _INT.max)
    sign = rng.choice([-1, 1], size)

    if kinds == "ff":
        close = _step(columns[0], rng.integers(-4, 5, size)) * sign
        comparable = x * _in_binades(np.dtype(float), rng, size, -info.nmant - 2, 8)
        related = [close, comparable, powers, np.rint(powers)]
        columns[1] = _mix(rng, [columns[1]] * 3 + related, dtype)
    elif kinds == "fff":
        product = x * columns[1]
        cancelling = _step((-product).astype(dtype), rng.integers(-2, 3, size))
        comparable = product * _in_binades(np.dtype(float), rng, size, -info.nmant - 2, 8)
        columns[2] = _mix(rng, [columns[2], cancelling, comparable], dtype)
    elif kinds.endswith("i"):
        span = info.maxexp - info.minexp + info.nmant
        any_size = rng.integers(_INT.min, _INT.max, size) >> rng.integers(32, size=size)
        small = (rng.integers(-reach, reach + 1, size) for reach in (8, span))
        columns[-1] = _mix(rng, list(itertools.chain(small, [any_size, powers])), np.dtype("i4"))
    return columns


def _mix(rng: Generator, choices: Sequence[Values], dtype: DType) -> Values:
    picks = rng.integers(len(choices), size=len(choices[0]))
    return np.asarray(np.choose(picks, [each.astype(dtype) for each in choices]))
