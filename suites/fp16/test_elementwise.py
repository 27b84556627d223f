"""Operators, comparisons and math in half and half2, on infinities, NaNs and subnormals too."""

import itertools
import math
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pytest

from kernelgate import Device, assert_close
from kernelgate.testing import Choice, Values, cases, division_ulp, grid, random_values, thinned
from kernelgate.testing.relaxed import admitted

from .subnormals import may_flush

SOURCE = Path(__file__).with_name("elementwise.cl")
# 1.5 * (1 + 2**-10) is a tie. Adding 2**-24 settles it, but not if the sum is first made a float.
EDGE_SIZES = (0.0, 2.0**-24, 2.0**-14, 0.5, 1, 1 + 2.0**-10, 1.5, 65504, np.inf, np.nan)
EDGES = np.array([sign * size for size in EDGE_SIZES for sign in (1, -1)], np.float16)
SAMPLE = 2003


@dataclass(frozen=True)
class Width(Choice):
    name: str
    lanes: int
    #: The type and the value of a true comparison.
    mask: str
    true: int

    def __str__(self) -> str:
        return self.name


@dataclass(frozen=True)
class Function(Choice):
    name: str
    arity: int
    #: Takes and gives float64, whose error is under 2**-40 ULP of half.
    reference: Callable[..., Any]
    #: OpenCL's bound for half; 0 is correctly rounded. CUDA's half functions, and its float ones
    #: rounded to half, are within these too.
    ulp: float = 0
    signed_zero: bool = True

    def __str__(self) -> str:
        return self.name


SCALAR = Width("half", 1, "short", 1, gates=("fp16",))
PACKED = Width("half2", 2, "short2", -1, gates=("fp16",))

ARITHMETIC = [
    Function("add", 2, np.add),
    Function("subtract", 2, np.subtract),
    Function("multiply", 2, np.multiply),
    Function("divide", 2, np.divide, ulp=division_ulp(np.float16), gates=("strict_math",)),
    Function("negate", 1, np.negative),
    # The product is exact in float64, and so is any sum that is near a tie of half.
    Function("fma", 3, lambda a, b, c: a * b + c),
    Function("choose", 3, lambda a, b, c: np.where(a < b, a, c)),
]
COMPARISONS = [
    Function("equal", 2, np.equal),
    Function("not_equal", 2, np.not_equal),
    Function("less", 2, np.less),
    Function("less_equal", 2, np.less_equal),
    Function("greater", 2, np.greater),
    Function("greater_equal", 2, np.greater_equal),
    Function("isunordered", 2, lambda a, b: np.isnan(a) | np.isnan(b), gates=("nonfinite",)),
    Function("isnan", 1, np.isnan, gates=("nonfinite",)),
    Function("isinf", 1, np.isinf, gates=("nonfinite",)),
    Function("isfinite", 1, np.isfinite, gates=("nonfinite",)),
    Function("isnormal", 1, lambda a: np.isfinite(a) & (abs(a) >= 2.0**-14)),
    Function("signbit", 1, np.signbit),
]
MATH = [
    Function("fabs", 1, np.fabs),
    Function("ceil", 1, np.ceil),
    Function("floor", 1, np.floor),
    Function("trunc", 1, np.trunc),
    Function("rint", 1, np.rint),
    Function("round", 1, lambda a: np.copysign(np.floor(abs(a) + 0.5), a)),
    Function("sqrt", 1, np.sqrt, ulp=1.5),
    Function("rsqrt", 1, lambda a: 1 / np.sqrt(a), ulp=1),
    Function("exp", 1, np.exp, ulp=2),
    Function("exp2", 1, np.exp2, ulp=2),
    Function("exp10", 1, lambda a: 10**a, ulp=2),
    Function("expm1", 1, np.expm1, ulp=2),
    Function("log", 1, np.log, ulp=2),
    Function("log2", 1, np.log2, ulp=2),
    Function("log10", 1, np.log10, ulp=2),
    Function("log1p", 1, np.log1p, ulp=2),
    Function("sin", 1, np.sin, ulp=2),
    Function("cos", 1, np.cos, ulp=2),
    Function("tan", 1, np.tan, ulp=2.5),
    Function("tanh", 1, np.tanh, ulp=2),
    Function("erf", 1, np.vectorize(math.erf), ulp=4),
    Function("atan2", 2, np.arctan2, ulp=2),
    Function("copysign", 2, np.copysign),
    # Either of +0 and -0 may count as the greater.
    Function("fmax", 2, np.fmax, signed_zero=False),
    Function("fmin", 2, np.fmin, signed_zero=False),
    Function("fmod", 2, np.fmod),
    Function("hypot", 2, np.hypot, ulp=2),
    Function("pow", 2, np.power, ulp=4),
]


