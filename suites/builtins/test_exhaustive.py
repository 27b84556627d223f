"""Every function of one float, at all 2^32 inputs. See docs/suites.md."""

import numpy as np
import pytest

from kernelgate import Device
from kernelgate.numerics.functions import FUNCTIONS, MathFunction
from kernelgate.numerics.sweep import sweep
from kernelgate.testing import cases
from kernelgate.testing.accuracy import may_flush, promise_of, record

pytestmark = pytest.mark.feature("math_accuracy")

#: Nothing is promised of the native_ forms, not even at the edges.
SWEPT = [each for each in FUNCTIONS.values() if each.arguments == "f" and each.keeps_edges]


@pytest.mark.level("exhaustive")
@pytest.mark.case_timeout(24 * 3600)  # A slow function on one core.
@pytest.mark.gate("full_size")
@pytest.mark.gate("strict_math", "nonfinite", "signed_zeros")
@cases(function=SWEPT, type_name=["float"])
def test_every_float(device: Device, function: MathFunction, type_name: str) -> None:
    function, bound = promise_of(device, function, np.float32)
    swept = sweep(device, function, bound, flush=may_flush(device, np.float32))
    record(device, function.name, type_name, 1, swept.finding)
    swept.check()
