"""Values at which casts go wrong, and which of them a cast defines."""

from functools import cache
from typing import Any

import numpy as np
import numpy.typing as npt

from kernelgate.numerics.formats import Values

#: The bits in the significands of half, float and double.
PRECISIONS = (11, 24, 53)
RANDOM_COUNT = 257


def cast_inputs(rng: np.random.Generator, dtype: npt.DTypeLike) -> Values:
    """Every type's limits and ties as far as `dtype` holds them, and random values; shuffled."""
    kind: np.dtype[Any] = np.dtype(dtype)
    if kind.kind == "b":
        return rng.random(RANDOM_COUNT) < 0.5
    if kind.kind == "c":
        part = np.finfo(kind).dtype
        real = cast_inputs(rng, part)
        pairs = np.stack([real, rng.permutation(real)], 1)
        # Such a number is true or false by its imaginary part.
        imaginary = np.array([(0, 0), (-0.0, -0.0), (0, 1), (0, np.nan), (0, 2.0**-20)], part)
        return rng.permutation(np.concatenate([pairs, imaginary]).view(kind)[:, 0])
    if kind.kind == "f":
        sizes = 2 ** rng.uniform(-26, min(66, np.finfo(kind).maxexp - 0.01), RANDOM_COUNT)
        others = (rng.choice([-1, 1], RANDOM_COUNT) * sizes).astype(kind)
        return rng.permutation(np.concatenate([_float_edges(kind), others]))
    limits = np.iinfo(kind)
    others = rng.integers(limits.min, limits.max, RANDOM_COUNT, kind, endpoint=True)
    others >>= rng.integers(0, limits.bits, RANDOM_COUNT, kind)
    edges = np.array([n for n in _whole_edges() if limits.min <= n <= limits.max], kind)
    return rng.permutation(np.concatenate([edges, others]))


def cast_is_defined(x: Values, dtype: npt.DTypeLike) -> npt.NDArray[np.bool_]:
    """Where C fixes the result: in range, to a float or bool, or from integer to unsigned."""
    target: np.dtype[Any] = np.dtype(dtype)
    if (
        target.kind not in "iu"
        or x.dtype.kind == "b"
        or (x.dtype.kind in "iu" and target.kind == "u")
    ):
        return np.ones(x.shape, bool)
    limits = np.iinfo(target)
    if x.dtype.kind in "iu":
        own = np.iinfo(x.dtype)
        return (x >= max(limits.min, own.min)) & (x <= min(limits.max, own.max))
    # Both ends are zero or a power of two, which float64 holds.
    whole = np.trunc(x.real.astype(np.float64))
    return np.asarray((whole >= float(limits.min)) & (whole < float(limits.max + 1)))


@cache
def _whole_edges() -> list[int]:
    centres = [0, 65504, 65520, *(2**bits for bits in (7, 8, 15, 16, 31, 32, 63, 64))]
    # Ties that go down and up. Their neighbours catch a cast that rounds twice.
    centres += [
        2**top + odd * 2 ** (top - precision)
        for precision in PRECISIONS
        for top in (precision, 14, 30, 31, 62, 63)
        for odd in (1, 3)
        if top >= precision
    ]
    return sorted({sign * n + step for n in centres for sign in (1, -1) for step in (-1, 0, 1)})


@cache
def _float_edges(dtype: np.dtype[Any]) -> Values:
    centres = [0.5, 1.5, 2.5, *(float(n) for n in _whole_edges() if n >= 0)]
    for form in (np.finfo(np.float16), np.finfo(np.float32), np.finfo(np.float64)):
        least, most, gap = float(form.smallest_subnormal), float(form.max), float(form.eps)
        centres += [least / 2, least, 1.5 * least, 2.5 * least, float(form.smallest_normal)]
        centres += [1 + gap / 2, 1 + 3 * gap / 2, most, most + 2.0 ** (form.maxexp - 2) * gap]
    with np.errstate(all="ignore"):
        held = np.array(centres).astype(dtype)
        near = [np.nextafter(held, dtype.type(end)) for end in (0, np.inf)]
    sizes = np.append(np.unique([held, *near]), dtype.type(np.nan))
    return np.concatenate([sizes, -sizes])
