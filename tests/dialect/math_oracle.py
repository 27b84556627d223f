"""What each math built-in must return: MPFR's value, OpenCL's edge rules and the ULP bounds."""

from collections.abc import Callable
from dataclasses import dataclass

import gmpy2 as mp
from gmpy2 import mpfr

NAN = mpfr("nan")
INF = mpfr("inf")
ZERO = mpfr(0)
INT_MIN, INT_MAX = -(2**31), 2**31 - 1


@dataclass(frozen=True)
class Function:
    arguments: str  # a letter each, of x, y, z and n
    exact: Callable
    # OpenCL's bounds for half, float and double. 0 is correctly rounded.
    ulp: tuple[float, float, float] = (0, 0, 0)


def signed(magnitude, like):
    return mp.copy_sign(mpfr(magnitude), like)


def sinpi(x):
    r = mp.fmod(x, 2)
    return signed(0, x) if mp.is_integer(r) else mp.sin(mp.const_pi() * r)


def cospi(x):
    r = mp.fmod(x, 2)
    return ZERO if abs(r) in (0.5, 1.5) else mp.cos(mp.const_pi() * r)


def powr(x, y):
    undefined = (y == 0 and x in (0, INF)) or (x == 1 and mp.is_infinite(y))
    return NAN if undefined or x < 0 or mp.is_nan(x) or mp.is_nan(y) else abs(x) ** y


def rootn(x, n):
    if n == 0 or (x < 0 and n % 2 == 0):
        return NAN
    root = abs(x) ** (1 / n)
    return signed(root, x) if n % 2 else root


def logb(x):
    if x == 0:
        return -INF
    return mpfr(mp.get_exp(x) - 1) if mp.is_finite(x) else abs(x)


def ilogb(x):
    if x == 0:
        return INT_MIN
    return int(logb(x)) if mp.is_finite(x) else INT_MAX


def frexp_exponent(x):
    return mp.get_exp(x) if mp.is_regular(x) else 0


def fraction(x, whole):
    return signed(0, x) if x == 0 or mp.is_infinite(x) else x - whole


def fma(x, y, z):
    with mp.context(precision=4300):  # exact for any three doubles
        return mp.fma(x, y, z)


def gamma_sign(x):
    if mp.is_nan(x) or mp.is_infinite(x):
        return None
    return 0 if x <= 0 and mp.is_integer(x) else mp.lgamma(x)[1]


def quotient(x, y):
    if not (mp.is_finite(x) and mp.is_regular(y)):
        return 0
    whole = round(mp.mpq(x) / mp.mpq(y))
    return int(abs(whole) % 128 * mp.sign(whole))


def by_magnitude(pick, tie):
    return lambda x, y: pick(x, y, key=abs) if abs(abs(x) - abs(y)) > 0 else tie(x, y)


def half_turns(function):
    return lambda *arguments: function(*arguments) / mp.const_pi()


