"""Python numbers, scalars, odd bytes and bad arguments get a right verdict or a clear error."""

import numpy as np
import pytest

from kernelgate import Mismatch, assert_close
from kernelgate.errors import ArgumentError
from kernelgate.numerics.bounds import dot_bound, product_bound, sum_bound

ONES = np.ones((3, 3), np.float32)


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64, np.complex64])
def test_python_integers_take_a_float_type(dtype):
    assert_close(dtype(0), 0)
    assert_close(np.array([1, 2], dtype), [1, 2])
    with pytest.raises(Mismatch, match="1 of 2 values"):
        assert_close(np.array([1, 2], dtype), [1, 3])


@pytest.mark.parametrize(("dtype", "number"), [(np.float32, 2**24 + 1), (np.float64, 2**53 + 1)])
def test_an_integer_that_the_type_would_round_does_not_match(dtype, number):
    with pytest.raises(Mismatch):
        assert_close(dtype(number), number)


def test_a_bool_with_a_stray_byte_shows_that_byte():
    with pytest.raises(Mismatch, match=r"neither True nor False \(0x2\), expected True"):
        assert_close(np.array([1, 2], np.uint8).view(bool), [True, True])


def test_a_scalar_has_no_subscript():
    with pytest.raises(Mismatch, match="worst: the value is 1 "):
        assert_close(np.int32(1), 2)


def test_a_lane_of_the_flat_index_is_a_pattern():
    wrong = (np.arange(63) % 4 == 1).astype(np.int32).reshape(9, 7)
    with pytest.raises(Mismatch, match="in the flat index, only one lane: index % 4 == 1"):
        assert_close(wrong, np.zeros_like(wrong))


@pytest.mark.parametrize("bound", [sum_bound, product_bound])
def test_an_axis_is_what_numpy_takes_for_one(bound):
    assert (bound(ONES, np.int64(1)) == bound(ONES, 1)).all()
    for axis in (2, -3, (0, 0), 1.0, "1"):
        with pytest.raises(ArgumentError, match="not an axis"):
            bound(ONES, axis)


@pytest.mark.parametrize("depth", [-1, 1.5])
def test_a_depth_is_a_count(depth):
    with pytest.raises(ArgumentError, match="depth"):
        dot_bound(ONES, ONES, depth=depth)
    with pytest.raises(ArgumentError, match="depth"):
        sum_bound(ONES, depth=depth)


@pytest.mark.parametrize("bound", [sum_bound, product_bound, lambda x: dot_bound(x, x)])
def test_a_bound_that_would_accept_zero_for_any_inputs_is_refused(bound):
    assert bound(np.ones(1400, np.float16)) < 1400
    with pytest.raises(ArgumentError, match="no useful bound"):
        bound(np.ones(1430, np.float16))
