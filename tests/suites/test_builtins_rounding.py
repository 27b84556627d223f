"""The references for conversions, against MPFR and exact fractions."""

import math
from fractions import Fraction

import gmpy2
import numpy as np
import pytest

from kernelgate.suites.builtins.each_type import TYPES
from kernelgate.suites.builtins.rounding import conversion_inputs, to_floating, to_integer

MODES = {
    "_rte": (gmpy2.RoundToNearest, round),
    "_rtz": (gmpy2.RoundToZero, math.trunc),
    "_rtp": (gmpy2.RoundUp, math.ceil),
    "_rtn": (gmpy2.RoundDown, math.floor),
}


def finite_inputs(source):
    x = conversion_inputs(np.random.default_rng(0), source.dtype, 64)
    return x[np.isfinite(x)]


@pytest.mark.parametrize("source", TYPES, ids=str)
def test_floating_results_are_those_of_mpfr(source):
    x = finite_inputs(source)
    exact = [gmpy2.mpfr(value, 64) for value in x.tolist()]
    for bits in (16, 32, 64):
        for mode, (rounding, _) in MODES.items():
            context = gmpy2.ieee(bits)
            context.round = rounding
            expected = [float(context.plus(value)) for value in exact]
            assert to_floating(x, np.dtype(f"float{bits}"), mode).tolist() == expected


@pytest.mark.parametrize("source", TYPES, ids=str)
def test_integer_results_are_rounded_and_then_clamped(source):
    x = finite_inputs(source)
    for mode, (_, to_whole) in MODES.items():
        whole = [to_whole(Fraction(value)) for value in x.tolist()]
        for target in (each.dtype for each in TYPES if each.dtype.kind != "f"):
            low, high = np.iinfo(target).min, np.iinfo(target).max
            result, in_range = to_integer(x, target, mode)
            assert result.tolist() == [min(max(n, low), high) for n in whole]
            assert in_range.tolist() == [low <= n <= high for n in whole]
