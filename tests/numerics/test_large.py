"""Results that are compared in many pieces."""

import tracemalloc

import numpy as np
import pytest

from kernelgate import Mismatch, assert_close

COUNT = 1 << 20


def peak(actual, expected, **rule):
    """The most memory in use, the two arrays included, and the failure."""
    failure = None
    tracemalloc.start()
    try:
        assert_close(actual, expected, **rule)
    except Mismatch as error:
        failure = error
    finally:
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    return most + actual.nbytes + expected.nbytes, failure


@pytest.mark.parametrize("wrong", [slice(-5, -4), slice(None)], ids=["one", "all"])
@pytest.mark.parametrize(
    ("dtype", "rule"),
    [("u1", {}), ("f2", {"ulp": 0}), ("f4", {"ulp": 2}), ("c8", {"bound": 0.1}), ("i4,f4", {})],
)
def test_explaining_takes_little_more_memory_than_passing(dtype, rule, wrong):
    expected = np.ones(8 * COUNT // np.dtype(dtype).itemsize, dtype)
    actual = expected.copy()
    passing, failure = peak(actual, expected, **rule)
    assert failure is None
    actual[wrong] = 2
    failing, failure = peak(actual, expected, what="y", **rule)
    assert failure.wrong_elements == actual[wrong].size
    assert failing <= 1.5 * passing


@pytest.mark.parametrize("step", [1, -1], ids=["in place", "reversed"])
def test_so_it_does_in_any_order(step):
    expected = np.arange(COUNT // 2, dtype=np.int32)
    actual = expected[::step].copy()
    passing, _ = peak(actual, expected, ordered=False)
    actual[7] = -1
    failing, failure = peak(actual, expected, ordered=False)
    assert "unexpected: [7] is -1" in str(failure)
    assert failure.wrong_elements == 1
    assert failing <= 1.5 * passing


def test_the_worst_and_the_pattern_span_the_pieces():
    expected = np.ones((COUNT // 8, 4), np.float32)
    actual = np.asfortranarray(expected)
    actual[:, 3], actual[70_000, 3] = 2, 5
    text = str(peak(actual, expected, bound=np.full(4, 0.5))[1])
    assert "worst: [70000, 3]" in text
    assert "along axis 1, only one lane: index 3" in text
