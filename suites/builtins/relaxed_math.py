"""What is left of a math function's promise under build options that relax arithmetic.

The figures are from the OpenCL specification's table of ULP values for single precision with
-cl-unsafe-math-optimizations. A function that it does not list keeps its bound. Where the table
gives the embedded profile more, that is the profile's usual bound.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from kernelgate import Device
from kernelgate.numerics.accuracy_bounds import Bound
from kernelgate.numerics.functions import MathFunction, MathOutput
from kernelgate.testing import Scalar, Values
from kernelgate.testing.relaxed import admitted, flushes_by_option, promises

from .gentype_inputs import is_subnormal


@dataclass(frozen=True)
class Looser:
    ulp: float
    #: Where anything is promised. None is everywhere.
    domain: Callable[..., Values] | None = None
    #: `(x, unit, ulp)`: an absolute error that is allowed too, where `unit` is the result's ULP.
    slack: Callable[[Values, Values, float], Values] | None = None
    #: The slack in words.
    note: str = ""


def _sized(reach: int, *arguments: Values) -> Values:
    return np.asarray(
        np.all([(abs(x) >= 2.0**-reach) & (abs(x) <= 2.0**reach) for x in arguments], 0)
    )


def _periodic(reach: float) -> Looser:
    return Looser(
        4, lambda x: abs(x) <= np.float64(reach), lambda *_: np.array(2.0**-11), "or 2^-11"
    )


_EXPONENTIAL = Looser(
    3, None, lambda x, unit, ulp: (ulp + np.floor(abs(2 * x))) * unit, "and floor(|2x|) ULP more"
)
_LOGARITHM = Looser(
    3, None, lambda x, *_: ((x >= 0.5) & (x <= 2)) * 2.0**-21, "or 2^-21 from 0.5 to 2"
)
LOOSER = {
    "reciprocal": Looser(2.5, partial(_sized, 126)),
    "divide": Looser(2.5, partial(_sized, 62)),
    **dict.fromkeys(["acos", "asin", "atan"], Looser(4096)),
    **dict.fromkeys(["sin", "cos", "sincos"], _periodic(math.pi)),
    **dict.fromkeys(["sinpi", "cospi"], _periodic(1)),
    **dict.fromkeys(["exp", "exp2"], _EXPONENTIAL),
    **dict.fromkeys(["log", "log2", "log10"], _LOGARITHM),
}
#: These may be derived from others by a formula, and the table then gives them no bound.
DERIVED = {
    *("acosh", "acospi", "asinh", "asinpi", "atan2", "atan2pi", "atanh", "atanpi", "cbrt", "cosh"),
    *("exp10", "expm1", "log1p", "pow", "pown", "powr", "rootn", "sinh", "tan", "tanh", "tanpi"),
}


def gates_of(function: MathFunction, scalar: Scalar) -> tuple[str, ...]:
    """Those that an option closes if it leaves nothing of the function to check."""
    unbounded = function.name in DERIVED or scalar.dtype != np.float32
    gates = ("strict_math" if unbounded else "math_bounds",)
    return (*gates, "nonfinite") if function.name == "nan" else gates


@dataclass(frozen=True)
class Terms:
    """The terms on which one device is held to one function."""

    device: Device
    function: MathFunction
    dtype: np.dtype[np.generic]
    bound: Bound
    looser: Looser | None = None

    @classmethod
    def of(cls, device: Device, function: MathFunction, scalar: Scalar, bound: Bound) -> "Terms":
        looser = None if promises(device, "strict_math") else LOOSER.get(function.name)
        if looser:
            source = "; ".join(filter(None, [looser.note, "OpenCL, unsafe math"]))
            limit = max(looser.ulp, bound.limit or 0)
            bound = Bound(limit, source, toward_zero=bound.toward_zero)
        terms = cls(device, function, scalar.dtype, bound, looser)
        if promises(device, "signed_zeros"):
            return terms
        outputs = tuple(
            each if each.integer else replace(each, allows=partial(terms._allows, each))
            for each in function.outputs
        )
        return replace(terms, function=replace(function, outputs=outputs))

    @property
    def in_ulp(self) -> bool:
        """Whether one number of ULP is the whole bound, so that a report can show the error."""
        return not (self.looser and self.looser.slack)

    def usable(self, arguments: Sequence[Values], width: int) -> list[Values]:
        """Leave out what has no promised result. Such a lane copies another of its vector."""
        facts = ("nonfinite", "signed_zeros", "double_denormals")
        if all(promises(self.device, fact) for fact in facts):
            return list(arguments)
        with np.errstate(all="ignore"):
            lanes = self.promised(arguments).reshape(-1, width)
        rows = np.flatnonzero(lanes.any(1))
        source = np.where(lanes[rows], np.arange(width), lanes[rows].argmax(1)[:, None])
        return [each[(source + rows[:, None] * width).ravel()] for each in arguments]

    def promised(self, arguments: Sequence[Values]) -> Values:
        promised = np.all([admitted(self.device, each) for each in arguments], 0)
        for output in self.function.outputs:
            exact = _exact(output, arguments)
            if not (output.integer or promises(self.device, "nonfinite")):
                # Within its bound of the largest number, a result may overflow.
                promised &= abs(exact) <= np.finfo(self.dtype.name).max / 2
        if flushes_by_option(self.device):
            floats = [each for each in arguments if each.dtype.kind == "f"]
            promised &= ~np.any([is_subnormal(each) for each in floats], 0)
        counts = any(output.integer for output in self.function.outputs)
        if counts and not promises(self.device, "strict_math"):
            promised &= arguments[0] != 0  # An edge case of each, such as ilogb(0).
        if self.looser and self.looser.domain:
            promised &= self.looser.domain(*arguments)
        return np.asarray(promised)

    def _allows(self, output: MathOutput, result: Values, *arguments: Values) -> Values:
        exact = _exact(output, arguments)
        allowed = (result == 0) & (exact.astype(result.dtype) == 0)
        if output.allows:
            allowed |= output.allows(result, *arguments)
        if promises(self.device, "strict_math"):
            return np.asarray(allowed)
        if self.bound.limit is None:
            return np.ones(result.shape, bool)
        # An edge value, such as exp(0), now has the tolerance of any other.
        unit = np.ldexp(1.0, np.frexp(np.maximum(abs(exact), 2.0**-126))[1] - 24)
        edge = (exact == 0) | (output.fixed(*arguments) if output.fixed else False)
        room = edge * self.bound.limit * unit
        if self.looser and self.looser.slack:
            x = arguments[0].astype(np.float64)
            room = np.maximum(room, self.looser.slack(x, unit, self.bound.limit))
        flushed = (result == 0) & (abs(exact) - room < 2.0**-126) & (room > 0)
        return np.asarray(allowed | flushed | ((abs(result - exact) <= room) & (room > 0)))


def _exact(output: MathOutput, arguments: Sequence[Values]) -> Values:
    """numpy's value in a wider type, whose own error is far below any bound here."""
    if output.exact is None:
        return np.asarray(output.wide(*arguments))
    wide = np.longdouble if any(each.dtype == np.float64 for each in arguments) else np.float64
    return np.asarray(
        output.wide(*(x.astype(wide) if x.dtype.kind == "f" else x for x in arguments))
    )
