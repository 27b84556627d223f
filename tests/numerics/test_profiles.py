"""Math functions are judged by the device's own profile and rounding mode."""

from types import SimpleNamespace

import numpy as np
import pytest

from kernelgate.numerics.accuracy import assess
from kernelgate.numerics.functions import FUNCTIONS
from kernelgate.testing.accuracy import promise_of

EMBEDDED = {"profile": "embedded"}
f16, f32 = np.float16, np.float32


def is_right(facts, name, dtype, arguments, result):
    function, bound = promise_of(SimpleNamespace(facts=facts), FUNCTIONS[name], dtype)
    columns = [np.array([each], dtype) for each in arguments]
    return not assess(function, columns, [np.array([result], dtype)], bound).wrong


@pytest.mark.parametrize(
    ("facts", "name", "dtype", "arguments", "own", "usual"),
    [
        ({"half_rounding": "zero"}, "add", f16, [1, 3 * 2.0**-12], 1, 1 + 2.0**-10),
        ({"half_rounding": "zero"}, "multiply", f16, [-6e4, 6e4], -65504, -np.inf),
        ({"rounding": "zero"}, "subtract", f32, [1, 2.0**-40], 1 - 2.0**-24, 1),
    ],
)
def test_each_rounding_mode_has_its_own_result(facts, name, dtype, arguments, own, usual):
    for mode, right, wrong in ((facts, own, usual), ({}, usual, own)):
        assert is_right(mode, name, dtype, arguments, right)
        assert not is_right(mode, name, dtype, arguments, wrong)


def test_the_embedded_profile_has_wider_bounds():
    assert not is_right({}, "sqrt", f32, [9], 3 + 4 * 2.0**-22)
    assert is_right(EMBEDDED, "sqrt", f32, [9], 3 + 4 * 2.0**-22)
    assert not is_right(EMBEDDED, "sqrt", f32, [9], 3 + 5 * 2.0**-22)
    assert not is_right({}, "log2", f16, [8], 3 + 3 * 2.0**-9)
    assert is_right(EMBEDDED, "log2", f16, [8], 3 + 3 * 2.0**-9)


def test_an_embedded_product_may_lose_the_sign_of_zero():
    assert is_right(EMBEDDED, "multiply", f32, [-1, 0], 0)
    assert not is_right(EMBEDDED, "multiply", f32, [-1, 1], 0)
    assert not is_right({}, "multiply", f32, [-1, 0], 0)


@pytest.mark.parametrize("name", ["half_sin", "half_cos", "half_tan"])
@pytest.mark.parametrize("x", [np.inf, -np.inf, np.nan])
def test_a_half_form_keeps_the_edge_cases(name, x):
    assert is_right({}, name, f32, [x], np.nan)
    assert not is_right({}, name, f32, [x], 0)
