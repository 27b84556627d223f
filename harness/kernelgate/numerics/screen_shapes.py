"""What the screen needs to know of a function, beyond its row in `functions.py`.

This decides speed alone. A function that is not named here is modelled by polynomials, and the
host judges the blocks that they do not fit.
"""

import math
from collections.abc import Callable

import numpy as np

from kernelgate.numerics.functions import MathFunction
from kernelgate.numerics.screen import Angle, Doubles, Mask, Periodic, Reference, Shape


def _each(function: Callable[[float], float], x: Doubles) -> Doubles:
    return np.fromiter(map(function, x.tolist()), np.float64, x.size)


def _is_pole(x: Doubles) -> Mask:
    return np.asarray((x <= 0) & (x == np.floor(x)))


def _gamma(x: Doubles) -> Doubles:
    # Python raises at the poles, and where a double overflows. A float has long done so at 100.
    values = _each(math.gamma, np.where(_is_pole(x), 1, np.minimum(x, 100)))
    return np.where(x == 0, 1 / x, np.where(_is_pole(x), np.nan, values))


def _lgamma(x: Doubles) -> Doubles:
    return np.where(_is_pole(x), np.inf, _each(math.lgamma, np.where(_is_pole(x), 1, x)))


#: The table's own forms of these work in long double, and take ten times as long.
_FASTER: dict[str, Reference] = {
    "erf": lambda x: _each(math.erf, x),
    "erfc": lambda x: _each(math.erfc, x),
    "tgamma": _gamma,
    "lgamma": _lgamma,
    "lgamma_r": _lgamma,
}

_STAIRS = Periodic(trend=lambda x: x)
#: By the reflection formula, the rest is log(pi / |sin(pi x)|).
_REFLECTED = Periodic(trend=lambda x: -_lgamma(1 - x), negative_only=True)

#: One for each output.
_SHAPES: dict[str, tuple[Shape, ...]] = {
    **{form + name: (Angle(name),) for name in ("sin", "cos", "tan") for form in ("", "half_")},
    "sincos": (Angle("sin"), Angle("cos")),
    **dict.fromkeys(("sinpi", "cospi", "tanpi"), (Periodic(),)),
    **dict.fromkeys(("ceil", "floor", "trunc", "rint", "round"), (_STAIRS,)),
    **dict.fromkeys(("fract", "modf"), (Periodic(), _STAIRS)),
    # Below -64 there are only poles, and zeros whose sign alternates.
    "tgamma": (Periodic(start=64, negative_only=True),),
    "lgamma": (_REFLECTED,),
    "lgamma_r": (_REFLECTED, Periodic(negative_only=True)),
}


def shape_of(function: MathFunction, output: int) -> Shape:
    return _SHAPES[function.name][output] if function.name in _SHAPES else None


def reference_of(function: MathFunction, output: int) -> Reference:
    row = function.outputs[output]
    if output == 0 and function.name in _FASTER:
        return _FASTER[function.name]
    if row.below_one:
        return lambda x: np.minimum(row.wide(x), 1 - 2.0**-24)
    return row.wide
