"""Comparisons and bounds against exact rational arithmetic."""

import math
from fractions import Fraction
from itertools import permutations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kernelgate import ArgumentError, Mismatch, assert_close
from kernelgate.numerics.bounds import dot_bound, gamma, product_bound, sum_bound

TWO = Fraction(2)
#: Precision, and the least and greatest exponent, from IEEE 754.
FORMATS = {np.float16: (11, -14, 15), np.float32: (24, -126, 127), np.float64: (53, -1022, 1023)}
seeded = settings(derandomize=True, deadline=None, database=None, max_examples=200)


def rational(value):
    return Fraction(*value.as_integer_ratio())


def ulp_of(exact, dtype):
    precision, least, _ = FORMATS[dtype]
    if exact == 0:
        return TWO ** (least - precision + 1)
    exponent = exact.numerator.bit_length() - exact.denominator.bit_length() + 1
    while TWO**exponent >= abs(exact):
        exponent -= 1
    return TWO ** (max(exponent, least) - precision + 1)


def nearest(exact, dtype):
    unit = ulp_of(exact, dtype)
    return round(exact / unit) * unit


def passes(actual, expected, **rule):
    try:
        assert_close(actual, expected, **rule)
    except Mismatch:
        return False
    return True


@st.composite
def near_misses(draw):
    """A result, and a reference some eighths of a step from it; often at an edge."""
    dtype = draw(st.sampled_from(list(FORMATS)))
    precision, least, greatest = FORMATS[dtype]
    exponent = draw(st.sampled_from([least, least + 1, greatest]) | st.integers(least, greatest))
    edge = draw(st.sampled_from([0, 2 ** (precision - 1), 2**precision]))
    steps = draw(st.integers(edge - 3, edge + 3) | st.integers(0, 2**precision))
    sign = draw(st.sampled_from([1, -1]))
    wide = np.longdouble if dtype is np.float64 else np.float64
    unit = np.ldexp(wide(sign), exponent - precision + 1)
    with np.errstate(over="ignore"):
        return dtype(wide(steps) * unit), (wide(steps) + draw(st.integers(-40, 40)) / 8) * unit


@settings(seeded, max_examples=1000)
@given(near_misses(), st.integers(0, 20), st.booleans())
def test_the_verdict_is_that_of_exact_arithmetic(pair, quarters, in_ulp):
    actual, expected = pair
    dtype, exact = type(actual), rational(expected)
    beyond = TWO ** (FORMATS[dtype][2] + 1)
    got = int(np.sign(actual)) * beyond if np.isinf(actual) else rational(actual)
    correctly_rounded = got == max(-beyond, min(nearest(exact, dtype), beyond))
    if in_ulp:
        rule = {"ulp": quarters / 4}
        right = correctly_rounded or abs(got - exact) <= quarters * ulp_of(exact, dtype) / 4
    else:
        rule = {"bound": float(quarters * ulp_of(exact, dtype) / 4)}
        right = abs(got - exact) <= rule["bound"] or (correctly_rounded and abs(got) == beyond)
    assert passes(actual, expected, signed_zero=False, **rule) == right


@seeded
@given(st.data(), st.integers(1, 5), st.integers(1, 2), st.booleans())
def test_any_order_passes_exactly_when_some_order_does(data, rows, columns, exact):
    def table(values):
        cells = st.lists(st.sampled_from(values), min_size=rows * columns, max_size=rows * columns)
        return np.float32(data.draw(cells)).reshape(rows, columns)

    expected = table([0, 1, 2, 3])
    actual = (expected + table([0, 0, 0, 1, -1]))[data.draw(st.permutations(range(rows)))]
    bound = None if exact else table([0, 1, 1, 2])
    some_order_fits = any(
        (abs(actual[list(order)] - expected) <= (0 if exact else bound)).all()
        for order in permutations(range(rows))
    )
    assert passes(actual, expected, bound=bound, ordered=False) == some_order_fits


