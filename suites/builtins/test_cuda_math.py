"""CUDA's fast intrinsics, and its math functions that OpenCL lacks, against MPFR."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import gmpy2
import numpy as np
import pytest

from kernelgate import Accuracy, Device, Mismatch
from kernelgate.numerics.accuracy import evaluate, spell
from kernelgate.testing import DOUBLE, FLOAT, Choice, Scalar, Values, cases, wrong_elements_of

from . import cuda_references as derived
from .cuda_calls import any_floats, call, describe, floats_between, with_edges
from .cuda_promises import Promise, promises_for

pytestmark = [
    pytest.mark.feature("math_accuracy"),
    pytest.mark.only_on("cuda", reason="it is CUDA source"),
    pytest.mark.gate("strict_math", "float_subnormals", feature=False),
]

SOURCE = Path(__file__).with_name("cuda_math.cu")

Inputs = Callable[[np.random.Generator, np.dtype[np.generic], int], list[Values]]


@dataclass(frozen=True)
class Function(Choice):
    name: str
    scalar: Scalar
    reference: Callable[..., gmpy2.mpfr]
    inputs: Inputs
    #: Its name in `cuda_bounds.csv`, if that is another.
    bounded_as: str = ""

    def __str__(self) -> str:
        return self.name


def spread(low: float, high: float) -> Inputs:
    """Every binade, an even spread over the range of interest, and values close to its ends."""

    def inputs(rng: np.random.Generator, dtype: np.dtype[np.generic], count: int) -> list[Values]:
        gaps = abs(floats_between(rng, dtype, count // 8, -np.finfo(dtype.name).nmant, 0))
        groups = [any_floats(rng, dtype, count), rng.uniform(low, high, count)]
        return with_edges([np.concatenate([*groups, low + gaps, high - gaps]).astype(dtype)])

    return inputs


def sides(arity: int) -> Inputs:
    """Of unrelated sizes, and of like sizes anywhere in the range, where each one matters."""

    def inputs(rng: np.random.Generator, dtype: np.dtype[np.generic], count: int) -> list[Values]:
        size = any_floats(rng, dtype, count)
        alike = [size * floats_between(rng, dtype, count, -3, 0) for _ in range(arity)]
        columns = with_edges([np.append(any_floats(rng, dtype, count), each) for each in alike])
        edges = columns[0].size - 2 * count
        kept = np.append(rng.permutation(edges)[: 4 * count], edges + np.arange(2 * count))
        return [each[kept] for each in columns]

    return inputs


def of_orders(low: int, high: int) -> Inputs:
    """An order and an argument, which stays small because MPFR's time grows with it."""

    def inputs(rng: np.random.Generator, dtype: np.dtype[np.generic], count: int) -> list[Values]:
        small = abs(floats_between(rng, dtype, count // 8, -8, 8))
        x = np.concatenate([[0, np.inf, np.nan], small, rng.uniform(0, 400, count // 8)])
        return [rng.integers(low, high, x.size, np.int32, endpoint=True), x.astype(dtype)]

    return inputs


def with_exponents(
    rng: np.random.Generator, dtype: np.dtype[np.generic], count: int
) -> list[Values]:
    reach = 3 * np.finfo(dtype.name).maxexp
    exponents = rng.integers(-reach, reach, 2 * count, np.int32)
    return with_edges([any_floats(rng, dtype, 2 * count), exponents])


def scale(x: gmpy2.mpfr, exponent: int) -> gmpy2.mpfr:
    return x * gmpy2.exp2(max(-5000, min(exponent, 5000)))  # No double survives more.


def both(name: str, reference: Callable[..., gmpy2.mpfr], inputs: Inputs) -> list[Function]:
    return [
        Function(f"{name}f", FLOAT, reference, inputs),
        Function(name, DOUBLE, reference, inputs, gates=DOUBLE.gates),
    ]


TURN = spread(-np.pi, np.pi)
FUNCTIONS = (
    *both("rcbrt", lambda x: 1 / gmpy2.cbrt(x), spread(1, 8)),
    *both("rhypot", derived.rnorm, sides(2)),
    *both("norm3d", derived.norm, sides(3)),
    *both("rnorm3d", derived.rnorm, sides(3)),
    *both("norm4d", derived.norm, sides(4)),
    *both("rnorm4d", derived.rnorm, sides(4)),
    *both("erfinv", derived.erfinv, spread(-1, 1)),
    *both("erfcinv", derived.erfcinv, spread(0, 2)),
    *both("erfcx", derived.erfcx, spread(-27, 50)),
    *both("normcdf", derived.normcdf, spread(-39, 9)),
    *both("normcdfinv", derived.normcdfinv, spread(0, 1)),
    *both("j0", gmpy2.j0, spread(-8, 32)),
    *both("j1", derived.j1, spread(-8, 32)),
    *both("y0", gmpy2.y0, spread(0, 32)),
    *both("y1", gmpy2.y1, spread(0, 32)),
    *both("jn", gmpy2.jn, of_orders(128, 128)),
    *both("yn", gmpy2.yn, of_orders(2, 32)),
    *both("cyl_bessel_i0", partial(derived.bessel_i, 0), spread(-20, 100)),
    *both("cyl_bessel_i1", partial(derived.bessel_i, 1), spread(-20, 100)),
    *both("nearbyint", gmpy2.rint, spread(-4.5, 4.5)),
    *both("scalbn", scale, with_exponents),
    *both("scalbln", scale, with_exponents),
    Function("sincospif_sin", FLOAT, derived.sinpi, spread(-4, 4), "sincospif"),
    Function("sincospif_cos", FLOAT, derived.cospi, spread(-4, 4), "sincospif"),
    Function("sincospi_sin", DOUBLE, derived.sinpi, spread(-4, 4), "sincospi", gates=DOUBLE.gates),
    Function("sincospi_cos", DOUBLE, derived.cospi, spread(-4, 4), "sincospi", gates=DOUBLE.gates),
    Function("__fdividef", FLOAT, gmpy2.div, sides(2)),
    Function("__expf", FLOAT, gmpy2.exp, spread(-104, 89)),
    Function("__exp10f", FLOAT, gmpy2.exp10, spread(-46, 39)),
    Function("__logf", FLOAT, gmpy2.log, spread(0.25, 4)),
    Function("__log2f", FLOAT, gmpy2.log2, spread(0.25, 4)),
    Function("__log10f", FLOAT, gmpy2.log10, spread(0.25, 4)),
    Function("__sinf", FLOAT, gmpy2.sin, TURN),
    Function("__cosf", FLOAT, gmpy2.cos, TURN),
    Function("__sincosf_sin", FLOAT, gmpy2.sin, TURN, "__sinf"),
    Function("__sincosf_cos", FLOAT, gmpy2.cos, TURN, "__cosf"),
    Function("__tanhf", FLOAT, gmpy2.tanh, spread(-10, 10)),
)


@cases(function=FUNCTIONS)
def test_a_function_keeps_cudas_bound(
    device: Device, rng: np.random.Generator, level: str, function: Function
) -> None:
    program = device.build(SOURCE)
    dtype = function.scalar.dtype
    arguments = function.inputs(rng, dtype, 2**10 if level == "quick" else 2**13)
    actual = call(device, program, function.name, dtype, arguments)
    failures = []
    for promise in promises_for(function.bounded_as or function.name, arguments):
        covered = [each[promise.covered] for each in arguments]
        try:
            check(device, function, promise, covered, actual[promise.covered])
        except Mismatch as failure:  # The other range is still recorded.
            failures.append(failure)
    if failures:
        text = "\n".join(map(str, failures))
        raise Mismatch(text, failures[0].worst_error, wrong_elements_of(failures))


def profile(x: Values, errors: Values) -> tuple[tuple[float, float], ...]:
    """The worst error in each of 64 stretches of x that hold equally many inputs."""
    sized = np.flatnonzero(np.isfinite(x) & np.isfinite(errors))
    stretches = np.array_split(sized[np.argsort(x[sized])], 64)
    peaks = [each[errors[each].argmax()] for each in stretches if each.size]
    return tuple(zip(x[peaks].tolist(), errors[peaks].tolist(), strict=True))


def check(
    device: Device, function: Function, promise: Promise, arguments: list[Values], actual: Values
) -> None:
    limits, unit = promise.limits, promise.unit
    # CUDA gives a zero's sign for exact functions, and at zero and infinity unless it is fast.
    at_an_edge = np.any([(each == 0) | np.isinf(each) for each in arguments], axis=0)
    signed = (limits == 0) | (at_an_edge & (not function.name.startswith("__")))
    exact = evaluate(function.reference, arguments)
    errors = promise.errors(actual, exact, signed)
    worst = int(np.argmax(errors / np.where(limits, limits, 1)))
    device.record_accuracy(
        Accuracy(
            function=function.name if unit == "ULP" else f"{function.name} ({unit})",
            type=function.scalar.name,
            worst=errors[worst],
            bound=limits[worst],
            worst_input=tuple(spell(each[worst]) for each in arguments),
            count=actual.size,
            unit=unit,
            profile=profile(next(x for x in arguments if x.dtype.kind == "f"), errors),
        )
    )
    if wrong := np.count_nonzero(errors > limits):
        with np.errstate(over="ignore"):
            text = describe(function.name, arguments, actual, exact.astype(actual.dtype), worst)
        size = float(errors[worst]) if np.isfinite(errors[worst]) else None
        if size is not None:
            text += f"; off by {size:.4g} {unit}, allowed {limits[worst]:.4g}"
        gist = f"{wrong:,} of {actual.size:,} values are beyond their bound (CUDA's table)"
        raise Mismatch(f"{gist}\nworst: {text}", size, int(wrong))
