"""Inputs and exact references for float types, which go by their names in PTX."""

import math
import operator
import re
from fractions import Fraction
from functools import cache

import ml_dtypes
import numpy as np

COUNT = 128
FLOATS = {
    **{"f16": np.float16, "f32": np.float32, "f64": np.float64, "bf16": ml_dtypes.bfloat16},
    **{"e4m3": ml_dtypes.float8_e4m3fn, "e5m2": ml_dtypes.float8_e5m2},
    **{"e2m3": ml_dtypes.float6_e2m3fn, "e3m2": ml_dtypes.float6_e3m2fn},
    "e2m1": ml_dtypes.float4_e2m1fn,
}
WHOLE = {"n": round, "z": math.trunc, "m": math.floor, "p": math.ceil}


def width(kind):
    return 8 if kind[0] == "e" else int(re.search(r"\d+", kind)[0])


def decode(kind, bits):
    bits &= 2 ** width(kind) - 1
    if kind in FLOATS:
        return float(np.array(bits, f"u{width(kind) // 8}").view(FLOATS[kind]))
    return bits - 2 ** width(kind) * (kind[0] == "s" and bits >> width(kind) - 1)


@cache
def inputs(kind, position):
    """Bits: all pairs of eight edge values, and then random ones."""
    rng = np.random.default_rng([position, *kind.encode()])
    if kind.endswith("x2"):
        low, bits = inputs(kind[:-2], position), width(kind)
        return [a | b << bits for a, b in zip(low, low[::-1], strict=True)]
    top = 2 ** width(kind)
    drawn = [int.from_bytes(rng.bytes(8), "little") % top for _ in range(COUNT)]
    if kind in FLOATS:
        facts = ml_dtypes.finfo(FLOATS[kind])
        edges = [0, -0.0, 1, -2.5, np.inf, np.nan, facts.max, -facts.smallest_subnormal]
        near = [*rng.normal(0, 3, 32), *(1 + 2.0**-each for each in (4, 8, 11, 24)), 65520, 464]
        with np.errstate(all="ignore"):
            edges, near = (
                np.array(each).astype(FLOATS[kind]).view(f"u{width(kind) // 8}").tolist()
                for each in (np.float64(edges), near)
            )
    else:
        edges, near = [0, 1, 7, 31, 32, top // 2 - 1, top // 2, top - 1], rng.integers(0, 70, 24)
    grid = [edges[(i // 8**position + i * (position > 1)) % 8] for i in range(64)]
    return [*grid, *map(int, near), *drawn][:COUNT]


def rounded(x, kind, mode="n", fraction_bits=None):
    if not math.isfinite(x if isinstance(x, float) else 0) or not x:
        return float(x)
    facts, x = ml_dtypes.finfo(FLOATS[kind]), Fraction(x)
    exponent = abs(x.numerator).bit_length() - x.denominator.bit_length()
    exponent -= abs(x) < Fraction(2) ** exponent
    step = Fraction(2) ** (max(exponent, int(facts.minexp)) - (fraction_bits or int(facts.nmant)))
    away = lambda y: math.trunc(y + Fraction(1 if y > 0 else -1, 2))  # noqa: E731
    size = abs(WHOLE.get(mode, away)(x / step) * step)
    if size > Fraction(float(facts.max)):
        size = float(facts.max) if mode in ("z", "m" if x > 0 else "p") else math.inf
    return math.copysign(size, 1 if x > 0 else -1)


def exactly(function, kind, mode="n"):
    """Where exact arithmetic has no answer, or gives a zero, IEEE's double has the right one."""

    def reference(*values):
        if all(map(math.isfinite, values)) and not (function is operator.truediv and not values[1]):
            if exact := function(*map(Fraction, values)):
                return rounded(exact, kind, mode)
            if mode == "m" and function in (operator.add, fma):
                return -function(-values[0], *values[1:-1], -values[-1])
        elif function is fma and all(map(math.isfinite, values[:2])):
            return values[2]
        return float(function(*map(np.float64, values)))

    return reference


def fma(a, b, c):
    return a * b + c


def root(kind, mode):
    def reference(x):
        if not 0 < x < math.inf:
            return float(np.sqrt(x))
        scaled = int(Fraction(x) * 4**1200)
        below = math.isqrt(scaled)
        return rounded(Fraction(2 * below + (below**2 != scaled), 2**1201), kind, mode)

    return reference


def clamp(x, kind):
    lowest = -(2 ** (width(kind) - 1)) * (kind[0] == "s")
    return min(max(x, lowest), lowest + 2 ** width(kind) - 1)


def to_integer(kind, source, mode):
    def reference(x):
        if math.isnan(x):
            return 2 ** (width(kind) - 1) * ("64" in kind + source)
        return clamp(WHOLE[mode](x) if math.isfinite(x) else x, kind)

    return reference


def to_whole(mode):
    return lambda x: math.copysign(WHOLE[mode](x), x) if math.isfinite(x) else x


def extreme(choose):
    def reference(*values):
        numbers = [each for each in values if not math.isnan(each)] or values
        return choose(numbers, key=lambda x: (x, math.copysign(1, x)))

    return reference


def flush(x):
    return math.copysign(0, x) if abs(x) < 2.0**-126 else x


def finite(x, kind):
    largest = float(ml_dtypes.finfo(FLOATS[kind]).max)
    return float(np.clip(x, -largest, largest))
