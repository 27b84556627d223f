"""OpenCL C's math built-ins as data: `FUNCTIONS[name]`. `accuracy.py` judges results by it.

A true zero, infinity or NaN is an edge value of every function, to be met bit for bit. `fixed`
names the other results that C99's Annex F or OpenCL's "Edge Case Behavior" prescribes.
"""

import operator
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from kernelgate.numerics import oracle_mpfr as exact
from kernelgate.numerics import oracle_numpy as wide
from kernelgate.numerics.formats import Mask, Values
from kernelgate.numerics.oracle_mpfr import Real, mp


@dataclass(frozen=True)
class MathOutput:
    """One result of a function. Each callable takes the function's arguments, as arrays."""

    #: numpy's value, from float64 arguments; from long double ones to judge double.
    wide: Callable[..., Any]
    #: MPFR's value, from one `mpfr` or `int` for each argument. None if the result is defined by
    #: the bits of its type: `wide` then gets the arguments as they are, and is exact.
    exact: Callable[..., Real] | None
    #: Of an output that is not the return value.
    name: str = ""
    integer: bool = False
    #: Where the value is prescribed, and has no tolerance.
    fixed: Callable[..., Mask] | None = None
    #: `(result, *arguments)`: where the specification allows this result too.
    allows: Callable[..., Mask] | None = None
    #: The same, on a device that flushes subnormal numbers.
    allows_flushing: Callable[..., Mask] | None = None
    #: The part of a result that is specified.
    specified: Callable[[Values], Values] | None = None
    #: It stops at the largest number below 1.
    below_one: bool = False


@dataclass(frozen=True)
class MathFunction:
    name: str
    #: A letter for each argument: `f` is the floating type, `i` is int.
    arguments: str
    outputs: tuple[MathOutput, ...]
    #: Where anything is promised at all. None is everywhere.
    domain: Callable[..., Mask] | None = None
    #: It may flush subnormal numbers on any device.
    flushes: bool = False
    #: Its edge values hold even where it has no bound.
    keeps_edges: bool = True
    #: Its last argument is one scalar for all the lanes of a vector.
    mixed: bool = False

    def __str__(self) -> str:
        return self.name


def _row(
    name: str, arguments: str, numpy: Callable[..., Any], mpfr: Any, *more: MathOutput, **rules: Any
) -> MathFunction:
    return MathFunction(name, arguments, (MathOutput(numpy, mpfr, **rules), *more))


def _at_zero(x: Values) -> Mask:
    return np.asarray(x == 0)


def _at_power_edges(x: Values, y: Values) -> Mask:
    return np.asarray((y == 0) | (x == 1) | np.isinf(y))


def _on_axes(y: Values, x: Values) -> Mask:
    return np.asarray((x == 0) | (y == 0) | np.isinf(x) | np.isinf(y))


def _either_zero(result: Values, x: Values, y: Values) -> Mask:
    return np.asarray((result == 0) & (x == 0) & (y == 0) & (np.signbit(x) != np.signbit(y)))


def _rounded_twice(result: Values, x: Values, y: Values, z: Values) -> Mask:
    twice = x * y + z
    same = (result == twice) & (np.signbit(result) == np.signbit(twice))
    return np.asarray(same | (np.isnan(result) & np.isnan(twice)))


def _product_flushed(result: Values, x: Values, y: Values, z: Values) -> Mask:
    tiny = np.finfo(x.dtype).tiny
    return np.asarray(
        ((abs(x * y) <= tiny) & (result == z)) | ((abs(x * y + z) < tiny) & (result == 0))
    )


def _skips_subnormals(result: Values, x: Values, y: Values) -> Mask:
    tiny = np.finfo(x.dtype).tiny
    return np.asarray((abs(x) < tiny) & (y != 0) & ~np.isnan(y) & (result == np.copysign(tiny, y)))


def _other_ilogb_macro(result: Values, x: Values) -> Mask:
    """FP_ILOGB0 and FP_ILOGBNAN each have two legal values."""
    at_zero = (x == 0) & (result == -wide.INT_MAX)
    return np.asarray(at_zero | (np.isnan(x) & (result == wide.INT_MIN)))


def _fma(x: Values, y: Values, z: Values) -> Values:
    return np.asarray(x * y + z)


def _modf(x: Real) -> Real:
    return mp.copy_sign(mp.mpfr(0) if mp.is_infinite(x) else mp.frac(x), x)


