"""Whether a sample fits a distribution, at a false-alarm rate that holds for every sample size.

This is Berk and Jones's test, which unlike Kolmogorov's is as keen in the tails as in the middle.
Of n independent values, the number below a point is binomial. By Chernoff's bound, its share is as
far from the probability p as q, on that side, with a chance of at most exp(-n * KL(q, p)). The
test looks at both sides of each value, so all 2n chances are added up.
"""

import math
from collections.abc import Callable

import numpy as np

from kernelgate import Mismatch
from kernelgate.testing import GROUP, Values

#: The most that `assert_fits` rejects of samples from the right distribution.
FALSE_ALARM_RATE = 1e-9
#: Values this far apart must be independent: lanes, work-items and groups, at 1 or 4 values each.
LAGS = (1, 2, 4, GROUP, 4 * GROUP)


def assert_fits(sample: Values, cdf: Callable[[Values], Values], grain: float = 0) -> None:
    """Each value stands for any within its type's spacing, or within `grain` if that is more."""
    __tracebackhide__ = True
    if (bad := np.flatnonzero(~np.isfinite(sample))).size:
        raise Mismatch(
            f"{bad.size:,} of {sample.size:,} values are not finite or were never written; "
            f"the first is [{bad[0]}]",
            wrong_elements=bad.size,
        )
    values = sample.astype(np.float64)
    slack = np.maximum(np.spacing(abs(sample)).astype(np.float64), grain)
    table = np.array([values, cdf(values - slack), cdf(values + slack)])
    rate = FALSE_ALARM_RATE / (1 + len(LAGS))
    _judge("values", table, rate)
    for lag in (each for each in LAGS if 2 * each <= sample.size):  # A shrunk sample is short.
        # The larger of two independent values has the square of their distribution function.
        paired = table[:, : sample.size - sample.size % (2 * lag)].reshape(3, -1, 2, lag)
        larger = paired.max(2).reshape(3, -1)
        larger[1:] **= 2
        _judge(f"maxima of two values {lag} apart", larger, rate)


def _judge(what: str, table: Values, rate: float) -> None:
    """The rows are the values, and the least and the most that the CDF can be at each."""
    __tracebackhide__ = True
    values, least, most = np.sort(table)
    n = values.size
    before = np.arange(n)
    for counts, chances, relation in (
        (before, np.maximum(least, before / n), "below"),  # Too few.
        (before + 1, np.minimum(most, (before + 1) / n), "at or below"),  # Too many.
    ):
        surprise = n * _divergence(counts / n, chances)
        worst = surprise.argmax()
        if not surprise[worst] <= math.log(2 * n / rate):
            raise Mismatch(
                f"the distribution is wrong: {counts[worst]:,} of {n:,} {what} are {relation} "
                f"{values[worst]:.6g}, expected {n * chances[worst]:,.6g}\n"
                f"a right sampler fails this test with a chance below {FALSE_ALARM_RATE:g}"
            )


def _divergence(q: Values, p: Values) -> Values:
    """Kullback and Leibler's, of a coin with bias q from one with bias p."""
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        heads, tails = (np.where(a > 0, a * np.log(a / b), 0) for a, b in ((q, p), (1 - q, 1 - p)))
    return np.asarray(heads + tails)


def uniform_cdf(x: Values) -> Values:
    return x.clip(0, 1)


def normal_cdf(x: Values) -> Values:
    return np.fromiter(map(math.erfc, (-x / math.sqrt(2)).tolist()), np.float64) / 2


def truncated_normal_cdf(x: Values, limit: float) -> Values:
    tail = math.erfc(limit / math.sqrt(2)) / 2
    return ((normal_cdf(x) - tail) / (1 - 2 * tail)).clip(0, 1)


def gamma_cdf(x: Values, alpha: float) -> Values:
    """By the power series of the incomplete gamma function (DLMF 8.7.1)."""
    x = x.clip(0, alpha + 10 * math.sqrt(alpha) + 50)  # From there on it is 1 in float64.
    with np.errstate(divide="ignore"):
        term = np.exp(alpha * np.log(x) - x - math.lgamma(alpha + 1))
    total, k = term.copy(), 0
    while (term > total * 2.0**-53).any():
        k += 1
        term *= x / (alpha + k)
        total += term
    return np.asarray(total.clip(0, 1))
