"""The math functions that numpy lacks, on arrays of float64 or long double.

These only estimate. Each is good to a few units of the wide type, and right at the edges.
"""

import ctypes
import math
from collections.abc import Callable
from functools import cache

import numpy as np

from kernelgate.numerics.formats import Values

_PI = 4 * np.arctan(np.longdouble(1))
INT_MIN, INT_MAX = -(2**31), 2**31 - 1


class _LongDouble(ctypes.c_longdouble):
    """ctypes rounds a plain c_longdouble result to a Python float, but not a subclass."""


@cache
def _libm_function(name: str) -> Callable[[float], _LongDouble]:
    return ctypes.CFUNCTYPE(_LongDouble, ctypes.c_longdouble)((name, ctypes.CDLL("libm.so.6")))


@cache
def _libm_double(name: str) -> Callable[[float], float]:
    if name in ("erf", "erfc"):  # Python's own are the C library's, and far cheaper to call.
        return math.erf if name == "erf" else math.erfc
    return ctypes.CFUNCTYPE(ctypes.c_double, ctypes.c_double)((name, ctypes.CDLL("libm.so.6")))


def from_libm(name: str) -> Callable[[Values], Values]:
    """A long double function of the C library, such as `erfl`; for float64, its `erf`."""

    def apply(x: Values) -> Values:
        if x.dtype == np.float64:
            doubles = map(_libm_double(name.removesuffix("l")), x.ravel().tolist())
            return np.fromiter(doubles, np.float64, x.size)
        results = map(_libm_function(name), x.astype(np.float64).tolist())
        return np.frombuffer(b"".join(map(bytes, results)), np.longdouble).astype(x.dtype)

    return apply


def pi(like: Values) -> Values:
    return np.asarray(_PI, like.dtype)


def sinpi(x: Values) -> Values:
    turn = np.fmod(abs(x), 2)
    half = np.where(turn >= 1, turn - 1, turn)
    size = np.sin(pi(x) * np.minimum(half, 1 - half))
    return np.asarray(np.where(turn > 1, -size, size) * np.copysign(1, x))


def cospi(x: Values) -> Values:
    turn = np.fmod(abs(x), 2)
    return np.asarray(np.sin(pi(x) * (0.5 - np.minimum(turn, 2 - turn))))


def powr(x: Values, y: Values) -> Values:
    undefined = (x < 0) | np.isnan(x) | np.isnan(y) | ((x == 1) & np.isinf(y))
    undefined |= (y == 0) & ((x == 0) | np.isinf(x))
    return np.where(undefined, np.nan, np.power(abs(x), y))


def rootn(x: Values, n: Values) -> Values:
    size, odd = np.power(abs(x), 1 / n.astype(x.dtype)), n % 2 == 1
    return np.where((n == 0) | ((x < 0) & ~odd), np.nan, np.where(odd, np.copysign(size, x), size))


def round_away(x: Values) -> Values:
    whole = np.trunc(x)
    return np.where(abs(x - whole) >= 0.5, whole + np.sign(x), whole)


def fract(x: Values) -> Values:
    return np.where(np.isinf(x) | (x == 0), np.copysign(0, x), x - np.floor(x))


def logb(x: Values) -> Values:
    exponent = (np.frexp(x)[1] - 1).astype(x.dtype)
    return np.where(x == 0, -np.inf, np.where(np.isfinite(x), exponent, abs(x)))


def ilogb(x: Values) -> Values:
    return np.where(x == 0, INT_MIN, np.where(np.isfinite(x), np.frexp(x)[1] - 1, INT_MAX))


def gamma_sign(x: Values) -> Values:
    below = np.floor(x)
    return np.where(x > 0, 1, np.where(x == below, 0, np.where(np.fmod(below, 2) == 0, 1, -1)))


def maxmag(x: Values, y: Values) -> Values:
    return np.where(abs(x) > abs(y), x, np.where(abs(y) > abs(x), y, np.fmax(x, y)))


def minmag(x: Values, y: Values) -> Values:
    return np.where(abs(x) < abs(y), x, np.where(abs(y) < abs(x), y, np.fmin(x, y)))


def remquo(x: Values, y: Values) -> tuple[Values, Values]:
    """IEEE's remainder, and the sign and low seven bits of its quotient."""
    divisor = abs(y)
    reduced = np.fmod(abs(x), 128 * divisor)
    rest = np.fmod(reduced, divisor)
    quotient = np.nan_to_num(np.rint((reduced - rest) / divisor)).astype(np.int64)
    up = (2 * rest > divisor) | ((2 * rest == divisor) & (quotient % 2 == 1))
    sign = np.where(np.signbit(x) == np.signbit(y), 1, -1)
    return np.where(up, rest - divisor, rest) * np.copysign(1, x), sign * ((quotient + up) & 127)