def make_arguments(rng: np.random.Generator, arity: int, level: str) -> Values:
    """A row for each argument: all combinations of edges, bit patterns, and values of like size.

    Above `quick`, each row has every half. The columns are shuffled, so that the two lanes of a
    half2 hold unlike values.
    """
    count = SAMPLE if level == "quick" else 2**16
    bits = np.array([rng.choice(2**16, count, replace=False) for _ in range(arity)], np.uint16)
    patterns = bits.view(np.float16)
    # A result may keep a NaN's payload, and one payload is poison's.
    patterns[np.isnan(patterns)] = np.nan
    edges = np.array(list(itertools.product(EDGES, repeat=arity))).T
    halves = rng.integers(-16, 16, (arity, 64)).astype(np.float16) / np.float16(2)
    alike = random_values(rng, np.float16, arity, SAMPLE)
    return rng.permutation(np.concatenate([edges, patterns, halves, alike], 1), axis=1)


def evaluate(function: Function, x: Values) -> Values:
    with np.errstate(all="ignore"):
        return np.asarray(function.reference(*x.astype(np.float64)))


def check(
    device: Device,
    rng: np.random.Generator,
    level: str,
    family: str,
    function: Function,
    width: Width,
) -> None:
    __tracebackhide__ = True
    program = device.build(SOURCE, {family: 1, "T": width.name, "MASK": width.mask})
    x = thinned(device, make_arguments(rng, function.arity, level).T).T
    exact = evaluate(function, x)
    with np.errstate(all="ignore"):
        meaningful = admitted(device, x).all(0) & admitted(device, exact.astype(np.float16))
    kept = np.flatnonzero(meaningful & ~may_flush(device, *x, exact))
    n = kept.size // width.lanes
    kept = kept[: n * width.lanes]
    x, exact = x[:, kept], exact[kept]

    is_truth = exact.dtype == bool
    out = device.empty(exact.shape, np.int16 if is_truth else np.float16)
    program[f"apply_{function}"](device.array(x), out, n, **grid(device, n))
    if is_truth:
        assert_close(out.get(), (exact * width.true).astype(np.int16), what=function.name)
        return
    # C99's annex F fixes such results as exp(0) and tanh(inf), so they get no tolerance.
    fixed = ((x == 0) | np.isinf(x)).any(0) & np.isin(exact, (-1, 0, 1))
    ulp = np.where(fixed, 0, function.ulp)
    signed_zero = function.signed_zero and device.is_open("signed_zeros")
    assert_close(out.get(), exact, ulp=ulp, signed_zero=signed_zero, what=function.name)


@cases(operation=ARITHMETIC, width=[SCALAR, PACKED])
def test_arithmetic(
    device: Device, rng: np.random.Generator, level: str, operation: Function, width: Width
) -> None:
    check(device, rng, level, "ARITHMETIC", operation, width)


@cases(operation=COMPARISONS, width=[SCALAR, PACKED])
def test_comparison(
    device: Device, rng: np.random.Generator, level: str, operation: Function, width: Width
) -> None:
    check(device, rng, level, "COMPARISON", operation, width)


@pytest.mark.feature("math_accuracy")
@pytest.mark.gate("strict_math")
@cases(operation=MATH, width=[SCALAR, PACKED])
def test_math(
    device: Device, rng: np.random.Generator, level: str, operation: Function, width: Width
) -> None:
    check(device, rng, level, "MATH", operation, width)
