"""The judge of math functions, on results made by hand."""

import re

import numpy as np
import pytest

from kernelgate import Mismatch
from kernelgate.device.poison import poison_pattern
from kernelgate.errors import ArgumentError
from kernelgate.numerics.accuracy import assess, largest
from kernelgate.numerics.accuracy_bounds import Bound, bound_for
from kernelgate.numerics.functions import FUNCTIONS
from kernelgate.suites.builtins.math_inputs import arguments_for, around
from kernelgate.suites.builtins.test_math import FAMILIES

INF, NAN = np.inf, np.nan
MAX, LEAST = float(np.finfo(np.float32).max), 2.0**-149


def judged(name, arguments, result, dtype=np.float32, bound=None, **options):
    function = FUNCTIONS[name]
    columns = [
        np.array([value], dtype if kind == "f" else np.int32)
        for kind, value in zip(function.arguments, arguments, strict=True)
    ]
    values = result if isinstance(result, tuple) else (result,)
    results = [
        np.array([value], np.int32 if output.integer else dtype)
        for output, value in zip(function.outputs, values, strict=True)
    ]
    return assess(function, columns, results, bound or bound_for(name, dtype), **options)


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_the_ulp_at_a_power_of_two_is_the_gap_below(dtype):
    eps = float(np.finfo(dtype).eps)
    assert judged("exp2", [3], 8 * (1 + eps), dtype).worst == 2
    assert judged("exp2", [3], 8 * (1 - eps / 2), dtype).worst == 1


def test_the_ulp_just_above_a_power_of_two_is_the_gap_above():
    assert judged("cosh", [1e-30], 1 + 4 * 2.0**-23).wrong == 0
    assert judged("cosh", [1e-30], 1 + 5 * 2.0**-23).wrong == 1


@pytest.mark.parametrize(
    ("name", "arguments", "result", "right"),
    [
        # Overflow: infinity counts as 2**128, which is one step above the largest number.
        ("hypot", [MAX, 1], INF, True),
        ("hypot", [MAX - 4 * 2.0**104, 1], INF, False),
        ("exp2", [128], MAX, True),
        ("exp2", [129], MAX, False),
        ("exp", [1e30], INF, True),
        ("exp", [INF], MAX, False),
        ("add", [MAX, 1], INF, False),
        # Subnormal numbers, and underflow beyond even MPFR's range.
        ("exp2", [-147], 7 * LEAST, True),
        ("exp2", [-147], 8 * LEAST, False),
        ("exp2", [-140], 0, False),
        ("exp", [-1e30], LEAST, True),
        ("exp", [-INF], LEAST, False),
        # Edge values.
        ("sinpi", [1], 0.0, True),
        ("sinpi", [1], -0.0, False),
        ("tanpi", [1], -0.0, True),
        ("tanpi", [1.5], -INF, True),
        ("cos", [0], 1 - 2.0**-24, False),
        ("pow", [NAN, 0], 1, True),
        ("powr", [1, INF], 1, False),
        ("log", [-1], -NAN, True),
        ("sqrt", [4], NAN, False),
        ("fract", [-1e-30], (1 - 2.0**-24, -1), True),
        ("fract", [-1e-30], (1, -1), False),
        ("lgamma", [1], 1e-9, False),
        # Nothing, or little, is promised.
        ("lgamma", [5], 100, True),
        ("native_sin", [0], NAN, True),
        ("half_sin", [1e6], 7, True),
        ("half_exp2", [-130], 0, True),
        ("fmax", [0.0, -0.0], -0.0, True),
        ("fmax", [-0.0, -0.0], 0.0, False),
        ("remquo", [1000, 1], (0, 1000), True),
        ("remquo", [1000, 1], (0, 1000 % 128), True),
        ("remquo", [1000, 1], (0, 1000 % 8), False),
        ("mad", [1 + 2.0**-23, 1 - 2.0**-23, -1], 0, True),
        ("fma", [1 + 2.0**-23, 1 - 2.0**-23, -1], 0, False),
    ],
)
def test_a_result_is_judged_by_the_specification(name, arguments, result, right):
    assert judged(name, arguments, result).wrong == (not right)


def test_a_result_that_was_rounded_twice_is_wrong_though_the_screen_agrees_with_it():
    tie = [1 + 2.0**-12, 1 + 2.0**-12, 2.0**-100]
    assert judged("fma", tie, 1 + 2.0**-11).wrong == 1
    assert judged("fma", tie, 1 + 2.0**-11 + 2.0**-23).wrong == 0
    sum_ = [1, 2.0**-53 + 2.0**-100]
    assert judged("add", sum_, 1, np.float64).wrong == 1
    assert judged("add", sum_, 1 + 2.0**-52, np.float64).wrong == 0


@pytest.mark.parametrize(
    ("name", "arguments", "result"),
    [
        ("exp2", [-140], -0.0),
        ("log", [LEAST], -INF),
        ("divide", [1e-10, LEAST], -INF),
        ("nextafter", [0, 1], 2.0**-126),
        ("nextafter", [-0.0, 3 * LEAST], 2.0**-126),
    ],
)
def test_flushing_is_accepted_only_where_it_is_declared(name, arguments, result):
    assert judged(name, arguments, result, flush=True).wrong == 0
    assert judged(name, arguments, result).wrong == 1


