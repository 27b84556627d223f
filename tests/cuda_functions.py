"""CUDA's scalar functions, each with a reference in MPFR or in Python's integers.

The bounds are those of "Mathematical Functions" in CUDA's programming guide.
"""

import math
import operator
from collections.abc import Callable
from dataclasses import dataclass
from itertools import product
from statistics import NormalDist

import gmpy2
import numpy as np
from gmpy2 import mpfr
from numpy import float32, float64, inf, int32, int64, nan, uint32, uint64

RNG = np.random.default_rng(0)
FLOATS = {"f": float32, "": float64}
MODES = {"rz": gmpy2.RoundToZero, "ru": gmpy2.RoundUp, "rd": gmpy2.RoundDown}


@dataclass(frozen=True)
class Row:
    #: In `a`, `b`, `c` and `d`, which are the columns of `inputs`.
    expression: str
    inputs: np.ndarray
    reference: Callable
    result: type
    ulp: int = 0
    #: A bound on the absolute error, in the place of `ulp`.
    atol: float = 0


def between(low, high, *edges, columns=1):
    drawn = RNG.uniform(low, high, (24, columns))
    return np.vstack([drawn, np.reshape(edges, (-1, columns))])


def tails(dtype, *edges):
    """Probabilities, down to the least normal number and up to just below 1."""
    info = np.finfo(dtype)
    low, high = 2 ** between(info.minexp, -1), 1 - 2 ** between(-info.nmant, -1)
    return np.vstack([low, high, between(0, 1, *edges)])


def patterns(dtype, columns):
    """Any bits at all; then edges in every combination; then numbers of like size."""
    drawn = np.frombuffer(RNG.bytes(48 * columns * dtype().itemsize), dtype).reshape(-1, columns)
    if np.issubdtype(dtype, np.integer):
        info = np.iinfo(dtype)
        edges, near = (
            [0, 1, info.min, info.max],
            drawn >> RNG.integers(0, info.bits, drawn.shape, dtype),
        )
    else:
        info = np.finfo(dtype)
        edges = [0, -0.0, 1, -1, info.smallest_subnormal, info.max, -inf]
        near = between(-9, 9, columns=columns)
    return np.vstack(
        [drawn, np.array([*product(edges, repeat=columns)], dtype), near.astype(dtype)]
    )


def erfcinv(y):
    if not 0 < y < 2:
        return {0: inf, 2: -inf}.get(y, nan)
    if y > 1:
        return -erfcinv(2 - y)
    x = mpfr(-NormalDist().inv_cdf(float(y / 2)) / math.sqrt(2))
    for _ in range(3):
        x += (gmpy2.erfc(x) - y) * gmpy2.exp(x * x) * gmpy2.sqrt(gmpy2.const_pi()) / 2
    return x


def erfcx(x):
    return 0 if x == inf else gmpy2.exp(x * x) * gmpy2.erfc(x)


def sinpi(x):
    return 0 if x.is_integer() else gmpy2.sin(gmpy2.const_pi() * x)


def cospi(x):
    return sinpi(x + 0.5)


def bessel_i(order):
    """By the trapezoid rule on its integral, which is periodic and so converges very fast."""

    def reference(x):
        steps = 24 + int(6 * math.sqrt(abs(x)))
        cosines = [gmpy2.cos(gmpy2.const_pi() * (k + 0.5) / steps) for k in range(steps)]
        return sum(gmpy2.exp(x * each) * each**order for each in cosines) / steps

    return reference


def norm(*v):
    return mpfr(inf) if inf in map(abs, v) else gmpy2.sqrt(sum(each * each for each in v))


def rnorm(*v):
    return 1 / norm(*v)


def math_library():
    for f, dtype in FLOATS.items():
        yield from _math_in(f, dtype)
    yield Row("__tanhf(a)", float32(between(-5, 5)), gmpy2.tanh, float32, 2**13)  # 2⁻¹¹ of it.
    yield Row("fdivide(a, b)", between(-9, 9, columns=2), operator.truediv, float64)