@st.composite
def kernels(draw):
    """Inputs, and the arithmetic of a device: its types and whether it flushes."""
    dtype, accumulator, result = draw(
        st.sampled_from(
            [(t, t, t) for t in FORMATS]
            + [(np.float16, np.float32, np.float32), (np.float16, np.float32, np.float16)]
        )
    )
    precision, least, _ = FORMATS[dtype]
    scales = st.sampled_from([least - precision // 2, least, least // 2, -1, 0])
    number = st.builds(math.ldexp, st.floats(-2, 2), scales)
    count = draw(st.integers(1, 9))
    inputs = [dtype(draw(st.lists(number, min_size=count, max_size=count))) for _ in range(2)]
    return inputs, {"accumulator": accumulator, "result": result, "flush": draw(st.booleans())}


def stored(value, dtype, flush):
    return Fraction(0) if flush and abs(value) < TWO ** FORMATS[dtype][1] else nearest(value, dtype)


@pytest.mark.parametrize("operation", ["sum", "dot", "product"])
@seeded
@given(kernel=kernels(), random=st.randoms())
def test_a_bound_holds_in_any_order(operation, kernel, random):
    (a, b), device = kernel
    left, right = (
        [stored(rational(x), a.dtype.type, device["flush"]) for x in inputs] for inputs in (a, b)
    )

    def rounded(value):
        return stored(value, device["accumulator"], device["flush"])

    if operation == "dot":
        exact = sum(rational(x) * rational(y) for x, y in zip(a, b, strict=True))
        bound, pending = (
            dot_bound(a, b, **device),
            [rounded(x * y) for x, y in zip(left, right, strict=True)],
        )
    elif operation == "sum":
        exact, bound, pending = sum(map(rational, a)), sum_bound(a, **device), left
    else:
        exact, bound, pending = math.prod(map(rational, a)), product_bound(a, **device), left
    while len(pending) > 1:
        x, y = (pending.pop(random.randrange(len(pending))) for _ in range(2))
        pending.append(rounded(x * y if operation == "product" else x + y))
    answer = stored(pending[0], device["result"], device["flush"])
    assert abs(answer - exact) <= rational(float(bound))


def test_the_sum_bound_is_nearly_reached():
    terms = np.float32([1] + [2.0**-24] * 100)  # in this order each small term is lost whole
    error = terms.sum(dtype=np.float64) - float(np.cumsum(terms)[-1])
    assert error <= sum_bound(terms) < 1.001 * error


def test_bounds_are_the_textbook_ones_along_the_axis():
    ones, u = np.ones((3, 8), np.float32), 2.0**-24
    assert sum_bound(ones, 1) == pytest.approx([7 * u * 8] * 3, rel=1e-5)
    assert sum_bound(ones, 1, depth=3) == pytest.approx([3 * u * 8] * 3, rel=1e-5)
    assert dot_bound(ones, ones.T) == pytest.approx(np.full((3, 3), 8 * u * 8), rel=1e-5)
    assert product_bound(2 * ones, 0) == pytest.approx([2 * u * 8] * 8, rel=1e-5)
    assert sum_bound(ones[:, :0], 1).tolist() == [0, 0, 0]
    assert gamma(4096, np.float16) == pytest.approx(float((1 + TWO**-11) ** 4096 - 1))


def test_infinite_and_nan_inputs_leave_a_usable_bound():
    terms = np.float32([[1, np.inf], [1, np.nan]])
    assert passes(terms.sum(1), terms.sum(1, np.float64), bound=sum_bound(terms, 1))
    assert not passes(np.float32([1, 1]), terms.sum(1, np.float64), bound=sum_bound(terms, 1))


def test_inputs_that_the_analysis_does_not_cover_are_refused():
    with pytest.raises(ArgumentError, match="int32"):
        sum_bound(np.int32([1]))
    with pytest.raises(ArgumentError, match="wider"):
        sum_bound(np.float64([1]), accumulator=np.float32)
    with pytest.raises(ArgumentError, match="shapes"):
        dot_bound(np.ones(2), np.ones(3))
