"""Where PoCL's math built-ins are known to be wrong, which `test_math_widths.py` steps around.

A case that fails for one defect says little of a second. `test_math.py` judges these places too,
so nothing here excuses a driver: it keeps one case of each function able to pass.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from kernelgate.numerics.functions import FUNCTIONS, MathFunction
from kernelgate.testing import DOUBLE, FLOAT, Scalar, Values


@dataclass(frozen=True)
class Place:
    functions: str
    #: From the function's arguments.
    holds: Callable[..., Values]
    types: tuple[Scalar, ...] = (FLOAT, DOUBLE)
    from_width: int = 1

    def covers(self, name: str, scalar: Scalar, width: int) -> bool:
        return name in self.functions.split() and scalar in self.types and width >= self.from_width


def _not_normal(*arguments: Values) -> Values:
    floats = np.array([each for each in arguments if each.dtype.kind == "f"])
    return np.asarray(((abs(floats) < np.finfo(floats.dtype).tiny) | ~np.isfinite(floats)).any(0))


def _rounds_to_a_subnormal(x: Values, n: Values) -> Values:
    result = np.ldexp(x, n)
    inexact = result != np.ldexp(x.astype(np.longdouble), n)
    return np.asarray(inexact & (abs(result) <= np.finfo(x.dtype).tiny))


#: These arguments are not tried.
LEFT_OUT = (
    Place("tgamma", lambda x: (x > -42) & (x < -34), (FLOAT,)),
    Place("tgamma", lambda x: (x > -185) & (x < -170), (DOUBLE,)),
    Place("tanh", np.isinf, (FLOAT,)),
    Place("exp", lambda x: (x > 709.7826) & (x < 709.7828), (DOUBLE,)),
    Place("fract", lambda x: np.isneginf(x) | (x == 0) & np.signbit(x)),
    Place("atanpi", lambda x: (x == 0) & np.signbit(x), (DOUBLE,)),
    Place("lgamma_r", lambda x: (x <= 0) & (x == np.rint(x))),
    Place("ldexp ldexp_mixed", _rounds_to_a_subnormal, from_width=2),
    Place("frexp pow pown powr rootn fmod remainder remquo", _not_normal, (DOUBLE,), from_width=8),
)
#: These get vectors of their own, since they spoil the other lanes.
KEPT_APART = (
    Place("sin cos tan sincos half_sin half_tan", lambda x: ~(abs(x) < 2**23), (FLOAT,), 2),
)
#: Away from the origin, a zero of theirs may have either sign.
ANY_ZERO = ("sinpi", "cospi", "tanpi")


def is_affected(name: str, scalar: Scalar) -> bool:
    """Whether the scalar form has a defect."""
    return name in ANY_ZERO or any(place.covers(name, scalar, 1) for place in LEFT_OUT)


def within(
    places: tuple[Place, ...], name: str, scalar: Scalar, width: int, arguments: list[Values]
) -> Values:
    found = np.zeros(len(arguments[0]), bool)
    for place in places:
        if place.covers(name, scalar, width):
            with np.errstate(all="ignore"):
                found |= place.holds(*arguments)
    return found


def as_judged(name: str) -> MathFunction:
    function = FUNCTIONS[name]
    if name not in ANY_ZERO:
        return function
    (output,) = function.outputs

    def either_zero(result: Values, x: Values) -> Values:
        allowed = np.asarray((result == 0) & (abs(x) >= 0.5))
        allowed[allowed] = output.wide(x[allowed].astype(np.float64)) == 0
        return allowed

    return replace(function, outputs=(replace(output, allows=either_zero),))
