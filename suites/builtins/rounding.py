"""Exact references for conversions in each rounding mode, and the inputs that tell them apart."""

from typing import Any

import numpy as np

from kernelgate import Mismatch, assert_close
from kernelgate.testing import Values, judge_elements
from kernelgate.testing.casting import PRECISIONS, cast_inputs

from .faults import Faults

#: The suffixes of a function's name, in the order of the kernels.
MODES = ("", "_rte", "_rtz", "_rtp", "_rtn")
_TO_WHOLE = {"": np.trunc, "_rte": np.rint, "_rtz": np.trunc, "_rtp": np.ceil, "_rtn": np.floor}


def to_integer(x: Values, dtype: np.dtype[Any], mode: str) -> tuple[Values, Values]:
    """The saturated result, and where it was in range anyway."""
    limits = np.iinfo(dtype)
    if x.dtype.kind != "f":
        own = np.iinfo(x.dtype)
        clamped = np.clip(x, max(limits.min, own.min), min(limits.max, own.max))
        return clamped.astype(dtype), clamped == x
    whole = _TO_WHOLE[mode](x.astype(np.float64))
    # Both ends are zero or a power of two, which float64 holds.
    below, above = whole < float(limits.min), whole >= float(limits.max + 1)
    in_range = ~(below | above | np.isnan(whole))
    result = np.where(in_range, whole, 0).astype(dtype)
    result[below], result[above] = limits.min, limits.max
    return result, in_range


def to_floating(x: Values, dtype: np.dtype[Any], mode: str) -> Values:
    mode = mode or "_rte"
    if x.dtype.kind != "f":
        x = _round_integers(x, np.finfo(dtype).nmant + 1, mode)
    with np.errstate(all="ignore"):
        nearest = x.astype(dtype)
        if mode == "_rte":
            return nearest
        upward = x < 0 if mode == "_rtz" else np.full(x.shape, mode == "_rtp")
        passed = np.where(upward, nearest < x, nearest > x)
        ends = np.where(upward, dtype.type(np.inf), dtype.type(-np.inf))
        return np.asarray(np.nextafter(nearest, ends, out=nearest, where=passed))


def _round_integers(x: Values, precision: int, mode: str) -> Values:
    """To `precision` bits, as float64. Casting a long to float64 first would round it twice."""
    negative = x < 0
    size = np.where(negative, -x.astype(np.uint64), x.astype(np.uint64))
    length = np.where(size >> 32, 32 + np.frexp(size >> 32)[1], np.frexp(size)[1])
    shift = np.maximum(length - precision, 0).astype(np.uint64)
    kept = size >> shift
    twice_rest, unit = 2 * (size - (kept << shift)), 1 << shift
    outward = {
        "_rte": (twice_rest > unit) | ((twice_rest == unit) & (kept % 2 == 1)),
        "_rtz": False,
        "_rtp": (twice_rest > 0) & ~negative,
        "_rtn": (twice_rest > 0) & negative,
    }[mode]
    return np.asarray(np.where(negative, -1.0, 1.0) * (kept + outward) * unit)


def conversion_inputs(rng: np.random.Generator, dtype: np.dtype[Any], count: int) -> Values:
    """Every type's limits, and about `count` random values and ties of each kind; shuffled."""
    if 256**dtype.itemsize <= 8 * count:
        x = np.arange(256**dtype.itemsize).astype(f"u{dtype.itemsize}").view(dtype)
    else:
        others = _floats(rng, dtype, count) if dtype.kind == "f" else _integers(rng, dtype, count)
        x = np.concatenate([cast_inputs(rng, dtype), others])
    if dtype.kind == "f":
        # A payload may be kept, and one is poison's. Cutting off the low bits of the second of
        # these would leave infinity.
        bits = np.array([np.nan, -np.inf], dtype).view(f"u{dtype.itemsize}")
        bits[1] += 1
        x[np.isnan(x)] = np.resize(bits.view(dtype), np.isnan(x).sum())
    return rng.permutation(x)


def _integers(rng: np.random.Generator, dtype: np.dtype[Any], count: int) -> Values:
    """Of every length; and for each float type, ties and their neighbours."""
    bits = 8 * dtype.itemsize - (dtype.kind == "i")
    tops = rng.integers(2**63, 2**64, count, np.uint64)
    found = [tops >> (63 - np.arange(count, dtype=np.uint64) % bits)]
    for precision in (each for each in PRECISIONS if each < bits):
        odd = tops[: count // 3] >> (63 - precision) | 1
        ties = odd << rng.integers(0, bits - precision, odd.size, np.uint64)
        found += [ties - 1, ties, ties + 1]
    x = np.concatenate(found).astype(dtype)
    return np.where(rng.random(x.size) < 0.5, -x, x) if dtype.kind == "i" else x


def _floats(rng: np.random.Generator, dtype: np.dtype[Any], count: int) -> Values:
    """Any bits; sizes that integers hold; and ties between integers, halves and floats."""
    few = count // 3
    ends = [2.0**bits + step for bits in (0, 7, 8, 15, 16, 31, 32) for step in (-1.5, -0.5, 0.5)]
    ties = [np.array(ends), np.floor(2 ** rng.uniform(0, np.finfo(dtype).nmant, few)) + 0.5]
    with np.errstate(all="ignore"):
        for narrow in (np.dtype(each) for each in ("f2", "f4") if np.dtype(each) < dtype):
            low = np.frombuffer(rng.bytes(few * narrow.itemsize), narrow)
            ties.append((low.astype(np.float64) + np.nextafter(low, narrow.type(np.inf))) / 2)
        held = np.concatenate(ties).astype(dtype)
        near = [np.nextafter(held, dtype.type(end)) for end in (-np.inf, np.inf)]
        sizes = np.concatenate([held, *near, (2 ** rng.uniform(-26, 65, count)).astype(dtype)])
    return np.concatenate([sizes, -sizes, np.frombuffer(rng.bytes(count * dtype.itemsize), dtype)])


def judge_converted(faults: Faults, name: str, x: Values, got: Values, expected: Values) -> None:
    """An exact comparison whose failure also names the smallest input that went wrong."""
    try:
        assert_close(got, expected, what=name)
    except Mismatch as failure:
        wrong = judge_elements(got, expected).wrong
        x, got, expected = x[wrong], got[wrong], expected[wrong]
        sizes = abs(x.astype(np.float64))
        at = np.argsort(sizes)[0]
        shown = [each[at].item() for each in (x, got, expected)]
        texts = [value.hex() if isinstance(value, float) else value for value in shown]
        example = "smallest: {}({}) = {}, expected {}".format(name, *texts)
        tests = {
            "NaN": np.isnan(sizes),
            "infinity": np.isinf(sizes),
            "sizes from 2^53": sizes >= 2.0**53,
            "negative values": x < 0,
        }
        kinds = np.unique(np.select(list(tests.values()), list(tests), "other values")).tolist()
        faults.add(
            name,
            kinds,
            Mismatch(f"{failure}\n{example}", failure.worst_error, failure.wrong_elements),
        )