def _math_in(f, dtype):
    def row(expression, inputs, reference, *ulp, atol=0, result=dtype):
        bound = ulp[dtype is float64] if ulp else 0
        return Row(expression.replace("@", f), inputs.astype(dtype), reference, result, bound, atol)

    anything, turns = patterns(dtype, 1), between(-9, 9, 0, 1, -3, 0.5, 1.5, 2**22 + 0.25, inf, nan)
    yield row("rsqrt@(a)", abs(anything), gmpy2.rec_sqrt, 2, 1)
    yield row("rcbrt@(a)", anything, lambda a: 1 / gmpy2.cbrt(a), 1, 1)
    for expression in ("sinpi@(a)", "sincospi@(a, &s, &t), s"):
        yield row(expression, turns, sinpi, 1, 2)
    for expression in ("cospi@(a)", "sincospi@(a, &s, &t), t"):
        yield row(expression, turns, cospi, 1, 2)

    chances = tails(dtype, 0, 0.5, 1, 1.75, 2, -1, nan)
    signed = np.vstack([chances[24:], -chances[24:48], [[1e-20]]])
    yield row("erfinv@(a)", signed, lambda a: erfcinv(1 - a), 2, 5)
    yield row("erfcinv@(a)", chances, erfcinv, 4, 6)
    yield row("normcdfinv@(a)", chances, lambda a: -gmpy2.sqrt(2) * erfcinv(2 * a), 5, 8)
    far = 9 if f else 26
    yield row("erfcx@(a)", between(-far, far, 49, 51, 9e3, -60, inf, nan), erfcx, 4, 4)
    normal = between(-1.4 * far, 6, 0, inf, -inf, nan)
    yield row("normcdf@(a)", normal, lambda a: gmpy2.erfc(-a / gmpy2.sqrt(2)) / 2, 5, 5)

    atol = 2.2e-6 if f else 5e-12
    for name in ("j0", "j1", "y0", "y1"):
        yield row(f"{name}@(a)", between(0, 8, -1, nan), getattr(gmpy2, name), 9, 7)
        yield row(f"{name}@(a)", between(8, 200), getattr(gmpy2, name), atol=atol)
    yield row("jn@(128, a)", between(100, 300), lambda a: gmpy2.jn(128, a), atol=atol)
    yield row("yn@(3, a)", between(5, 100), lambda a: gmpy2.yn(3, a), atol=atol)
    yield row("jn@(-1, a)", between(1, 2), lambda a: nan)
    for order in (0, 1):
        inputs = between(-20, 20, 1e-3, 88 if f else 700)
        yield row(f"cyl_bessel_i{order}@(a)", inputs, bessel_i(order), 6, 6)

    def vectors(count):
        # The squares of the second kind overflow.
        usual = between(-9, 9, [inf, nan, 1, 1][:count], [0] * count, columns=count)
        return np.vstack([usual, usual * (2.0**100 if f else 2.0**900)])

    yield row("rhypot@(a, b)", vectors(2), rnorm, 2, 1)
    yield row("norm3d@(a, b, c)", vectors(3), norm, 3, 2)
    yield row("rnorm3d@(a, b, c)", vectors(3), rnorm, 2, 1)
    yield row("norm4d@(a, b, c, d)", vectors(4), norm, 3, 2)
    yield row("rnorm4d@(a, b, c, d)", vectors(4), rnorm, 2, 1)
    # The guide has no bound. The sum's four roundings are halved by the root, which has 2 ULP.
    yield row("norm@(4, v)", between(-9, 9, columns=4), norm, 4, 4)
    yield row("rnorm@(4, v)", between(-9, 9, columns=4), rnorm, 4, 4)

    pairs = between(-99, 99, columns=2) / [1, 16]
    yield row("remquo@(a, b, &n)", pairs, gmpy2.remainder)
    quotient = lambda a, b: int(gmpy2.fmod(gmpy2.rint(a / b), 8))  # noqa: E731
    yield row("remquo@(a, b, &n), n % 8", pairs, quotient, result=int32)
    yield row("scalbln@(a, -70L)", anything, lambda a: a / 2**70)
    yield row('nan@("")', between(0, 1), lambda a: nan)
    classes = {"isnan": math.isnan, "isinf": math.isinf, "finite": math.isfinite}
    for name, test in {**classes, "signbit": lambda a: a < 0}.items():
        yield row(f"int(__{name}@(a) != 0)", between(-1, 1, inf, -inf), test, result=int32)
    yield row("int(__isnan@(a) != 0)", np.array([[nan]]), math.isnan, result=int32)


def rounded(dtype, mode, operation):
    context = gmpy2.ieee(8 * dtype().itemsize)
    context.round = mode
    return getattr(context, operation)


