"""The host's half of the CUDA math cases, which CI can check without a GPU."""

import gmpy2
import numpy as np
import pytest

from kernelgate.numerics.oracle_mpfr import evaluate
from kernelgate.suites.builtins import cuda_references as derived
from kernelgate.suites.builtins import test_cuda_math as suite
from kernelgate.suites.builtins.cuda_promises import promises_for


@pytest.mark.parametrize(
    ("inverse", "function", "values"),
    [
        (derived.erfinv, gmpy2.erf, [5e-324, -0.3, 0.5, 0.75, -1 + 2**-53]),
        (derived.erfcinv, gmpy2.erfc, [5e-324, 1e-40, 1e-8, 0.4, 1.2, 2 - 2**-52]),
        (derived.normcdfinv, derived.normcdf, [1e-300, 0.025, 0.6, 0.999]),
    ],
)
def test_mpfr_undoes_a_derived_inverse(inverse, function, values):
    with gmpy2.context(precision=128):
        for y in map(gmpy2.mpfr, values):
            assert abs(function(inverse(y)) / y - 1) < 2**-75


@pytest.mark.parametrize("x", [4.001, 5, 7, 12, 27, 1000])
def test_the_continued_fraction_agrees_with_mpfrs_erfc(x):
    with gmpy2.context(precision=128):
        x = gmpy2.mpfr(x)
        assert abs(derived.erfcx(x) / (gmpy2.exp(x * x) * gmpy2.erfc(x)) - 1) < 2**-100


def test_the_bessel_series_agrees_with_numpy():
    x = np.array([0, -0.1, 3, 700.0])
    np.testing.assert_allclose(evaluate(lambda x: derived.bessel_i(0, x), [x]), np.i0(x), 1e-13)


@pytest.mark.parametrize("function", suite.FUNCTIONS, ids=str)
def test_each_bound_takes_the_rounded_value_and_refuses_a_wrong_one(function):
    dtype = function.scalar.dtype
    arguments = function.inputs(np.random.default_rng(0), dtype, 64)
    for promise in promises_for(function.bounded_as or function.name, arguments):
        exact = evaluate(function.reference, [each[promise.covered] for each in arguments])
        with np.errstate(over="ignore"):
            right = exact.astype(dtype)
            wrong = right * dtype.type(1.001)
        signed = np.ones(right.size, bool)
        assert not promise.errors(right, exact, signed).any()
        assert (promise.errors(wrong, exact, signed) > promise.limits).any()


def test_a_bound_depends_on_the_range():
    near, far = promises_for("__log2f", [np.float32([0.25, 0.5, 2, 3, np.nan])])
    assert (near.unit, near.limits.tolist()) == ("absolute", [2**-22] * 2)
    assert (far.unit, far.covered.tolist()) == ("ULP", [True, False, False, True, True])


def test_an_absolute_error_counts_from_the_rounded_result_too():
    near, _ = promises_for("__log10f", [np.float32([1.9, 1.9])])
    step = 2.0**-25
    exact = np.full(2, 0.28125 - step / 4, np.longdouble)
    actual = np.float32([0.28125 + 2 * step, 0.28125 + 3 * step])
    assert (near.errors(actual, exact, np.zeros(2, bool)) > near.limits).tolist() == [False, True]
