"""Running error analysis: a formula in numpy, with how far a conforming device may be from it.

A reference writes its kernel's formula on `Bounded` values. Each operation adds three things:
what its operands' errors can do to the result, the device's own error, and that of float64 on
the host. So the bound holds for sums in any order, for fused multiply-add (which only leaves a
rounding out) and for flushed subnormal results. It assumes that nothing overflows.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import numpy.typing as npt

from kernelgate.numerics.bounds import FloatFormat, float_format, gamma
from kernelgate.testing import Expected, Values, accumulator, division_ulp

#: In float and in double: the larger of the bounds in OpenCL C's full profile and CUDA's guide.
ULPS = {
    "divide": (division_ulp(np.float32), max(division_ulp(np.float64), 0.5)),
    "sqrt": (3, 0.5),
    "rsqrt": (2, 2),
    "exp": (3, 3),
    "expm1": (3, 3),
    "log": (3, 3),
    "log1p": (2, 2),
    "tanh": (5, 5),
    "erf": (16, 16),
}
#: What numpy's least accurate float64 functions, the vectorised ones, promise.
HOST_ULPS = 4
#: Covers the rounding of the bound's own arithmetic, for sums of up to a million terms.
OUTWARD = 1 + 2.0**-30

# Infinities and NaNs are inputs on purpose.
quietly = np.errstate(all="ignore")


@dataclass(frozen=True)
class Bounded:
    values: Values  # in float64
    error: Values
    #: The type that the device computes in.
    working: np.dtype[Any]

    @classmethod
    def exact(cls, values: Values) -> Self:
        # Integers count as double, which is exact for as long as they are.
        working = accumulator(values.dtype if values.dtype.kind == "f" else np.float64)
        return cls(values.astype(np.float64), np.zeros(values.shape), working)

    def expected(self, dtype: npt.DTypeLike) -> Expected | Values:
        """The rule for this result once it is stored as `dtype`."""
        if np.dtype(dtype).kind == "i":
            return self.values.astype(dtype)
        # The sign of a zero sum depends on the order of its terms.
        if not self.error.any():
            return Expected(self.values, ulp=0, signed_zero=False)
        stored = self
        if self.working != dtype:
            stored = replace(self, working=np.dtype(dtype))._rounded(self.values, self.error)
        return Expected(self.values, bound=stored.error, signed_zero=False)

    def moved(self, move: Callable[[Values], Values]) -> Self:
        """The same elements, rearranged."""
        return replace(self, values=move(self.values), error=move(self.error))

    def transposed(self) -> Self:
        return self.moved(np.transpose)

    def where(self, condition: Values, otherwise: "Operand") -> Self:
        """The condition must not depend on anything that was rounded."""
        other = self._operand(otherwise)
        values = np.where(condition, self.values, other.values)
        return replace(self, values=values, error=np.where(condition, self.error, other.error))

    def __neg__(self) -> Self:
        return replace(self, values=-self.values)

    @quietly
    def __add__(self, operand: "Operand") -> Self:
        other = self._operand(operand)
        values, carried = self.values + other.values, self.error + other.error
        if _stays_whole(abs(values), self, other):
            return replace(self, values=values, error=carried)
        return self._rounded(values, carried)

    def __sub__(self, operand: "Operand") -> Self:
        return self + -self._operand(operand)

    def __rsub__(self, number: float) -> Self:
        return -self + number

    @quietly
    def __mul__(self, operand: "Operand") -> Self:
        other = self._operand(operand)
        carried = self.error * other._most + abs(self.values) * other.error
        return self._rounded(self.values * other.values, carried)

    @quietly
    def __truediv__(self, operand: "Operand") -> Self:
        other = self._operand(operand)
        values = self.values / other.values
        carried = (self.error + abs(values) * other.error) / other._least
        return self._rounded(values, carried, self._ulps("divide"))

    def __matmul__(self, other: Self) -> Self:
        values, magnitude = self.values @ other.values, self._most @ other._most
        carried = self.error @ other._most + abs(self.values) @ other.error
        if _stays_whole(magnitude, self, other):
            return replace(self, values=values, error=carried)
        return self._accumulated(values, carried, magnitude, self.values.shape[-1])

    def sum(self, axis: int | tuple[int, ...]) -> Self:
        """The summed axes stay, with one element."""
        values, carried, magnitude = (
            terms.sum(axis, keepdims=True) for terms in (self.values, self.error, self._most)
        )
        if _stays_whole(magnitude, self):
            return replace(self, values=values, error=carried)
        count = int(np.prod(np.take(self.values.shape, axis)))
        return self._accumulated(values, carried, magnitude, max(count - 1, 0))

    # A function's slope is the steepest that it has within the argument's error.

    def exp(self) -> Self:
        return self._call("exp", np.exp, np.exp(self.values + self.error))

    def expm1(self) -> Self:
        return self._call("expm1", np.expm1, np.exp(self.values + self.error))

    @quietly
    def log(self) -> Self:
        return self._call("log", np.log, 1 / self._least)

    def log1p(self) -> Self:
        return self._call("log1p", np.log1p, 1 / (1 + self.values - self.error))

    def tanh(self) -> Self:
        return self._call("tanh", np.tanh, 4 / (2 + np.exp(np.minimum(2 * self._least, 700))))

    def erf(self) -> Self:
        slope = 2 / math.sqrt(math.pi) * np.exp(-(self._least**2))
        return self._call("erf", np.vectorize(math.erf, otypes=[float]), slope)

    def rsqrt(self) -> Self:
        return self._call("rsqrt", lambda x: 1 / np.sqrt(x), self._least**-1.5 / 2)

    @quietly
    def sqrt(self) -> Self:
        # Near zero the slope has no limit, but two roots differ by at most the difference's root.
        roots = np.sqrt(self.values) + np.sqrt(self._least)
        carried = np.fmin(self.error / roots, np.sqrt(self.error))
        return self._rounded(np.sqrt(self.values), carried, self._ulps("sqrt"))

    @property
    def _most(self) -> Values:
        return np.asarray(abs(self.values) + self.error)

    @property
    def _least(self) -> Values:
        return np.asarray(np.maximum(abs(self.values) - self.error, 0))

    def _operand(self, operand: "Operand") -> "Bounded":
        """A plain number is rounded to the working type, as a kernel's literal or argument is."""
        if isinstance(operand, Bounded):
            return operand
        return Bounded.exact(np.asarray(operand, self.working))

    def _ulps(self, name: str) -> float:
        in_float, in_double = ULPS[name]
        return in_double if self.working == np.float64 else in_float

    def _call(self, name: str, function: Callable[[Values], Values], slope: Values) -> Self:
        carried = np.where(self.error == 0, 0, slope) * self.error
        return self._rounded(function(self.values), carried, self._ulps(name), HOST_ULPS)

    def _rounded(
        self, values: Values, carried: Values, ulps: float = 0.5, host_ulps: float = 0.5
    ) -> Self:
        size = (abs(values) + carried) * OUTWARD
        own = ulps * _ulp(size, self.working) + host_ulps * _ulp(size, np.float64)
        return self._result(values, carried + own + _format(self.working).smallest_normal)

    def _accumulated(self, values: Values, carried: Values, magnitude: Values, depth: int) -> Self:
        """`depth` roundings on any term's way. Each product and each sum may also be flushed."""
        growth = gamma(depth, self.working) + gamma(depth, np.float64)
        flushed = 2 * depth * _format(self.working).smallest_normal
        return self._result(values, carried + growth * magnitude + (1 + growth) * flushed)

    def _result(self, values: Values, error: Values) -> Self:
        """An infinity or a NaN must be met exactly."""
        return replace(self, values=values, error=np.where(np.isfinite(values), error * OUTWARD, 0))


Operand = Bounded | Values | float


def _stays_whole(magnitude: Values, *operands: Bounded) -> bool:
    """Whether every partial result is a whole number that the working type holds exactly."""
    whole = all(not x.error.any() and (x.values == np.rint(x.values)).all() for x in operands)
    return whole and bool((magnitude < 2 ** _format(operands[0].working).precision).all())


def _ulp(size: Values, dtype: npt.DTypeLike) -> Values:
    return np.asarray(np.ldexp(1.0, _format(dtype).ulp_exponent(size)))


def _format(dtype: npt.DTypeLike) -> FloatFormat:
    form = float_format(np.dtype(dtype))
    assert form is not None
    return form
