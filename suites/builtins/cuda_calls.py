"""Inputs for the kernels of `cuda_calls.h`, their launch, and failures that show the call."""

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np
import numpy.typing as npt

from kernelgate import Device, Mismatch, Program, assert_close
from kernelgate.numerics.accuracy import spell
from kernelgate.testing import Values, grid, holds_poison, random_values


def call(
    device: Device, program: Program, name: str, result: npt.DTypeLike, arguments: Sequence[Values]
) -> Values:
    count = arguments[0].size
    out = device.empty(count, result)
    program[f"call_{name}"](out, count, *map(device.array, arguments), **grid(device, count))
    return out.get()


def assert_exact(name: str, arguments: Sequence[Values], actual: Values, expected: Values) -> None:
    __tracebackhide__ = True
    try:
        assert_close(actual, expected, what=name)
    except Mismatch as failure:
        wrong = (actual != expected) | (np.signbit(actual) != np.signbit(expected))
        wrong &= ~(np.isnan(actual) & np.isnan(expected)) | holds_poison(actual)
        first = describe(name, arguments, actual, expected, int(wrong.argmax()))
        raise Mismatch(
            f"{failure}\nfirst: {first}", failure.worst_error, failure.wrong_elements
        ) from None


def describe(
    name: str, arguments: Sequence[Values], actual: Values, expected: Values, index: int
) -> str:
    given = ", ".join(_spell(each[index]) for each in arguments)
    return f"{name}({given}) = {_spell(actual[index])}, expected {_spell(expected[index])}"


def _spell(value: np.generic) -> str:
    return hex(value) if isinstance(value, np.integer) else spell(value)


def with_edges(arguments: Sequence[Values]) -> list[Values]:
    """The arguments, after every combination of their types' edge values."""
    rows = itertools.product(*(_edges(each.dtype).tolist() for each in arguments))
    columns = zip(arguments, zip(*rows, strict=True), strict=True)
    return [np.concatenate([np.array(edges, each.dtype), each]) for each, edges in columns]


def _edges(dtype: np.dtype[np.generic]) -> Values:
    if dtype.kind == "f":
        info = np.finfo(dtype.name)
        sizes: list[Any] = [
            0,
            info.smallest_subnormal,
            info.smallest_normal,
            0.5,
            1,
            2,
            info.max,
            np.inf,
        ]
        return np.array([*sizes, *np.negative(sizes), np.nan], dtype)
    top = 1 << (8 * dtype.itemsize - 1)
    bits = [0, 1, 2, 31, 32, 33, (1 << 23) - 1, 1 << 23, 1 << 24, top - 1, top, 2 * top - 1]
    return np.array(bits, f"u{dtype.itemsize}").view(dtype)


def any_integers(rng: np.random.Generator, dtype: npt.DTypeLike, count: int) -> Values:
    """Half have all their bits random; the rest have runs of equal bits at both ends."""
    values = random_values(rng, dtype, count)
    right = rng.integers(0, 8 * values.itemsize, count)
    left = rng.integers(0, 8 * values.itemsize, count) % (right + 1)
    shortened = values >> right.astype(dtype) << left.astype(dtype)
    return np.where(rng.random(count) < 0.5, values, shortened)


def any_floats(rng: np.random.Generator, dtype: npt.DTypeLike, count: int) -> Values:
    """Finite, of either sign, and spread evenly over the binades, the subnormal ones included."""
    info = np.finfo(np.dtype(dtype).name)
    return floats_between(rng, dtype, count, info.minexp - info.nmant, info.maxexp)


def floats_between(
    rng: np.random.Generator, dtype: npt.DTypeLike, count: int, low: int, high: int
) -> Values:
    """Sizes from 2**low up to 2**high, with either sign and every mantissa bit random."""
    bits = np.finfo(np.dtype(dtype).name).nmant
    mantissas = rng.integers(1 << bits, 2 << bits, count) * rng.choice([-1, 1], count)
    exponents = rng.permutation(np.resize(rng.permutation(np.arange(low, high)), count))
    return np.asarray(np.ldexp(mantissas.astype(np.float64), exponents - bits), dtype)
