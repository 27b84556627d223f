"""The common built-ins on floats.

The specification bounds mix and smoothstep for float alone, so half and double have no case.
"""

from pathlib import Path
from typing import Any

import numpy as np
import pytest

from kernelgate import Device
from kernelgate.testing import DOUBLE, FLOAT, HALF, Expected, Scalar, Values

from .gentype import FLOATS, WIDTHS, Family, ulp_bound, widened
from .gentype_inputs import SAMPLE
from .gentype_lanes import Form, Lanewise, calls_of

pytestmark = pytest.mark.feature("float_builtins")

PI = 4 * np.arctan(np.longdouble(1))
# Absolute errors, from the OpenCL C specification's table of ULP values for single precision.
MIX_BOUND = 1e-3
SMOOTHSTEP_BOUND = 1e-5


def opposite_zeros(x: Values, y: Values) -> Values:
    """fmin and fmax may return either, and min, max and clamp may be built on them."""
    return np.asarray((x == y) & (np.signbit(x) != np.signbit(y)))


def can_compare(t: Form, x: Values, y: Values) -> Values:
    return np.asarray(np.isfinite(x) & np.isfinite(y) & ~opposite_zeros(x, y))


def can_clamp(t: Form, x: Values, low: Values, high: Values) -> Values:
    unclear = opposite_zeros(x, low) | opposite_zeros(x, high) | opposite_zeros(low, high)
    return np.asarray((low <= high) & ~unclear)


def sign(t: Form, x: Values) -> Values:
    return np.where(np.isnan(x), 0, np.copysign(x != 0, x)).astype(t.dtype)


def scaling(name: str, factor: np.longdouble) -> Lanewise:
    def reference(t: Form, x: Values) -> Expected:
        wide = widened(x)
        return Expected(wide * wide.dtype.type(factor), ulp=ulp_bound(name, t.scalar, t.width))

    return Lanewise(name, "v", reference, FLOATS)


def mix(t: Form, x: Values, y: Values, share: Values) -> Expected:
    exact = x + (y.astype(np.float64) - x) * share
    return Expected(exact, bound=MIX_BOUND, signed_zero=False)


def smoothstep(t: Form, low: Values, high: Values, x: Values) -> Expected:
    start = low.astype(np.float64)
    share = np.clip((x - start) / (high - start), 0, 1)
    return Expected(share * share * (3 - 2 * share), bound=SMOOTHSTEP_BOUND, signed_zero=False)


def shares(rng: np.random.Generator, shape: tuple[int, int], beyond: float = 0) -> Values:
    """From 0 to 1 and `beyond`, with both ends often."""
    drawn = rng.uniform(-beyond, 1 + beyond, shape)
    return np.where(rng.random(shape) < 0.2, rng.integers(0, 2, shape), drawn)


def blends(
    rng: np.random.Generator, dtype: np.dtype[Any], arity: int, width: int, level: str
) -> list[Values]:
    """Up to 256, the three roundings of mix's formula add up to under a tenth of its bound."""
    shape = (2 * SAMPLE[level] // width, width)
    x, y = rng.uniform(-1, 1, (2, *shape)) * 2.0 ** rng.integers(-4, 9, (2, *shape))
    return [values.astype(dtype) for values in (x, y, shares(rng, shape))]


def ramps(
    rng: np.random.Generator, dtype: np.dtype[Any], arity: int, width: int, level: str
) -> list[Values]:
    """A call has one scale, so that x is also near the edges of lane 0, which scalars take."""
    shape = (2 * SAMPLE[level] // width, width)
    scale = 2.0 ** rng.integers(-40, 41, (shape[0], 1))
    low, high = np.sort(rng.uniform(-1, 1, (2, *shape)) * scale, 0)
    return [x.astype(dtype) for x in (low, high, low + (high - low) * shares(rng, shape, 0.25))]


FUNCTIONS = [
    Lanewise(
        "clamp",
        "vvv vss",
        lambda t, x, low, high: np.fmin(np.fmax(x, low), high),
        FLOATS,
        can_clamp,
    ),
    Lanewise("min", "vv vs", lambda t, x, y: np.minimum(x, y), FLOATS, can_compare),
    Lanewise("max", "vv vs", lambda t, x, y: np.maximum(x, y), FLOATS, can_compare),
    Lanewise("step", "vv sv", lambda t, edge, x: np.where(x < edge, 0, 1).astype(t.dtype), FLOATS),
    Lanewise("sign", "v", sign, FLOATS),
    scaling("degrees", 180 / PI),
    scaling("radians", PI / 180),
    Lanewise("mix", "vvv vvs", mix, (FLOAT,), inputs=blends),
    Lanewise(
        "smoothstep", "vvv ssv", smoothstep, (FLOAT,), lambda t, low, high, x: low < high, ramps
    ),
]
FAMILY = Family(
    Path(__file__).with_name("common.cl"),
    calls_of(FUNCTIONS),
    quick={HALF: (1, 2), FLOAT: WIDTHS, DOUBLE: WIDTHS},
)


@FAMILY.cases(FUNCTIONS)
def test_meets_its_bound(
    device: Device, rng: np.random.Generator, level: str, function: Lanewise, scalar: Scalar
) -> None:
    function.check(FAMILY, device, rng, scalar, level)
