"""Every math built-in against its bound, at each type and width. See docs/suites.md."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path

import numpy as np
import pytest
from numpy.random import Generator

from kernelgate import Device, DeviceTimeout, Program
from kernelgate.numerics.accuracy import Finding, assess, largest
from kernelgate.numerics.accuracy_bounds import has_overload
from kernelgate.numerics.functions import FUNCTIONS, MathFunction
from kernelgate.testing import (
    DOUBLE,
    FLOAT,
    HALF,
    Choice,
    Scalar,
    Values,
    build,
    grid,
    parametrize,
    thinned,
)
from kernelgate.testing.accuracy import may_flush, promise_of, record

from .language import build_newest
from .math_inputs import arguments_for, around, edge_rows
from .relaxed_math import Terms, gates_of

pytestmark = pytest.mark.feature("math_accuracy")

SOURCE = Path(__file__).with_name("math.cl")
WIDTHS = (1, 2, 3, 4, 8, 16)

#: Each round of the search tries so many inputs, around so many of the worst so far.
SEARCH_INPUTS, SEARCH_LEADERS = 3072, 16
#: How much of the mantissa each round varies.
SEARCH_REACHES = (0.9, 0.75, 0.6, 0.45, 0.3)


@dataclass(frozen=True)
class Family:
    """The functions of one program."""

    macro: str
    names: str
    #: The overloads at `quick`, beside scalar float. Over the families, each comes up.
    quick: str
    #: The overloads at which a GPU's compiler takes over 5 s for the family, so it gets a function.
    too_long: str = ""

    def number_of(self, name: str) -> int:
        return self.names.split().index(name)

    def build(self, device: Device, source: Path, scalar: Scalar, **defines: object) -> Program:
        ids = {f"ID_{name}": number for number, name in enumerate(self.names.split())}
        defines |= {"T_BITS": 8 * scalar.dtype.itemsize, self.macro: 1, **ids}
        # Unsafe math has bounds only from OpenCL C 2.0 on.
        builder = build if device.is_open("strict_math") else build_newest
        return builder(device, source, scalar, **defines)


def _prefixed(prefix: str) -> str:
    return " ".join(name for name in FUNCTIONS if name.startswith(prefix))


FAMILIES = (
    Family(
        "TRIGONOMETRIC",
        "sin cos tan sincos sinpi cospi tanpi",
        "float2 double4 half16",
        "double16",
    ),
    Family(
        "INVERSE",
        "asin acos atan atan2 asinpi acospi atanpi atan2pi asinh acosh atanh",
        "float4 double3 half2",
        "double16 half16",
    ),
    Family(
        "EXPONENTIAL",
        "exp exp2 exp10 expm1 log log2 log10 log1p sinh cosh tanh",
        "float8 double16 half",
    ),
    Family(
        "POWERS",
        "pow powr pown rootn sqrt rsqrt cbrt hypot erf erfc tgamma lgamma lgamma_r",
        "float3 double2 half4",
        "float16 double8 double16 half16",
    ),
    Family(
        "ARITHMETIC",
        "add subtract multiply divide reciprocal fma mad fdim fmod remainder remquo",
        "float4 double half8",
        "float16 double8 double16 half16",
    ),
    Family(
        "REPRESENTATION",
        "ceil floor trunc rint round fract modf fabs copysign fmax fmin maxmag minmag nextafter"
        " ldexp logb nan frexp ilogb",
        "float16 double8 half3",
    ),
    Family("MIXED_FORMS", "fmax_mixed fmin_mixed ldexp_mixed", "float4"),
    Family("HALF_FORMS", _prefixed("half_"), ""),
    Family("NATIVE_FORMS", _prefixed("native_"), ""),
)


@dataclass(frozen=True)
class Overload(Choice):
    family: Family
    scalar: Scalar
    width: int

    def __str__(self) -> str:
        return _type_name(self.scalar, self.width)


def _type_name(scalar: Scalar, width: int) -> str:
    return f"{scalar}{width if width > 1 else ''}"


def gates_for(function: MathFunction, scalar: Scalar) -> tuple[str, ...]:
    pointers = ("pointer_results",) * (len(function.outputs) > 1)
    return (*scalar.gates, *gates_of(function, scalar), *pointers)


def _rows() -> Iterator[tuple[MathFunction, Overload]]:
    for family in FAMILIES:
        quick = ["float", *family.quick.split()]
        for scalar in (FLOAT, DOUBLE, HALF):
            for width in WIDTHS:
                level = "quick" if _type_name(scalar, width) in quick else "full"
                for name in family.names.split():
                    function = FUNCTIONS[name]
                    if has_overload(name, scalar.dtype) and (width > 1 or not function.mixed):
                        gates = gates_for(function, scalar)
                        yield function, Overload(family, scalar, width, gates=gates, level=level)


@parametrize(["function", "overload"], _rows())
def test_accuracy(
    device: Device,
    rng: Generator,
    run_seed: int,
    level: str,
    function: MathFunction,
    overload: Overload,
) -> None:
    family, scalar, width = overload.family, overload.scalar, overload.width
    alone = device.facts["type"] == "gpu" and str(overload) in family.too_long.split()
    only = {"FUNCTION": family.number_of(function.name)} if alone else {}
    program = family.build(device, SOURCE, scalar, WIDTH=width, **only)
    function, bound = promise_of(device, function, scalar.dtype)
    terms = Terms.of(device, function, scalar, bound)
    function, bound = terms.function, terms.bound
    flush = may_flush(device, scalar.dtype)
    run = partial(_apply, device, program, function, overload)

    def measure(arguments: Sequence[Values]) -> Finding:
        arguments = [thinned(device, each.reshape(-1, width)).ravel() for each in arguments]
        if function.mixed:
            arguments = [*arguments[:-1], np.repeat(arguments[-1][::width], width)]
        arguments = terms.usable(arguments, width)
        results = run(arguments)
        return assess(function, arguments, results, bound, flush=flush, width=width, rerun=run)

    thorough = level != "quick"
    count = _sample_size(function, overload, thorough)
    tried, special = _inputs(function.arguments, scalar, run_seed, count, width, thorough)
    tried = terms.usable(tried, width)
    finding = latest = measure(tried)
    try:
        if len(terms.usable(special, width)[0]):
            finding += measure(special)
        if function.mixed:  # `measure` broke up the combinations of edge values.
            edges = edge_rows(function.arguments, scalar.dtype)
            finding += measure([np.repeat(each, width) for each in edges])
    except DeviceTimeout:
        finding.check()  # A hang on special values must not hide what is wrong without them.
        raise

    searches = thorough and not device.sanitized
    # Where every result is the nearest number, the errors show no trend to follow.
    if searches and bound.limit is not None and (bound.limit or finding.wrong):
        leaders, errors = [each[:0] for each in tried], latest.errors[:0]
        for reach in SEARCH_REACHES:
            errors = np.concatenate([errors, latest.errors])
            best = largest(errors, SEARCH_LEADERS)
            leaders = [np.concatenate(pair)[best] for pair in zip(leaders, tried, strict=True)]
            errors = errors[best]
            tried = terms.usable(around(leaders, rng, SEARCH_INPUTS, reach), width)
            latest = measure(tried)
            finding += latest

    if terms.in_ulp:
        record(device, function.name, scalar.name, width, finding)
    finding.check()


@lru_cache(maxsize=128)
def _inputs(
    kinds: str, scalar: Scalar, seed: int, count: int, width: int, thorough: bool
) -> tuple[list[Values], list[Values]]:
    """The vectors of normal numbers, and the others. Scalars are not split.

    They cost more to make than to judge, so functions and targets share them.
    """
    text = f"{seed} {kinds} {scalar} {width}"
    rng = np.random.default_rng(list(text.encode()))
    columns = arguments_for(kinds, scalar.dtype, rng, count, width, thorough=thorough)
    special = np.zeros(len(columns[0]), bool)
    for column in columns:
        if width > 1 and column.dtype.kind == "f":
            special |= (abs(column) < np.finfo(column.dtype).tiny) | ~np.isfinite(column)
    special = np.repeat(special.reshape(-1, width).any(1), width)
    return [each[~special] for each in columns], [each[special] for each in columns]


def _sample_size(function: MathFunction, overload: Overload, thorough: bool) -> int:
    if overload.scalar != FLOAT:
        return 2**15 if thorough else 2**11
    if function.name.startswith("native_"):  # They are only recorded.
        return 2**15 if thorough else 2**11
    if not thorough:
        return 2**14 if overload.width == 1 else 2**13
    return 2**20 if overload.width == 1 and function.arguments == "f" else 2**17


def _apply(
    device: Device,
    program: Program,
    function: MathFunction,
    overload: Overload,
    arguments: Sequence[Values],
) -> list[Values]:
    """The device's results, an array for each of the function's outputs."""
    count = len(arguments[0]) // overload.width
    number = overload.family.number_of(function.name)
    launch = partial(program.apply, number, count, **grid(device, count))
    return results_of(device, launch, function, overload.scalar, arguments)


def results_of(
    device: Device,
    launch: Callable[..., None],
    function: MathFunction,
    scalar: Scalar,
    arguments: Sequence[Values],
) -> list[Values]:
    """`launch` takes the four buffers of math.cl."""
    dtype, size = scalar.dtype, len(arguments[0])
    integers = [output.integer for output in function.outputs]
    floats = np.array([each for each in arguments if each.dtype == dtype], dtype)
    ints = np.array([each for each in arguments if each.dtype != dtype], np.int32)
    out_floats = device.empty((integers.count(False), size), dtype)
    out_ints = device.empty((integers.count(True), size), np.int32)
    launch(device.array(floats), device.array(ints), out_floats, out_ints)
    return [*out_floats.get(), *out_ints.get()]
