"""Options that relax arithmetic loosen what the specification loosens, and nothing else."""

from types import SimpleNamespace

import numpy as np
import pytest

from kernelgate import Mismatch
from kernelgate.config.conditions import Comparison
from kernelgate.config.facts import Facts, Version
from kernelgate.config.relaxations import under_options
from kernelgate.numerics.accuracy import assess
from kernelgate.numerics.accuracy_bounds import bound_for
from kernelgate.numerics.functions import FUNCTIONS
from kernelgate.suites.builtins.relaxed_math import DERIVED, LOOSER, Terms
from kernelgate.testing import FLOAT, Expected, Operation, Shape

FAST = "-cl-fast-relaxed-math"
DEVICE = Facts({"max_group_size": 64, "denormals": True, "half_denormals": True})
ALL = {"denormals", "double_denormals", "nonfinite", "signed_zeros", "strict_math"}


def device_with(*options):
    facts = under_options(DEVICE, options).values
    return SimpleNamespace(facts=facts, build=lambda *_: None, sanitized=False)


@pytest.mark.parametrize(
    ("option", "lost"),
    [
        ("-cl-mad-enable", set()),
        ("-cl-denorms-are-zero", {"denormals", "double_denormals"}),
        ("-cl-finite-math-only", {"nonfinite"}),
        ("-cl-no-signed-zeros", {"signed_zeros"}),
        ("-cl-unsafe-math-optimizations", ALL),
        (FAST, ALL),
    ],
)
def test_an_option_closes_its_own_gates_and_is_named(option, lost):
    facts = under_options(DEVICE, [option])
    for fact in ALL:
        judgement = Comparison(fact, "==", True).judge(facts)
        assert judgement.holds is (fact not in lost)
        assert (option in judgement.reason) is (fact in lost)


@pytest.mark.parametrize("language", [None, Version(1, 2), Version(3)])
def test_unsafe_math_has_bounds_only_from_opencl_c_2(language):
    device = Facts({"opencl_c": language} if language else {})
    assert under_options(device, [FAST]).values["math_bounds"] is (language == Version(3))
    assert under_options(device, []).values["math_bounds"]


def accepts(options, name, x, result):
    terms = Terms.of(device_with(*options), FUNCTIONS[name], FLOAT, bound_for(name, np.float32))
    return not assess(terms.function, [np.float32([x])], [np.float32([result])], terms.bound).wrong


@pytest.mark.parametrize(
    ("name", "x", "exact", "bound"),
    [
        ("sin", 3, np.sin(3), 2.0**-11),
        ("cospi", 0.5, 0, 2.0**-11),
        ("exp", 10, np.exp(10), 23 * 2.0**-9),
        ("log", 1, 0, 2.0**-21),
        ("atan", 1, np.pi / 4, 4096 * 2.0**-24),
    ],
)
def test_a_looser_bound_holds_only_under_the_option_and_still_fails(name, x, exact, bound):
    assert accepts([FAST], name, x, exact + 0.9 * bound)
    assert not accepts([FAST], name, x, exact + 1.1 * bound)
    assert not accepts(["-cl-finite-math-only"], name, x, exact + 0.9 * bound)


@pytest.mark.parametrize(
    ("name", "x", "wrong"), [("log", 8, np.log(8) + 5 * 2.0**-22), ("floor", 2.5, 2 + 2.0**-22)]
)
def test_what_the_table_leaves_alone_keeps_its_bound(name, x, wrong):
    assert not accepts([FAST], name, x, wrong)


def test_the_sign_of_zero_counts_until_an_option_frees_it():
    assert accepts(["-cl-no-signed-zeros"], "ceil", -0.5, 0.0)
    assert not accepts(["-cl-finite-math-only"], "ceil", -0.5, 0.0)


def test_a_lane_with_no_promise_copies_a_neighbour_and_a_whole_such_vector_goes():
    terms = Terms.of(device_with(FAST), FUNCTIONS["sin"], FLOAT, bound_for("sin", np.float32))
    (kept,) = terms.usable([np.float32([np.nan, 1, 4, np.inf, 2, -0.0])], 2)
    assert kept.tolist() == [1, 1, 2, 2]


def test_an_integer_argument_is_kept_unless_the_result_overflows():
    terms = Terms.of(device_with(FAST), FUNCTIONS["ldexp"], FLOAT, bound_for("ldexp", np.float32))
    _, powers = terms.usable([np.float32([1, 1, 1]), np.int32([0, 3, 200])], 1)
    assert powers.tolist() == [0, 3]


def test_the_tables_name_real_functions():
    assert {*LOOSER, *DERIVED} <= FUNCTIONS.keys()


def test_an_operation_gets_finite_inputs_and_is_judged_on_its_finite_results():
    def check(result):
        def launch(device, program, x):
            assert x.tolist() == [2, -2, 3]
            return np.float32(result)

        Operation(
            "row",
            __file__,
            lambda *_: (np.float32([np.nan, -np.inf, 3]),),
            launch,
            lambda x: Expected(np.array([1e300, 1]), ulp=0),
        ).check(device_with(FAST), np.random.default_rng(0), FLOAT, Shape.of(3))

    check([7, 1])
    with pytest.raises(Mismatch):
        check([7, 2])
