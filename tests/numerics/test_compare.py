import pickle

import numpy as np
import pytest

from kernelgate import ArgumentError, Mismatch, assert_close
from kernelgate.device.poison import poison_pattern

f16, f32, f64 = np.float16, np.float32, np.float64
RECORD = np.dtype([("id", "i4"), ("box", "f4", (2,))])


def failure(actual, expected, **rule):
    with pytest.raises(Mismatch) as caught:
        assert_close(actual, expected, **rule)
    return caught.value


def poisoned(count, dtype):
    dtype = np.dtype(dtype)
    pattern = poison_pattern(dtype)
    return np.frombuffer(pattern * (count * dtype.itemsize // len(pattern)), dtype).copy()


def test_the_gap_below_a_power_of_two_is_the_ulp():
    assert_close(f32(0.99999996), f32(1), ulp=1)
    assert failure(f32(0.99999996), f32(1)).worst_error == 1
    assert failure(np.nextafter(f32(1), f32(2)), f32(1), ulp=1.9).worst_error == 2


def test_zero_ulp_means_correctly_rounded():
    assert_close(f32(0.1), f64(0.1), ulp=0)
    assert "not correctly rounded" in str(failure(np.nextafter(f32(0.1), f32(0)), f64(0.1), ulp=0))


def test_a_long_double_reference_is_rounded_once():
    just_over_a_tie = np.longdouble(1) + 2.0**-11 + 2.0**-60
    assert_close(f16(1 + 2.0**-10), just_over_a_tie, ulp=0)
    assert "0x1.002000000000001p+0" in str(failure(f16(1), just_over_a_tie, ulp=0))


@pytest.mark.parametrize("dtype", [f16, f32, f64])
def test_infinity_counts_as_the_next_power_of_two(dtype):
    largest, infinity = np.finfo(dtype).max, dtype(np.inf)
    step = float(largest - np.nextafter(largest, dtype(0)))
    assert_close(infinity, largest, ulp=1)
    assert_close(infinity, largest, bound=step)
    failure(infinity, largest, ulp=0.9)
    failure(infinity, largest, bound=step * 0.9)
    failure(-infinity, largest, ulp=100)
    failure(largest, infinity, ulp=1e300)
    failure(largest, infinity, bound=1e308)
    failure(-infinity, infinity, bound=1e308)


@pytest.mark.parametrize("rule", [{}, {"ulp": 0}, {"ulp": 4}, {"bound": 1}, {"ordered": False}])
class TestSpecialValues:
    def test_nan_matches_only_nan(self, rule):
        assert_close(f32([-np.nan, np.inf]), f32([np.nan, np.inf]), **rule)
        assert failure(f32([np.nan]), f32([1]), **rule).worst_error is None
        failure(f32([1]), f32([np.nan]), **rule)

    def test_the_sign_of_zero_counts_unless_relaxed(self, rule):
        failure(f32([-0.0]), f32([0.0]), **rule)
        assert_close(f32([-0.0]), f32([0.0]), signed_zero=False, **rule)

    @pytest.mark.parametrize("dtype", [f16, f32, f64, np.complex64])
    def test_poison_is_not_the_nan_that_was_expected(self, dtype, rule):
        nan = complex(np.nan, np.nan) if dtype is np.complex64 else np.nan
        for expected in np.full(2, nan, dtype), poisoned(2, dtype):
            assert "never written" in str(failure(poisoned(2, dtype), expected, **rule))


def test_flushing_is_accepted_only_on_request_and_only_for_subnormals():
    assert "flushed" in str(failure(f32([0, -0.0]), f32([1e-40, 1e-40])))
    assert_close(f32([0, -0.0, 1e-40]), f32([1e-40] * 3), flush=True)
    failure(f32(0), np.finfo(f32).smallest_normal, flush=True)
    failure(f32(1e-40), f32(0), flush=True)


def test_poison_in_integers_bools_and_records():
    assert_close(poisoned(2, np.uint8), np.uint8([0xA5, 0xA5]))
    assert "never written" in str(failure(poisoned(2, np.int32), np.int32([1, 2])))
    assert "never written" in str(failure(poisoned(2, bool), np.ones(2, bool)))
    records = poisoned(2, RECORD)
    records["id"] = 0
    assert "never written" in str(failure(records, np.zeros(2, RECORD), bound=1e-6))


@pytest.mark.parametrize("dtype", [np.int64, np.uint64])
def test_wide_integers_are_exact_whatever_the_tolerance(dtype):
    low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
    assert failure(dtype([high]), dtype([high - 1]), ulp=4).worst_error == 1
    assert failure(dtype([low]), dtype([high])).worst_error == 2.0**64
    failure(dtype([high, 0]), dtype([0, high - 1]), ordered=False)


def test_complex_numbers_and_records_are_judged_part_by_part():
    assert_close(np.complex64([0.1 + 0.2j]), np.complex128([0.1 + 0.2j]), ulp=0)
    assert "only in .imag" in str(failure(np.complex64([1 + 2j]), np.complex64([1 + 3j]), ulp=1))
    expected = np.array([(1, (2, 3)), (4, (5, 6))], RECORD)
    actual = expected.copy()
    actual["box"][1, 1] = 6.5
    assert_close(actual, expected, bound=0.5)
    assert_close(actual[::-1], expected, bound=0.5, ordered=False)
    assert "[1].box[1]" in str(failure(actual, expected))
    actual["id"][0] = 2
    assert "[0].id" in str(failure(actual, expected, bound=5))


def test_bfloat16_has_its_own_ulp():
    bfloat16 = pytest.importorskip("ml_dtypes").bfloat16
    assert_close(np.array([1.5 + 2**-7], bfloat16), f32([1.5]), ulp=1)
    assert failure(np.array([1.5 + 2**-6], bfloat16), f32([1.5]), ulp=1).worst_error == 2


@pytest.mark.parametrize(
    ("actual", "expected", "rule", "gist"),
    [
        (f32([1, 1]), f32([1]), {}, "shape"),
        (f32([1]), f32(1), {"ulp": 1}, "shape"),
        (np.zeros((0, 2)), np.zeros((0, 3)), {}, "shape"),
        (f32([1]), f64([1]), {}, "wider reference needs"),
        (f32([1]), [f64(1)], {}, "wider reference needs"),
        (f32([0.1]), [0.1], {}, "wider reference needs"),
        (f32([]), f64([]), {}, "type"),
        (f64([1]), f32([1]), {"ulp": 1}, "type"),
        (np.int32([1]), f64([1]), {"ulp": 1}, "type"),
        (f32([1]), np.int32([1]), {"bound": 1}, "type"),
        (np.int32([1]), np.int64([1]), {"ulp": 0}, "type"),
        (np.uint8([255]), [-1], {}, "type"),
        (f32([1]), np.complex128([1]), {"ulp": 1}, "type"),
        (np.uint8([1]), np.array([True]), {}, "type"),
    ],
)
def test_another_shape_or_type_fails(actual, expected, rule, gist):
    assert gist in str(failure(actual, expected, **rule))


def test_python_numbers_take_the_type_of_the_result():
    assert_close(np.uint8([1, 2]), [1, 2])
    assert_close(f16(0.5), 0.5)
    assert_close(f32([1, 2]).astype(">f4"), [1.0, 2.0])
    failure(np.uint8([1, 2]), [1, 3])


@pytest.mark.parametrize("name", ["ulp", "bound"])
@pytest.mark.parametrize("value", [-1, np.nan, np.inf, [0, -1], [0, np.nan], "1", True, [1, 1, 1]])
def test_a_senseless_tolerance_is_refused_even_for_equal_arrays(name, value):
    with pytest.raises(ArgumentError, match=name):
        assert_close(f32([1, 2]), f32([1, 2]), **{name: value})


def test_other_misuse_is_refused():
    with pytest.raises(ArgumentError, match="not both"):
        assert_close(1.0, 1.0, ulp=1, bound=1)
    for thing in None, "text", [[1], [1, 2]]:
        with pytest.raises(ArgumentError, match="actual"):
            assert_close(thing, thing)


def test_a_failure_gives_the_count_and_the_worst_element():
    expected = np.full(2000, 1.5, f32)
    actual = expected.copy()
    actual[[7, 1000]] += f32([5, 9]) * 2.0**-23
    error = pickle.loads(pickle.dumps(failure(actual, expected, ulp=4, what="sums")))
    assert error.worst_error == 9
    assert str(error).splitlines() == [
        "sums: 2 of 2,000 values are beyond 4 ULP",
        "worst: [1000] (element 0x3e8) is 1.5000011 (0x1.800012p+0), expected 1.5 (0x1.8p+0);"
        " off by 9 ULP, allowed 4 ULP",
    ]


def test_the_worst_element_is_a_wrong_one():
    assert failure(f32([50, 2]), f32([0, 1]), bound=[100, 0.5]).worst_error == 1


@pytest.mark.parametrize(
    ("shape", "spoilt", "pattern"),
    [
        (100, np.s_[96:], "only the tail: the last 4, from index 96"),
        (100, np.s_[:8], "only the head: the first 8"),
        (100, np.s_[32:64], "only one stretch: index 32 to 63"),
        (100, np.s_[3::4], "only one lane: index % 4 == 3"),
        ((9, 4), np.s_[:, 2], "along axis 1, only one lane: index 2"),
        ((9, 67), np.s_[:, 64:], "along axis 1, only the tail: the last 3, from index 64"),
        (100, np.s_[:], "every wrong value is zero"),
    ],
)
def test_a_failure_names_the_pattern(shape, spoilt, pattern):
    actual = np.ones(shape, f32)
    actual[spoilt] = 0
    assert f"pattern: {pattern}" in str(failure(actual, np.ones(shape, f32))).splitlines()


def test_any_order_keeps_rows_whole_and_counts_repeats():
    rows = np.int32([[1, 2], [3, 4], [3, 4]])
    assert_close(rows[::-1], rows, ordered=False)
    failure(rows[:, ::-1], rows, ordered=False)
    assert str(failure(rows[[0, 0, 1]], rows, ordered=False)).splitlines()[0] == (
        "1 of 3 rows is wrong in any order"
    )


def test_any_order_blames_only_the_stray_value():
    expected = np.arange(1000, dtype=np.int32)
    actual = expected[::-1].copy()
    actual[-1] = 5000
    assert str(failure(actual, expected, ordered=False)).splitlines()[1:] == [
        "unexpected: [999] is 5000 (0x1388)",
        "missing: [0] is 0 (0x0)",
    ]


def test_any_order_gives_up_early_on_a_hopeless_result():
    expected = np.arange(20_000, dtype=f32)
    assert "at least" in str(failure(expected + 0.5, expected, bound=0.1, ordered=False))
