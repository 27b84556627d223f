"""MPFR's value of a function, and the OpenCL functions that MPFR lacks or defines otherwise."""

from collections.abc import Callable, Sequence
from typing import Any

import gmpy2
import numpy as np

from kernelgate.numerics.formats import Values

#: An `mpfr`. gmpy2 has no complete type annotations.
Real = Any
mp: Any = gmpy2

_WORKING_BITS = 128
_KEPT_BITS = 64
#: Far outside double's range, and inside long double's.
_EXPONENT_LIMIT = 8000


def evaluate(function: Callable[..., Real], arguments: Sequence[Values]) -> Values:
    """The function at each row of arguments, as long doubles that are rounded to odd.

    An inexact value has its last bit set, so it lies on the same side of every shorter number as
    the true one: rounding it again, or comparing it with a bound, gives the true answer. Only a
    true zero or infinity comes back as one.
    """
    with mp.context(precision=_WORKING_BITS):
        columns = [
            list(map(mp.mpfr, each.tolist())) if each.dtype.kind == "f" else each.tolist()
            for each in arguments
        ]
        parts = [_round_to_odd(function(*row)) for row in zip(*columns, strict=True)]
    factors = np.array([part[0] for part in parts], np.longdouble)
    digits = np.array([part[1] for part in parts], np.uint64).astype(np.longdouble)
    return np.asarray(np.ldexp(factors * digits, np.array([part[2] for part in parts], np.int32)))


def _round_to_odd(value: Real) -> tuple[float, int, int]:
    """(factor, digits, exponent), whose product with 2**exponent is the value."""
    if isinstance(value, int):
        return float(value), 1, 0
    sign = -1 if mp.is_signed(value) else 1
    if not mp.is_regular(value):
        if value.rc == 0 or mp.is_nan(value):
            return float(value), 1, 0
        return sign, 1, _EXPONENT_LIMIT if mp.is_infinite(value) else -_EXPONENT_LIMIT
    mantissa, exponent = map(int, value.as_mantissa_exp())
    # `rc` says on which side of the true value MPFR's lies.
    nudge = sign * ((value.rc > 0) - (value.rc < 0))
    digits = (abs(mantissa) << _WORKING_BITS) - nudge
    dropped = digits.bit_length() - _KEPT_BITS
    kept = digits >> dropped | bool(digits & ((1 << dropped) - 1))
    exponent += dropped - _WORKING_BITS
    return sign, kept, max(-_EXPONENT_LIMIT, min(exponent, _EXPONENT_LIMIT))


def _signed_like(size: Real, x: Real) -> Real:
    return -size if mp.is_signed(x) else size


def sinpi(x: Real) -> Real:
    turn = mp.fmod(abs(x), 2)
    if mp.is_integer(turn):
        return _signed_like(mp.mpfr(0), x)
    return _signed_like(mp.sin(mp.const_pi() * turn), x)


def cospi(x: Real) -> Real:
    turn = mp.fmod(abs(x), 2)
    return mp.mpfr(0) if turn in (0.5, 1.5) else mp.cos(mp.const_pi() * turn)


def atan2pi(y: Real, x: Real) -> Real:
    if mp.is_infinite(y) and x == -mp.inf():  # 3 pi / 4 over pi need not round to 3 / 4
        return _signed_like(mp.mpfr(0.75), y)
    return mp.atan2(y, x) / mp.const_pi()


def powr(x: Real, y: Real) -> Real:
    if x < 0 or mp.is_nan(x) or mp.is_nan(y) or (x == 1 and mp.is_infinite(y)):
        return mp.nan()
    return mp.nan() if y == 0 and not mp.is_regular(x) else abs(x) ** y


def rootn(x: Real, n: int) -> Real:
    if n == 0 or (x < 0 and n % 2 == 0):
        return mp.nan()
    size = abs(x) ** (1 / mp.mpfr(n))
    return _signed_like(size, x) if n % 2 else size


def ldexp(x: Real, n: int) -> Real:
    return x * mp.exp2(max(-_EXPONENT_LIMIT, min(n, _EXPONENT_LIMIT)))


def fract(x: Real) -> Real:
    if x == 0 or mp.is_infinite(x):
        return _signed_like(mp.mpfr(0), x)
    return x - mp.rint_floor(x)


def logb(x: Real) -> Real:
    if mp.is_regular(x):
        return mp.mpfr(mp.get_exp(x) - 1)
    return -mp.inf() if x == 0 else abs(x)


def maxmag(x: Real, y: Real) -> Real:
    return x if abs(x) > abs(y) else y if abs(y) > abs(x) else mp.maxnum(x, y)


def minmag(x: Real, y: Real) -> Real:
    return x if abs(x) < abs(y) else y if abs(y) < abs(x) else mp.minnum(x, y)


def quotient_bits(x: Real, y: Real) -> int:
    if not (mp.is_regular(x) and mp.is_regular(y)):
        return 0
    quotient = round(mp.mpq(x) / mp.mpq(y))
    return int(quotient % 128 if quotient >= 0 else -(-quotient % 128))
