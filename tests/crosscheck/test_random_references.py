"""The random suite's references against published answers, numpy and SciPy."""

import numpy as np
import pytest
from scipy import special, stats

from kernelgate import Mismatch
from kernelgate.suites.random import fit, philox
from kernelgate.suites.random import test_values as values

KEY = np.array([3, 4], np.uint32)


@pytest.mark.parametrize("bits", [32, 64])
@pytest.mark.parametrize("rounds", [7, 10])
@pytest.mark.parametrize("given", philox.KNOWN_INPUTS, ids=str)
def test_host_philox_gives_the_known_answers(bits, rounds, given):
    counter, key, answer = philox.known_answer(bits, rounds, given)
    np.testing.assert_array_equal(philox.blocks(counter[None], key, rounds)[0], answer)


def test_stream_carries_as_numpys_philox_does():
    counter, key = np.array([2**64 - 3, 2**64 - 1, 5, 6], np.uint64), KEY.astype(np.uint64)
    theirs = np.random.Philox(counter=counter, key=key).random_raw(40)
    # numpy advances the counter before its first block.
    np.testing.assert_array_equal(philox.stream(counter, key, 44)[4:], theirs)


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (fit.uniform_cdf, stats.uniform()),
        (fit.normal_cdf, stats.norm()),
        (lambda x: fit.truncated_normal_cdf(x, 2), stats.truncnorm(-2, 2)),
        *((lambda x, a=a: fit.gamma_cdf(x, a), stats.gamma(a)) for a in (0.25, 0.5, 1, 4.5, 50)),
    ],
)
def test_distribution_functions_are_scipys(ours, theirs):
    x = np.concatenate([np.linspace(-8, 8, 1001), np.geomspace(1e-30, 1e4, 1001)])
    np.testing.assert_allclose(ours(x), theirs.cdf(x), rtol=1e-11, atol=1e-15)


def test_sinpi_is_scipys_sine_in_degrees():
    x = np.arange(-2048, 2049) / 1024
    np.testing.assert_allclose(values.sinpi(x), special.sindg(180 * x), rtol=1e-15)


@pytest.mark.parametrize("dtype", [np.dtype(np.float32), np.dtype(np.float64)])
def test_reference_samples_pass_scipys_test(dtype):
    n = 100_000
    for sample, law in [
        (values.uniform(dtype, n, KEY), stats.uniform()),
        (values.normal(dtype, n, KEY).values, stats.norm()),
        (values.truncated_normal(dtype, n, KEY, 2).values, stats.truncnorm(-2, 2)),
    ]:
        assert stats.kstest(sample, law.cdf).pvalue > 1e-3


@pytest.mark.parametrize("dtype", [np.float16, np.float64])
def test_false_alarms_are_no_more_than_the_stated_rate(dtype, monkeypatch):
    monkeypatch.setattr(fit, "FALSE_ALARM_RATE", 0.05)  # A rate that 400 samples can show.
    law, alarms = stats.gamma(0.25), 0
    for sample in law.rvs((400, 2000), random_state=0):
        try:
            fit.assert_fits(sample.astype(dtype), law.cdf)
        except Mismatch:
            alarms += 1
    assert alarms <= 0.05 * 400


@pytest.mark.parametrize("law", [stats.norm(0.1), stats.norm(0, 1.1), stats.t(15)])
def test_a_nearby_distribution_is_rejected(law):
    with pytest.raises(Mismatch, match="the distribution is wrong"):
        fit.assert_fits(law.rvs(16381, random_state=0), fit.normal_cdf)
