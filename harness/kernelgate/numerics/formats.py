"""Floating-point formats, and errors in units in the last place as OpenCL defines them."""

from dataclasses import dataclass
from functools import cache
from importlib import import_module
from typing import Any

import numpy as np
import numpy.typing as npt

from kernelgate.device.poison import is_small_float

Values = npt.NDArray[Any]
Mask = npt.NDArray[np.bool_]


@dataclass(frozen=True)
class FloatFormat:
    precision: int  # bits, the hidden one included
    min_exponent: int  # of the smallest normal number
    max_exponent: int  # of the largest finite number

    @property
    def roundoff(self) -> float:
        """The largest relative error of rounding to nearest, in the normal range."""
        return 2.0**-self.precision

    @property
    def smallest_normal(self) -> float:
        return 2.0**self.min_exponent

    @property
    def smallest_subnormal(self) -> float:
        return 2.0 ** (self.min_exponent - self.precision + 1)

    def holds(self, other: "FloatFormat") -> bool:
        """Whether every number of the other format is one of this format."""
        spans = self.min_exponent - self.precision <= other.min_exponent - other.precision
        return (
            spans and self.precision >= other.precision and self.max_exponent >= other.max_exponent
        )

    def ulp_exponent(self, exact: Values) -> Values:
        """log2 of ulp(exact). At a power of two the ULP is the smaller gap, the one below."""
        fraction, exponent = np.frexp(exact)
        binade = np.where(fraction == 0, self.min_exponent, exponent - 1 - (abs(fraction) == 0.5))
        return np.asarray(np.maximum(binade, self.min_exponent) - (self.precision - 1))

    def round(self, exact: Values) -> Values:
        """The nearest numbers of this format, ties to even, in the type of `exact`.

        `astype` will not do: it rounds twice on the way from long double to half.
        """
        unit = self.ulp_exponent(exact)
        rounded = np.ldexp(np.rint(np.ldexp(exact, -unit)), unit)
        overflows = np.frexp(rounded)[1] > self.max_exponent + 1
        return np.where(overflows, np.copysign(np.inf, exact), rounded)

    def distance(self, actual: Values, exact: Values, unit: Values | int) -> Values:
        """|actual - exact| / 2**unit. An infinite `actual` counts as 2**(max_exponent + 1)."""
        scaled = np.ldexp(actual, -unit)
        beyond = np.ldexp(np.sign(actual), self.max_exponent + 1 - unit)
        return np.asarray(abs(np.where(np.isinf(actual), beyond, scaled) - np.ldexp(exact, -unit)))


@cache
def float_format(dtype: np.dtype[Any]) -> FloatFormat | None:
    """The format of a real floating-point type; None for any other type."""
    if not (is_small_float(dtype) or issubclass(dtype.type, np.floating)):
        return None
    info = import_module("ml_dtypes" if is_small_float(dtype) else "numpy").finfo(dtype)
    return FloatFormat(int(info.nmant) + 1, int(info.minexp), int(info.maxexp) - 1)


def ordinal(values: Values) -> Values:
    """Each float's place in order: neighbours differ by 1, and both zeros are 0."""
    bits = values.view(f"i{values.itemsize}").astype(np.int64)
    size = bits & ((1 << (8 * values.itemsize - 1)) - 1)
    return np.where(bits < 0, -size, size)


def spell(value: np.generic) -> str:
    """A number as C reads it back: floats in hexadecimal."""
    if not isinstance(value, np.floating) or not np.isfinite(value):
        return str(value)
    with np.errstate(all="ignore"):
        digits, _, exponent = float(value).hex().partition("p")
    return f"{digits.rstrip('0').rstrip('.')}p{exponent}" if exponent else digits