_LGAMMA = (wide.from_libm("lgammal"), lambda x: mp.lgamma(x)[0])
_REMAINDER = (lambda x, y: wide.remquo(x, y)[0], mp.remainder)

_STANDARD = (
    _row("add", "ff", np.add, operator.add),
    _row("subtract", "ff", np.subtract, operator.sub),
    _row("multiply", "ff", np.multiply, operator.mul),
    _row("divide", "ff", np.divide, operator.truediv),
    _row("reciprocal", "f", lambda x: 1 / x, lambda x: 1 / x),
    _row("fma", "fff", _fma, mp.fma),
    replace(
        _row("mad", "fff", _fma, mp.fma, allows=_rounded_twice, allows_flushing=_product_flushed),
        keeps_edges=False,
    ),
    _row("sqrt", "f", np.sqrt, mp.sqrt),
    _row("rsqrt", "f", lambda x: 1 / np.sqrt(x), lambda x: 1 / mp.sqrt(x)),
    _row("cbrt", "f", np.cbrt, mp.cbrt),
    _row("hypot", "ff", np.hypot, mp.hypot, fixed=_on_axes),
    _row("sin", "f", np.sin, mp.sin),
    _row("cos", "f", np.cos, mp.cos, fixed=_at_zero),
    _row("tan", "f", np.tan, mp.tan),
    _row("sincos", "f", np.sin, mp.sin, MathOutput(np.cos, mp.cos, "cosine", fixed=_at_zero)),
    _row("sinpi", "f", wide.sinpi, exact.sinpi),
    _row("cospi", "f", wide.cospi, exact.cospi, fixed=_at_zero),
    _row(
        "tanpi",
        "f",
        lambda x: wide.sinpi(x) / wide.cospi(x),
        lambda x: exact.sinpi(x) / exact.cospi(x),
    ),
    _row("asin", "f", np.arcsin, mp.asin),
    _row("acos", "f", np.arccos, mp.acos),
    _row("atan", "f", np.arctan, mp.atan),
    _row("atan2", "ff", np.arctan2, mp.atan2),
    _row("asinpi", "f", lambda x: np.arcsin(x) / wide.pi(x), lambda x: mp.asin(x) / mp.const_pi()),
    _row("acospi", "f", lambda x: np.arccos(x) / wide.pi(x), lambda x: mp.acos(x) / mp.const_pi()),
    _row(
        "atanpi",
        "f",
        lambda x: np.arctan(x) / wide.pi(x),
        lambda x: mp.atan(x) / mp.const_pi(),
        fixed=np.isinf,
    ),
    _row(
        "atan2pi", "ff", lambda y, x: np.arctan2(y, x) / wide.pi(x), exact.atan2pi, fixed=_on_axes
    ),
    _row("sinh", "f", np.sinh, mp.sinh),
    _row("cosh", "f", np.cosh, mp.cosh, fixed=_at_zero),
    _row("tanh", "f", np.tanh, mp.tanh, fixed=np.isinf),
    _row("asinh", "f", np.arcsinh, mp.asinh),
    _row("acosh", "f", np.arccosh, mp.acosh),
    _row("atanh", "f", np.arctanh, mp.atanh),
    _row("exp", "f", np.exp, mp.exp, fixed=_at_zero),
    _row("exp2", "f", np.exp2, mp.exp2, fixed=_at_zero),
    _row("exp10", "f", lambda x: np.power(10, x), mp.exp10, fixed=_at_zero),
    _row("expm1", "f", np.expm1, mp.expm1, fixed=np.isinf),
    _row("log", "f", np.log, mp.log),
    _row("log2", "f", np.log2, mp.log2),
    _row("log10", "f", np.log10, mp.log10),
    _row("log1p", "f", np.log1p, mp.log1p),
    _row("pow", "ff", np.power, operator.pow, fixed=_at_power_edges),
    _row("powr", "ff", wide.powr, exact.powr, fixed=_at_power_edges),
    _row("pown", "fi", np.power, lambda x, n: x ** mp.mpfr(n), fixed=lambda x, n: n == 0),
    _row("rootn", "fi", wide.rootn, exact.rootn),
    _row("erf", "f", wide.from_libm("erfl"), mp.erf, fixed=np.isinf),
    _row("erfc", "f", wide.from_libm("erfcl"), mp.erfc, fixed=np.isinf),
    _row("tgamma", "f", wide.from_libm("tgammal"), mp.gamma),
    _row("lgamma", "f", *_LGAMMA),
    _row(
        "lgamma_r",
        "f",
        *_LGAMMA,
        MathOutput(
            wide.gamma_sign,
            lambda x: 0 if x <= 0 and mp.is_integer(x) else mp.lgamma(x)[1],
            "sign",
            integer=True,
            allows=lambda sign, x: np.isnan(x) | np.isneginf(x),
        ),
    ),
    _row("ceil", "f", np.ceil, mp.rint_ceil),
    _row("floor", "f", np.floor, mp.rint_floor),
    _row("trunc", "f", np.trunc, mp.rint_trunc),
    _row("rint", "f", np.rint, mp.rint),
    _row("round", "f", wide.round_away, mp.rint_round),
    _row(
        "fract",
        "f",
        wide.fract,
        exact.fract,
        MathOutput(np.floor, mp.rint_floor, "whole part"),
        below_one=True,
    ),
    _row(
        "modf",
        "f",
        lambda x: np.modf(x)[0],
        _modf,
        MathOutput(np.trunc, mp.rint_trunc, "whole part"),
    ),
    _row("fmod", "ff", np.fmod, mp.fmod),
    _row("remainder", "ff", *_REMAINDER),
    _row(
        "remquo",
        "ff",
        *_REMAINDER,
        MathOutput(
            lambda x, y: wide.remquo(x, y)[1],
            exact.quotient_bits,
            "quotient",
            integer=True,
            specified=lambda quotient: np.fmod(quotient, 128),
        ),
    ),
    _row("fabs", "f", np.abs, abs),
    _row(
        "copysign",
        "ff",
        np.copysign,
        mp.copy_sign,
        allows=lambda result, x, y: np.isnan(y) & (abs(result) == abs(x)),
    ),
    _row(
        "fdim",
        "ff",
        lambda x, y: np.where(x <= y, 0, x - y),
        lambda x, y: mp.mpfr(0) if x <= y else x - y,
    ),
    _row("fmax", "ff", np.fmax, mp.maxnum, allows=_either_zero),
    _row("fmin", "ff", np.fmin, mp.minnum, allows=_either_zero),
    _row("maxmag", "ff", wide.maxmag, exact.maxmag, allows=_either_zero),
    _row("minmag", "ff", wide.minmag, exact.minmag, allows=_either_zero),
    _row(
        "nextafter",
        "ff",
        lambda x, y: np.where(x == y, y, np.nextafter(x, y)),
        None,
        allows_flushing=_skips_subnormals,
    ),
    _row("nan", "i", lambda code: np.full(code.shape, np.nan), None),
    _row("ldexp", "fi", np.ldexp, exact.ldexp),
    _row(
        "frexp",
        "f",
        lambda x: np.frexp(x)[0],
        lambda x: mp.frexp(x)[1] if mp.is_regular(x) else x,
        MathOutput(
            lambda x: np.where(np.isfinite(x), np.frexp(x)[1], 0),
            lambda x: mp.get_exp(x) if mp.is_regular(x) else 0,
            "exponent",
            integer=True,
        ),
    ),
    _row("logb", "f", wide.logb, exact.logb),
    _row("ilogb", "f", wide.ilogb, None, integer=True, allows=_other_ilogb_macro),
)

FUNCTIONS = {function.name: function for function in _STANDARD}


def _within_reduction(x: Values) -> Mask:
    """The half_ forms need not reduce a large angle, but keep the edge cases of the plain ones."""
    return np.asarray((abs(x) <= 2.0**16) | ~np.isfinite(x))


def _add_rough_forms() -> None:
    names = "cos divide exp exp2 exp10 log log2 log10 powr recip rsqrt sin sqrt tan"
    for name in names.split():
        plain = FUNCTIONS["reciprocal" if name == "recip" else name]
        domain = _within_reduction if name in ("sin", "cos", "tan") else None
        half = replace(plain, name=f"half_{name}", domain=domain, flushes=True)
        FUNCTIONS[half.name] = half
        FUNCTIONS[f"native_{name}"] = replace(half, name=f"native_{name}", keeps_edges=False)


def _add_mixed_forms() -> None:
    for name in ("fmax", "fmin", "ldexp"):
        FUNCTIONS[f"{name}_mixed"] = replace(FUNCTIONS[name], name=f"{name}_mixed", mixed=True)


_add_rough_forms()
_add_mixed_forms()
