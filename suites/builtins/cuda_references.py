"""Special functions that MPFR lacks, derived from those it has. Call them through `evaluate`."""

from collections.abc import Callable

import gmpy2
from gmpy2 import mpfr

#: Far below a double's 2**-53, and far above the noise of the oracle's 128 bits.
CONVERGED = 2.0**-90


def _newton(x: mpfr, step: Callable[[mpfr], mpfr]) -> mpfr:
    while abs(change := step(x)) > CONVERGED * abs(x):
        x -= change
    return x


def _erf_slope(x: mpfr) -> mpfr:
    return 2 * gmpy2.exp(-x * x) / gmpy2.sqrt(gmpy2.const_pi())


def erfinv(y: mpfr) -> mpfr:
    if abs(y) <= 0.5:
        return _newton(y, lambda x: (gmpy2.erf(x) - y) / _erf_slope(x))
    return gmpy2.copy_sign(erfcinv(1 - abs(y)), y)


def erfcinv(y: mpfr) -> mpfr:
    if not 0 <= y <= 2:
        return gmpy2.nan()
    if y == 0:
        return gmpy2.inf()
    if y > 1.5:
        return -erfcinv(2 - y)
    if y >= 0.5:
        return erfinv(1 - y)

    def step(x: mpfr) -> mpfr:
        scaled = erfcx(x)
        return (gmpy2.log(y / scaled) + x * x) * scaled * gmpy2.sqrt(gmpy2.const_pi()) / 2

    # log(erfc(x)) is concave and below -x*x, so from here the steps never pass the root.
    return _newton(gmpy2.sqrt(-gmpy2.log(y)), step)


def erfcx(x: mpfr) -> mpfr:
    if not x > 4:
        return gmpy2.exp(x * x) * gmpy2.erfc(x)
    # Laplace's continued fraction, to over 100 bits. MPFR's erfc is slow here, then underflows.
    denominator = x
    for k in range(32 + int(1200 / (x * x)), 0, -1):
        denominator = x + k / 2 / denominator
    return 1 / (denominator * gmpy2.sqrt(gmpy2.const_pi()))


def normcdf(x: mpfr) -> mpfr:
    return gmpy2.erfc(-x / gmpy2.sqrt(2)) / 2


def normcdfinv(p: mpfr) -> mpfr:
    return -gmpy2.sqrt(2) * erfcinv(2 * p)


def bessel_i(order: int, x: mpfr) -> mpfr:
    """Of order 0 or 1, by the power series, whose terms all have one sign."""
    total = term = x / 2 if order else mpfr(1)
    if gmpy2.is_nan(x):
        return x
    if abs(x) > 1000:  # A double overflows from 714.
        return term * gmpy2.inf()
    k, quarter_square = 0, x * x / 4
    while abs(term) > CONVERGED * abs(total):
        k += 1
        term *= quarter_square / (k * (k + order))
        total += term
    return total


def j1(x: mpfr) -> mpfr:
    """Odd at infinity too, where MPFR gives +0 for both signs."""
    return -gmpy2.j1(-x) if x < 0 else gmpy2.j1(x)


def norm(*sides: mpfr) -> mpfr:
    if any(map(gmpy2.is_infinite, sides)):  # Even beside a NaN.
        return gmpy2.inf()
    return gmpy2.sqrt(gmpy2.fsum([side * side for side in sides]))


def rnorm(*sides: mpfr) -> mpfr:
    return 1 / norm(*sides)


def sinpi(x: mpfr) -> mpfr:
    # Both reductions are exact, so whole numbers give exactly zero.
    turn = gmpy2.remainder(x, 2)
    if abs(turn) > 0.5:
        turn = gmpy2.copy_sign(1 - abs(turn), turn)
    return gmpy2.sin(gmpy2.const_pi() * turn)


def cospi(x: mpfr) -> mpfr:
    return sinpi(0.5 - abs(gmpy2.remainder(x, 2)))