def test_flushing_does_not_excuse_a_normal_result_or_an_edge_value():
    assert judged("exp2", [-125], 0, flush=True).wrong == 1
    assert judged("sin", [-0.0], 0.0, flush=True).wrong == 1


def test_cuda_counts_whole_steps_from_the_rounded_value():
    rounded = np.float32(np.log(3))  # 0.17 ULP above the exact value
    above = rounded + np.spacing(rounded)
    assert judged("log", [3], above, bound=bound_for("log", "f4", "cuda")).wrong == 0
    assert judged("log", [3], above, bound=Bound(1, "a table")).wrong == 1
    further = above + np.spacing(above)
    assert judged("log", [3], further, bound=bound_for("log", "f4", "cuda")).wrong == 1


def test_an_unwritten_result_fails_even_with_no_bound():
    poison = np.frombuffer(poison_pattern(np.dtype("f4")), "f4")[0]
    with pytest.raises(Mismatch, match="never written"):
        judged("native_log", [-1], poison).check()


def test_a_half_nan_with_the_poisons_payload_is_right_only_where_nan_is():
    poison = np.frombuffer(poison_pattern(np.dtype("f2")), "f2")[0]
    assert judged("asin", [2], poison, np.float16).wrong == 0
    with pytest.raises(Mismatch, match="never written"):
        judged("mad", [1, 2, 3], poison, np.float16).check()


def test_a_flood_is_counted_whole_and_the_message_shows_the_lanes():
    x = np.linspace(1, 2, 5000, dtype=np.float32)
    finding = assess(FUNCTIONS["exp"], [x], [np.exp(x) * 1.01], bound_for("exp", "f4"), width=2)
    with pytest.raises(Mismatch, match=r"^exp: 5,000 of 5,000 .* beyond 3 ULP.*\n.*lane \d of"):
        finding.check()


def test_a_flood_does_not_count_what_only_the_screen_suspects():
    x = np.repeat(np.float32([1, -1e30]), 1000)
    y = np.repeat(np.float32([5, -0.0]), 1000)
    assert assess(FUNCTIONS["exp"], [x], [y], bound_for("exp", "f4")).wrong == 1000


def test_the_message_names_the_function_and_sums_up_every_kind_of_wrong_value():
    x = np.float32([-0.0, 1e-40, 0.25, 0.5, 3, INF])
    y = np.float32([0.0, 2e-40, 0.3, 0.5, 1, 1 - 2.0**-24])
    parts = [
        assess(FUNCTIONS["tanh"], [x[part]], [y[part]], bound_for("tanh", "f4"))
        for part in (slice(3), slice(3, None))
    ]
    with pytest.raises(Mismatch, match=r"^tanh: 6 of 6 values are wrong \(") as caught:
        (parts[0] + parts[1]).check()
    assert re.sub(r" by up to \S+ ULP,", "", str(caught.value)).splitlines()[2:] == [
        "beyond the bound: 3, at 0.25 to 0.5, whole 3",
        "beyond the bound, for a subnormal result: 1, at 9.9999461e-41",
        "wrong edge value: 1, at inf",
        "wrong sign of zero: 1, at -0",
    ]


def test_a_prescribed_value_is_not_said_to_be_beyond_the_bound():
    with pytest.raises(Mismatch, match=r"^tanh: 1 of 1 values are wrong at an edge value"):
        judged("tanh", [INF], 1 - 2.0**-24).check()


@pytest.mark.parametrize("errors", [[], [3, 1], [0] * 5000 + [2, 1], list(range(9000))])
def test_the_largest_errors_are_found_among_ties(errors):
    errors = np.array(errors, float)
    assert list(errors[largest(errors, 4)]) == sorted(errors)[-4:]


def test_an_unknown_overload_is_named():
    with pytest.raises(ArgumentError, match="'half_sin' of float64"):
        bound_for("half_sin", np.float64)


def test_every_function_is_in_one_family():
    assert sorted(n for family in FAMILIES for n in family.names.split()) == sorted(FUNCTIONS)


@pytest.mark.parametrize("dtype", [np.dtype(kind) for kind in ("f2", "f4", "f8")])
def test_a_small_sample_reaches_every_binade_with_both_signs(dtype):
    info = np.finfo(dtype)
    binades = set(range(info.minexp - info.nmant + 1, info.maxexp + 1))
    for seed in range(20):
        (x,) = arguments_for("f", dtype, np.random.default_rng(seed), 2048, 3)
        x = x[np.isfinite(x)]
        assert set(np.frexp(x[x > 0])[1]) == set(np.frexp(x[x < 0])[1]) == binades


def test_a_thorough_sample_has_every_half():
    (x,) = arguments_for("f", np.dtype("f2"), np.random.default_rng(0), 64, 3, thorough=True)
    assert len(set(x.view(np.uint16))) == 2**16


def test_the_search_stays_near_its_leaders():
    (x,) = around([np.array([1.5], np.float32)], np.random.default_rng(0), 100, 0.3)
    assert len(set(x)) > 50
    assert abs(x - 1.5).max() <= 2.0**-16
