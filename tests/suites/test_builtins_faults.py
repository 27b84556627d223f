"""The first line of a failure, to which known failures are anchored."""

import numpy as np
import pytest

from kernelgate import Mismatch
from kernelgate.suites.builtins.faults import Faults
from kernelgate.suites.builtins.gentype import Findings
from kernelgate.suites.builtins.rounding import judge_converted
from kernelgate.testing import FLOAT, Expected


def first_line(conclude):
    with pytest.raises(Mismatch) as failure:
        conclude()
    return str(failure.value).splitlines()[0]


def test_a_wrong_conversion_hides_no_later_form_or_other_input():
    x, right = np.array([np.nan, -1.5, 2]), np.array([0, -1, 2])
    faults = Faults()
    for name, got in {"a": [9, -1, 2], "b": right, "c": [9, -1, 3], "d": [0, -2, 2]}.items():
        judge_converted(faults, name, x, np.array(got), right)
    expected = "wrong for NaN (a, c); negative values (d); other values (c)"
    assert first_line(faults.conclude) == expected


@pytest.mark.parametrize(
    ("lanewise", "expected"),
    [
        (True, "wrong for ordinary values (float2); zero (float2)"),
        (False, "wrong for NaN (float2); ordinary values (float2)"),
    ],
)
def test_a_wrong_lane_is_classed_by_the_arguments_that_it_reads(device_on, lanewise, expected):
    x = np.array([[np.nan, 1], [0, 2], [np.inf, 3]], np.float32)
    wrong = np.array([[0, 1], [1, 0], [0, 0]], np.float32)
    findings = Findings(device_on("llvm"), "f", FLOAT, lanewise)
    findings.compare([x], wrong, Expected(np.zeros_like(x)))
    assert first_line(findings.conclude) == expected