def directed_rounding():
    for suffix, mode in MODES.items():
        for f, dtype in FLOATS.items():
            prefix, one, two = f"__{f or 'd'}", patterns(dtype, 1), patterns(dtype, 2)
            for name in ("add", "sub", "mul", "div"):
                yield Row(f"{prefix}{name}_{suffix}(a, b)", two, rounded(dtype, mode, name), dtype)
            divide = rounded(dtype, mode, "div")
            yield Row(f"{prefix}rcp_{suffix}(a)", one, lambda a, by=divide: by(1, a), dtype)
            yield Row(f"{prefix}sqrt_{suffix}(a)", one, rounded(dtype, mode, "sqrt"), dtype)
            fused = patterns(dtype, 3), rounded(dtype, mode, "fma"), dtype
            yield Row(f"__fma{f}_{suffix}(a, b, c)", *fused)
        sources = {"int": int32, "uint": uint32, "ll": int64, "ull": uint64, "double": float64}
        conversions = [(name, "float", float32) for name in sources]
        for name, to, dtype in [
            *conversions,
            ("ll", "double", float64),
            ("ull", "double", float64),
        ]:
            inputs = patterns(sources[name], 1)
            times = rounded(dtype, mode, "mul")
            yield Row(
                f"__{name}2{to}_{suffix}(a)", inputs, lambda a, by=times: by(mpfr(a), 1), dtype
            )
    for suffix, mode in {**MODES, "rn": gmpy2.RoundToNearest}.items():
        fused = patterns(float32, 3), rounded(float32, mode, "fma"), float32
        yield Row(f"__fmaf_ieee_{suffix}(a, b, c)", *fused)


def elements(word, bits, signed):
    parts = [word >> at & (1 << bits) - 1 for at in range(0, 32, bits)]
    return [each - (each >> bits - 1 << bits) * signed for each in parts]


def words(columns):
    """With each edge of a byte and of a halfword, and with equal elements."""
    edges = RNG.choice(np.uint8([0, 1, 0x7F, 0x80, 0xFF]), (64, 4 * columns)).view(uint32)
    return np.vstack([patterns(uint32, columns)[:48], edges, edges[:8, :1].repeat(columns, 1)])


def elementwise(name, operation, bits, signed, arity=2):
    def reference(*given):
        results = map(operation, *(elements(each, bits, signed) for each in given))
        return sum(each % (1 << bits) << bits * i for i, each in enumerate(results))

    return Row(f"{name}({', '.join('abc'[:arity])})", words(arity), reference, uint32)