FUNCTIONS = {
    "acos": Function("x", mp.acos, (2, 4, 4)),
    "acosh": Function("x", mp.acosh, (2, 4, 4)),
    "acospi": Function("x", half_turns(mp.acos), (2, 5, 5)),
    "asin": Function("x", mp.asin, (2, 4, 4)),
    "asinh": Function("x", mp.asinh, (2, 4, 4)),
    "asinpi": Function("x", half_turns(mp.asin), (2, 5, 5)),
    "atan": Function("x", mp.atan, (2, 5, 5)),
    "atan2": Function("xy", mp.atan2, (2, 6, 6)),
    "atan2pi": Function("xy", half_turns(mp.atan2), (2, 6, 6)),
    "atanh": Function("x", mp.atanh, (2, 5, 5)),
    "atanpi": Function("x", half_turns(mp.atan), (2, 5, 5)),
    "cbrt": Function("x", mp.cbrt, (2, 2, 2)),
    "ceil": Function("x", mp.rint_ceil),
    "copysign": Function("xy", mp.copy_sign),
    "cos": Function("x", mp.cos, (2, 4, 4)),
    "cosh": Function("x", mp.cosh, (2, 4, 4)),
    "cospi": Function("x", cospi, (2, 4, 4)),
    "erf": Function("x", mp.erf, (4, 16, 16)),
    "erfc": Function("x", mp.erfc, (4, 16, 16)),
    "exp": Function("x", mp.exp, (2, 3, 3)),
    "exp10": Function("x", mp.exp10, (2, 3, 3)),
    "exp2": Function("x", mp.exp2, (2, 3, 3)),
    "expm1": Function("x", mp.expm1, (2, 3, 3)),
    "fabs": Function("x", abs),
    "fdim": Function("xy", lambda x, y: ZERO if x <= y else x - y),
    "floor": Function("x", mp.rint_floor),
    "fma": Function("xyz", fma),
    "fmax": Function("xy", mp.maxnum),
    "fmin": Function("xy", mp.minnum),
    "fmod": Function("xy", mp.fmod),
    "fract": Function("x", lambda x: fraction(x, mp.rint_floor(x))),
    "fract_whole": Function("x", mp.rint_floor),
    "frexp": Function("x", lambda x: x * mp.exp2(-frexp_exponent(x))),
    "hypot": Function("xy", mp.hypot, (2, 4, 4)),
    "ldexp": Function("xn", lambda x, n: x * mp.exp2(max(-5000, min(n, 5000)))),
    "log": Function("x", mp.log, (2, 3, 3)),
    "log10": Function("x", mp.log10, (2, 3, 3)),
    "log1p": Function("x", mp.log1p, (2, 2, 2)),
    "log2": Function("x", mp.log2, (2, 3, 3)),
    "logb": Function("x", logb),
    "maxmag": Function("xy", by_magnitude(max, mp.maxnum)),
    "minmag": Function("xy", by_magnitude(min, mp.minnum)),
    "modf": Function("x", lambda x: signed(fraction(x, mp.rint_trunc(x)), x)),
    "modf_whole": Function("x", mp.rint_trunc),
    "nan": Function("x", lambda x: NAN),
    "pow": Function("xy", lambda x, y: x**y, (4, 16, 16)),
    "pown": Function("xn", lambda x, n: x**n, (4, 16, 16)),
    "powr": Function("xy", powr, (4, 16, 16)),
    "remainder": Function("xy", mp.remainder),
    "remquo": Function("xy", mp.remainder),
    "rint": Function("x", mp.rint),
    "rootn": Function("xn", rootn, (4, 16, 16)),
    "round": Function("x", mp.rint_round),
    "rsqrt": Function("x", lambda x: 1 / mp.sqrt(x), (1, 2, 2)),
    "sin": Function("x", mp.sin, (2, 4, 4)),
    "sincos": Function("x", mp.sin, (2, 4, 4)),
    "sincos_cos": Function("x", mp.cos, (2, 4, 4)),
    "sinh": Function("x", mp.sinh, (2, 4, 4)),
    "sinpi": Function("x", sinpi, (2, 4, 4)),
    "sqrt": Function("x", mp.sqrt, (1.5, 3, 0)),
    "tan": Function("x", mp.tan, (2.5, 5, 5)),
    "tanh": Function("x", mp.tanh, (2, 5, 5)),
    "tanpi": Function("x", lambda x: sinpi(x) / cospi(x), (2, 6, 6)),
    "tgamma": Function("x", mp.gamma, (4, 16, 16)),
    "trunc": Function("x", mp.rint_trunc),
}

# Functions with an int result. None stands for any value.
INT_FUNCTIONS = {
    "frexp_exponent": Function("x", frexp_exponent),
    "ilogb": Function("x", ilogb),
    "lgamma_r_sign": Function("x", gamma_sign),
    "remquo_quotient": Function("xy", quotient),
}

# What half_NAME and native_NAME approximate.
APPROXIMATED = {
    "divide": Function("xy", lambda x, y: x / y),
    "recip": Function("x", lambda x: 1 / x),
} | {
    name: FUNCTIONS[name]
    for name in (
        "cos",
        "exp",
        "exp10",
        "exp2",
        "log",
        "log10",
        "log2",
        "powr",
        "rsqrt",
        "sin",
        "sqrt",
        "tan",
    )
}

# CUDA's bounds by function and size in bits, where wider than OpenCL's. CUDA counts from the
# correctly rounded result, so each is its figure plus a half.
CUDA_ULP = {("acosh", 32): 4.5, ("rsqrt", 32): 2.5}
