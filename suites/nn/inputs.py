"""The types and values of operations that only multiply, add and compare."""

from typing import Any

import numpy as np

from kernelgate.testing import FLOATS, INT, Values, full, random_values

NUMBERS = (*FLOATS, *full(INT))


def tensor(rng: np.random.Generator, dtype: np.dtype[Any], *shape: int, whole: bool) -> Values:
    """Whole numbers make every partial sum exact, so the result has no tolerance at all."""
    if dtype.kind == "i":  # Sums pass 2**24, which float cannot follow, and stay under 2**31.
        return np.asarray(rng.integers(-3000, 3000, shape, endpoint=True), dtype)
    if whole:  # Sums pass 2**11, which half cannot follow, and stay under its largest number.
        return np.asarray(rng.integers(-24, 24, shape, endpoint=True), dtype)
    return random_values(rng, dtype, *shape)
