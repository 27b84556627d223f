"""The nn suite's running error bounds cover real float32 arithmetic, and not much more."""

import numpy as np
import pytest

from kernelgate.suites.nn.bounded import Bounded
from kernelgate.testing import random_values

ONE_ARGUMENT = ["exp", "expm1", "log", "log1p", "tanh", "erf", "sqrt", "rsqrt"]


def uncertain(values, error):
    return Bounded(values, np.full(values.shape, error), np.dtype(np.float32))


@pytest.mark.parametrize("name", ONE_ARGUMENT)
def test_a_function_carries_the_error_of_its_argument(name):
    x, function = np.linspace(0.1, 3, 30), getattr(Bounded, name)
    result = function(uncertain(x, 0.01))
    moves = [abs(function(uncertain(x + by, 0.0)).values - result.values) for by in (-0.01, 0.01)]
    worst = np.maximum(*moves)
    assert (worst <= result.error).all()
    assert (result.error < 5 * worst).all()


@pytest.mark.parametrize("name", ["__add__", "__sub__", "__mul__", "__truediv__", "__matmul__"])
def test_an_operator_carries_the_errors_of_both_operands(name):
    a, b = np.random.default_rng(0).uniform(0.5, 2, (2, 5, 5))
    result = getattr(uncertain(a, 0.01), name)(uncertain(b, 0.02))
    corners = [getattr(a + i, name)(b + j) for i in (-0.01, 0.01) for j in (-0.02, 0.02)]
    worst = abs(corners - result.values).max(0)
    assert (worst <= result.error).all()
    assert (result.error < 1.01 * worst).all()


def test_the_bound_covers_a_float32_formula_that_cancels():
    def formula(a, b):
        return (a @ b - a * b) / (b * b + 0.1)

    a, b = random_values(np.random.default_rng(0), np.float32, 2, 31, 31)
    result = formula(Bounded.exact(a), Bounded.exact(b))
    assert (abs(formula(a, b) - result.values) <= result.error).all()


@pytest.mark.parametrize(("first", "is_exact"), [(2**24 - 2, True), (2**24, False), (0.1, False)])
def test_only_whole_numbers_that_fit_add_without_error(first, is_exact):
    total = Bounded.exact(np.array([first, 1], np.float32)).sum(0)
    assert (total.error == 0).all() == is_exact
