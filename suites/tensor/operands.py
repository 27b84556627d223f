"""Types and inputs for the operations that move or combine values."""

from typing import Any

import numpy as np

from kernelgate.testing import DOUBLE, FLOAT, HALF, LONG, UCHAR, Values, full, random_values

#: A copy depends on the width of a type, and on whether floating-point registers carry it.
MOVED_TYPES = (FLOAT, *full(UCHAR, HALF, DOUBLE, LONG))


def any_values(rng: np.random.Generator, dtype: np.dtype[Any], *shape: int) -> Values:
    """Values to be moved. One float in eight is of a kind that arithmetic might change."""
    values = random_values(rng, dtype, *shape)
    if dtype.kind != "f":
        return values
    limits = np.finfo(dtype)
    fragile = np.array([-0.0, np.nan, -np.inf, limits.max, limits.smallest_subnormal], dtype)
    return np.where(rng.random(shape) < 1 / 8, rng.choice(fragile, shape), values)


def truncated_quotient(a: Values, b: Values) -> Values:
    """Integer division as C does it; numpy's rounds down."""
    return np.asarray((a - np.fmod(a, b)) // b)
