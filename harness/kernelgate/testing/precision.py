"""What the suites assume of a device's arithmetic, for each type."""

from typing import Any

import numpy as np
import numpy.typing as npt

_DIVISION_ULP = {"float16": 1.0, "float32": 2.5, "float64": 0.0}


def division_ulp(dtype: npt.DTypeLike) -> float:
    """The larger of OpenCL's and CUDA's bounds, as `ulp=` takes it: 0 is correctly rounded."""
    return _DIVISION_ULP[np.dtype(dtype).name]


def division_roundings(dtype: npt.DTypeLike) -> int:
    """The same bound as a count for `gamma`. One ULP is at most two roundoffs."""
    return max(1, round(2 * division_ulp(dtype)))


def accumulator(dtype: npt.DTypeLike) -> np.dtype[Any]:
    """The type that kernels compute in: float for half, and any other type itself."""
    return np.dtype(np.float32) if np.dtype(dtype) == np.float16 else np.dtype(dtype)
