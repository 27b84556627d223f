"""CUDA's arithmetic and conversions with a named rounding mode. Every result is exact."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import gmpy2
import numpy as np
import pytest

from kernelgate import Device
from kernelgate.testing import (
    DOUBLE,
    FLOAT,
    INT,
    LONG,
    UINT,
    ULONG,
    Choice,
    Scalar,
    Values,
    cases,
)

from .cuda_calls import any_floats, any_integers, assert_exact, call, floats_between, with_edges

pytestmark = [
    pytest.mark.only_on("cuda", reason="it is CUDA source"),
    pytest.mark.gate("strict_math", "float_subnormals", feature=False),
]

SOURCE = Path(__file__).with_name("cuda_rounding.cu")
MPFR_MODES = {
    "rn": gmpy2.RoundToNearest,
    "rz": gmpy2.RoundToZero,
    "ru": gmpy2.RoundUp,
    "rd": gmpy2.RoundDown,
}
TO_WHOLE = {"rn": np.rint, "rz": np.trunc, "ru": np.ceil, "rd": np.floor}
#: How the names of conversions spell each type.
WORDS = {FLOAT: "float", DOUBLE: "double", INT: "int", UINT: "uint", LONG: "ll", ULONG: "ull"}
INTEGERS = (INT, UINT, LONG, ULONG)


@dataclass(frozen=True)
class Arithmetic(Choice):
    stem: str
    scalar: Scalar
    #: The method of an MPFR context.
    method: str
    arity: int
    modes: Sequence[str] = tuple(MPFR_MODES)

    def __str__(self) -> str:
        return self.stem


ARITHMETIC = (
    *(
        Arithmetic(f"{letter}{name}", scalar, method, arity, gates=scalar.gates)
        for letter, scalar in (("f", FLOAT), ("d", DOUBLE))
        for name, method, arity in (
            ("add", "add", 2),
            ("sub", "sub", 2),
            ("mul", "mul", 2),
            ("div", "div", 2),
            ("rcp", "div", 1),
            ("sqrt", "sqrt", 1),
        )
    ),
    Arithmetic("fmaf", FLOAT, "fma", 3),
    Arithmetic("fma", DOUBLE, "fma", 3, gates=DOUBLE.gates),
    Arithmetic("frsqrt", FLOAT, "rec_sqrt", 1, modes=["rn"]),
)


def sample_size(level: str) -> int:
    return 2**10 if level == "quick" else 2**14


def rounded(method: str, mode: str, scalar: Scalar, arguments: Sequence[Values]) -> Values:
    """MPFR's result in this type and mode, with its overflow and subnormals."""
    context = gmpy2.ieee(8 * scalar.dtype.itemsize)
    context.round = MPFR_MODES[mode]
    columns = ([gmpy2.mpfr(value, 64) for value in each.tolist()] for each in arguments)
    return np.array(list(map(float, map(getattr(context, method), *columns))), scalar.dtype)


def shortened(rng: np.random.Generator, values: Values) -> Values:
    """With some low bits cleared, so that ties and exact results are common."""
    words = values.view(f"u{values.itemsize}")
    cleared = rng.integers(0, np.finfo(values.dtype).nmant + 1, values.size).astype(words.dtype)
    return np.asarray(words >> cleared << cleared).view(values.dtype)


def operands(rng: np.random.Generator, function: Arithmetic, count: int) -> list[Values]:
    dtype, arity = function.scalar.dtype, function.arity
    anywhere = [any_floats(rng, dtype, count) for _ in range(arity)]
    close = [floats_between(rng, dtype, count, -8, 8) for _ in range(arity)]
    short = [shortened(rng, each) for each in close]
    groups = [anywhere, close, short]
    if arity == 3:  # Only a fused operation leaves the product's rounding error.
        groups.append([close[0], close[1], -close[0] * close[1]])
    return with_edges([np.concatenate(column) for column in zip(*groups, strict=True)])


@pytest.mark.feature("math_accuracy")
@cases(function=ARITHMETIC)
def test_arithmetic_rounds_in_the_named_mode(
    device: Device, rng: np.random.Generator, level: str, function: Arithmetic
) -> None:
    program = device.build(SOURCE)
    arguments = operands(rng, function, sample_size(level))
    x = arguments[0]
    terms = [np.ones_like(x), x] if function.stem.endswith("rcp") else arguments
    for mode in function.modes:
        name = f"__{function.stem}_{mode}"
        actual = call(device, program, name, x.dtype, arguments)
        expected = rounded(function.method, mode, function.scalar, terms)
        if function.method == "rec_sqrt":  # IEEE 754 has -inf for -0, where MPFR has +inf.
            expected = np.copysign(expected, x)
        assert_exact(name, arguments, actual, expected)


def around(values: Values) -> Values:
    neighbours = [np.nextafter(values, side) for side in (-np.inf, np.inf)]
    return np.concatenate([values, *neighbours])