def simd():
    for count, sign in product((2, 4), "su"):
        yield from _simd_of(count, 32 // count, sign, sign == "s")


def _simd_of(count, bits, sign, signed):
    def saturated(x):
        return sorted([-(1 << bits - 1) * signed, x, (1 << bits - signed) - 1])[1]

    def row(name, operation, arity=2):
        return elementwise(f"__v{name}{count}", operation, bits, signed, arity)

    def distance(a, b):
        return sum(map(abs, np.subtract(elements(a, bits, signed), elements(b, bits, signed))))

    for name in ("lt", "le", "gt", "ge") + ("eq", "ne") * signed:
        test, full = getattr(operator, name), name + sign * (name not in ("eq", "ne"))
        yield row(f"set{full}", test)
        yield row(f"cmp{full}", lambda a, b, test=test: -test(a, b))
    yield row(f"add{sign}s", lambda a, b: saturated(a + b))
    yield row(f"sub{sign}s", lambda a, b: saturated(a - b))
    yield row(f"min{sign}", min)
    yield row(f"max{sign}", max)
    yield row(f"absdiff{sign}", lambda a, b: abs(a - b))
    yield row(f"avg{sign}", lambda a, b: int(math.copysign(math.ceil(abs(a + b) / 2), a + b)))
    yield Row(f"__vsad{sign}{count}(a, b)", words(2), distance, uint32)
    if signed:
        yield from (row("add", operator.add), row("sub", operator.sub))
        yield from (row("abs", abs, 1), row("absss", lambda a: saturated(abs(a)), 1))
        yield from (row("neg", operator.neg, 1), row("negss", lambda a: saturated(-a), 1))
    else:
        yield row("haddu", lambda a, b: (a + b) // 2)


def dpx():
    for pick, sign, bits in product((min, max), "su", (32, 16)):
        yield from _dpx_of(pick, f"{sign}32" if bits == 32 else f"{sign}16x2", bits, sign == "s")


def _dpx_of(pick, suffix, bits, signed):
    name = pick.__name__

    def of_sum(a, b, c):
        return pick(elements(a + b, bits, signed)[0], c)

    def firsts(a, b):
        pairs = zip(elements(a, bits, signed), elements(b, bits, signed), strict=True)
        return sum((pick(x, y) == x) << i for i, (x, y) in enumerate(pairs))

    yield elementwise(f"__vi{name}3_{suffix}", pick, bits, signed, 3)
    yield elementwise(f"__viadd{name}_{suffix}", of_sum, bits, signed, 3)
    flags, found = ("&p", "int(p)") if bits == 32 else ("&q, &p", "p + 2 * q")
    call = f"__vib{name}_{suffix}(a, b, {flags})"
    yield Row(call, words(2), elementwise("", pick, bits, signed).reference, uint32)
    yield Row(f"{call}, {found}", words(2), firsts, uint32)
    for stem, operation, arity in [
        (name, pick, 2),
        (f"{name}3", pick, 3),
        (f"add{name}", of_sum, 3),
    ]:
        if signed:
            relu = lambda *given, operation=operation: max(operation(*given), 0)  # noqa: E731
            yield elementwise(f"__vi{stem}_{suffix}_relu", relu, bits, signed, arity)


def nth_set_bit(mask, base, offset):
    base, offset = base % 32, offset % 9 - 4
    places = range(base, 32) if offset > 0 else range(base, -1, -1) if offset else [base]
    found = [at for at in places if mask >> at & 1][max(abs(offset) - 1, 0) :]
    return found[0] if found else -1


def integers():
    yield Row("__fns(a, b % 32, int(c % 9) - 4)", words(3), nth_set_bit, uint32)
    for size in (2, 4, 8):
        swapped = lambda a, n=size: int.from_bytes(a.to_bytes(8, "little")[:n], "big")  # noqa: E731
        yield Row(f"__nv_bswap{8 * size}(a)", patterns(uint64, 1), swapped, uint64)
    products = {"__dp4a": (8, 0), "__dp2a_lo": (16, 0), "__dp2a_hi": (16, 2)}
    for (name, (bits, first)), u in product(products.items(), ("", "u")):

        def dot(a, b, c, bits=bits, first=first, signed=not u):
            pairs = elements(a, bits, signed), elements(b, 8, signed)[first:]
            return c + sum(map(operator.mul, *pairs))

        inputs = words(3).view(uint32 if u else int32)
        yield Row(f"{name}(a, b, c)", inputs, dot, uint32)
        left = "char4" if bits == 8 else "short2"
        yield Row(f"{name}(as<{u}{left}>(a), as<{u}char4>(b), c)", inputs, dot, uint32)


def wide_integers():
    """`wide` joins two halves, and `folded` makes 64 bits of them again."""
    for kind, signed in (("unsigned __int128", False), ("__int128", True)):

        def wide(high, low, signed=signed):
            return (high << 64 | low) - (high >> 63 << 128) * signed

        def folded(x):
            return (int(x) >> 64) * 3 + int(x)

        left, right = f"({kind})wide(a, b)", f"({kind})wide(c, d | 2)"
        for symbol, operation in {"/": gmpy2.t_div, "%": gmpy2.t_mod}.items():

            def divided(a, b, c, d, operation=operation, wide=wide):
                return folded(operation(wide(a, b), wide(c, d | 2)))

            yield Row(f"folded({left} {symbol} {right})", patterns(uint64, 4), divided, uint64)
        for name, dtype in (("float", float32), ("double", float64)):
            inputs = patterns(uint64, 2)
            yield Row(f"{name}({left})", inputs, lambda a, b, w=wide: mpfr(w(a, b)), dtype)
            numbers = dtype(between(-signed, 1) * 2 ** between(0, 126))
            yield Row(f"folded(({kind})a)", numbers, lambda a: folded(gmpy2.trunc(a)), uint64)


def pairs_of_floats():
    """From sm_100 on."""
    for (name, arity), (suffix, mode), half in product(
        {"add": 2, "mul": 2, "fma": 3}.items(), {**MODES, "rn": gmpy2.RoundToNearest}.items(), "xy"
    ):
        given = [f"float2{{{x}, 1}}" if half == "x" else f"float2{{1, {x}}}" for x in "abc"[:arity]]
        call = f"__f{name}2_{suffix}({', '.join(given)}).{half}"
        yield Row(
            call, float32(between(-9, 9, columns=arity)), rounded(float32, mode, name), float32
        )


def cycles():
    """CUDA 13.0 lacks these. The bound is that of `__sinf`."""
    for expression, reference in {
        **dict.fromkeys(("__sin2pif(a)", "__sincos2pif(a, &s, &t), s"), lambda a: sinpi(2 * a)),
        **dict.fromkeys(("__cos2pif(a)", "__sincos2pif(a, &s, &t), t"), lambda a: cospi(2 * a)),
    }.items():
        yield Row(expression, float32(between(-0.5, 0.5)), reference, float32, atol=2**-21.19)
