"""The samplers follow their distributions.

The key is fixed, so a run's seed changes nothing here. A right sampler would fail a case for at
most one key in 10**9 (`fit.FALSE_ALARM_RATE`). That figure is for exact arithmetic and a rounded
result; the kernels' own errors, near 1e-6, are far below what samples of these sizes can show.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pytest

from kernelgate import Device
from kernelgate.testing import FLOATS, Choice, Scalar, Shape, Values, build, cases, full

from .fit import assert_fits, gamma_cdf, normal_cdf, truncated_normal_cdf, uniform_cdf
from .samplers import GATES, SOURCE, sample

pytestmark = pytest.mark.feature("tensor_kernels")

KEY = np.array([1, 2], np.uint32)
#: Primes. They show an error of about 0.03 and 0.01 in the middle of a distribution function.
SAMPLES = (Shape.of(16381), *full(Shape.of(131071)))


@dataclass(frozen=True)
class Distribution(Choice):
    name: str
    cdf: Callable[..., Values]
    parameters: tuple[float, ...] = ()
    #: Whether the values lie on a grid whose step is the type's epsilon.
    on_grid: bool = False

    def __str__(self) -> str:
        return "-".join([self.name, *map(str, self.parameters)])


DISTRIBUTIONS = [
    Distribution("uniform", uniform_cdf, on_grid=True),
    Distribution("normal", normal_cdf),
    Distribution("truncated_normal", truncated_normal_cdf, (2,)),
    # Below 1 the kernel takes another path; at 1 it rejects the most.
    *(Distribution("gamma", gamma_cdf, (alpha,)) for alpha in (0.5, 1, 4.5)),
    *full(*(Distribution("gamma", gamma_cdf, (alpha,)) for alpha in (0.25, 50))),
]


@cases(
    operation=[replace(each, gates=GATES[each.name]) for each in DISTRIBUTIONS],
    scalar=FLOATS,
    shape=SAMPLES,
)
def test_sample_fits(device: Device, operation: Distribution, scalar: Scalar, shape: Shape) -> None:
    program, (n,) = build(device, SOURCE, scalar), shape.on(device).extents
    values = sample(operation.name, device, program, scalar.dtype, n, KEY, *operation.parameters)
    grain = float(np.finfo(scalar.dtype).eps) / 2 if operation.on_grid else 0
    assert_fits(values.get(), lambda x: operation.cdf(x, *operation.parameters), grain)