def values_to_round(rng: np.random.Generator, source: Scalar, count: int) -> Values:
    """For rounding to a narrower float: anything, and values at and beside its ties."""
    if source is not DOUBLE:
        values = any_integers(rng, source.dtype, 2 * count)
        shifts = rng.integers(0, 8 * values.itemsize - 24, count).astype(source.dtype)
        ties = (rng.integers(2**24, 2**25, count) | 1).astype(source.dtype) << shifts
        values = np.append(values, ties)
        return with_edges([np.concatenate([values, values + 1, values - 1])])[0]
    floats = np.append(any_floats(rng, np.float32, count), np.finfo(np.float32).max)
    ties = floats + np.ldexp(0.5, np.maximum(np.frexp(floats)[1] - 24, -149))
    inside = floats_between(rng, np.float64, count, -152, 130)
    groups = [
        any_floats(rng, np.float64, count),
        inside,
        around(ties),
        around(floats.astype(float)),
    ]
    return with_edges([np.concatenate(groups)])[0]


@pytest.mark.feature("conversions")
@cases(source=[DOUBLE, *INTEGERS])
def test_a_conversion_to_floating_point_rounds_in_the_named_mode(
    device: Device, rng: np.random.Generator, level: str, source: Scalar
) -> None:
    program = device.build(SOURCE)
    x = values_to_round(rng, source, sample_size(level))
    for result in (FLOAT,) if source is DOUBLE else (FLOAT, DOUBLE):
        always_exact = result.dtype.itemsize > source.dtype.itemsize
        for mode in ("rn",) if always_exact else MPFR_MODES:
            name = f"__{WORDS[source]}2{WORDS[result]}_{mode}"
            actual = call(device, program, name, result.dtype, [x])
            assert_exact(name, [x], actual, rounded("mul", mode, result, [x, np.ones_like(x)]))


def values_to_make_whole(rng: np.random.Generator, source: Scalar, count: int) -> Values:
    sized = floats_between(rng, source.dtype, count, -2, 64)
    powers = np.ldexp([[1.0], [-1.0]], np.arange(-1, 65)).ravel()
    marks = np.concatenate([np.rint(sized), np.rint(sized) + 0.5, powers, powers - 0.5])
    groups = [any_floats(rng, source.dtype, count), sized, around(marks.astype(source.dtype))]
    return with_edges([np.concatenate(groups)])[0]


def fits(whole: Values, result: Scalar) -> Values:
    """CUDA leaves a conversion undefined unless this holds."""
    limits = np.iinfo(result.dtype)
    return np.asarray((whole >= float(limits.min)) & (whole < float(limits.max + 1)))


@pytest.mark.feature("conversions")
@cases(source=[FLOAT, DOUBLE], result=INTEGERS)
def test_a_conversion_to_an_integer_rounds_in_the_named_mode(
    device: Device, rng: np.random.Generator, level: str, source: Scalar, result: Scalar
) -> None:
    program = device.build(SOURCE)
    values = values_to_make_whole(rng, source, sample_size(level))
    for mode, to_whole in TO_WHOLE.items():
        name = f"__{WORDS[source]}2{WORDS[result]}_{mode}"
        x = values[fits(to_whole(values), result)]
        actual = call(device, program, name, result.dtype, [x])
        assert_exact(name, [x], actual, to_whole(x).astype(result.dtype))


def round_ties_away(x: Values) -> Values:
    fraction, whole = np.modf(x)
    return np.asarray(whole + np.trunc(2 * fraction))


@pytest.mark.feature("conversions")
@pytest.mark.gate("fp64")
@cases(function=["lrint", "llrint", "lround", "llround"])
def test_rounding_to_a_long_breaks_ties_as_c_does(
    device: Device, rng: np.random.Generator, level: str, function: str
) -> None:
    program = device.build(SOURCE)
    to_whole = np.rint if function.endswith("rint") else round_ties_away
    for name, source in ((f"{function}f", FLOAT), (function, DOUBLE)):
        values = values_to_make_whole(rng, source, sample_size(level))
        x = values[fits(to_whole(values), LONG)]
        actual = call(device, program, name, np.int64, [x])
        assert_exact(name, [x], actual, to_whole(x).astype(np.int64))


@pytest.mark.feature("float_builtins")
def test_saturatef_clamps_to_the_unit_interval_and_turns_nan_into_zero(
    device: Device, rng: np.random.Generator, level: str
) -> None:
    program = device.build(SOURCE)
    values = any_floats(rng, np.float32, 4 * sample_size(level))
    (x,) = with_edges([np.append(values, around(np.ones(1, np.float32)))])
    actual = call(device, program, "__saturatef", np.float32, [x])
    assert_exact("__saturatef", [x], actual, np.where(x > 0, np.minimum(x, 1), 0))
