"""Forward error bounds computed from the inputs, for `assert_close(..., bound=...)`.

Each holds for rounding to nearest, in any order of evaluation, with or without fused
multiply-add, as long as no intermediate result overflows. Each leaves room for the error of a
reference computed in float64. Infinite and NaN inputs add nothing to a bound: they make the
reference infinite or NaN, and that must be matched exactly.

The arguments that they share:
    accumulator: The type that the kernel computes in. Default: the inputs' type.
    result: The type that it stores. Default: the accumulator's.
    depth: The most additions that can round on any one term's way to the result, if the
        kernel's order is known: log2(n) for a tree. Default: n - 1, which covers every order.
    flush: Whether the device may flush subnormal inputs and results to zero.
"""

import math
from typing import Any

import numpy as np
import numpy.typing as npt

from kernelgate.device.dlpack import as_numpy
from kernelgate.errors import ArgumentError
from kernelgate.numerics.formats import FloatFormat, Values, float_format

__all__ = ["FloatFormat", "dot_bound", "float_format", "gamma", "product_bound", "sum_bound"]

Axis = int | tuple[int, ...] | None


def gamma(roundings: int, dtype: npt.DTypeLike) -> float:
    """The largest relative error after so many roundings: (1 + u)**n - 1.

    This is at most the textbook n*u / (1 - n*u), and unlike it holds when n*u reaches 1, as it
    does for 2,048 halves.
    """
    if roundings < 0:
        raise ArgumentError(f"the number of roundings cannot be negative: {roundings}")
    try:
        return math.expm1(roundings * math.log1p(_format(dtype).roundoff))
    except OverflowError:
        raise _useless(roundings, dtype, "give depth=") from None


def sum_bound(
    terms: npt.ArrayLike,
    axis: Axis = None,
    *,
    accumulator: npt.DTypeLike | None = None,
    result: npt.DTypeLike | None = None,
    depth: int | None = None,
    flush: bool = False,
) -> Values:
    """The bound for `terms.sum(axis)`: gamma(depth) * sum(|terms|)."""
    terms = as_numpy(terms)
    working = _accumulator(accumulator, terms)
    values = _finite(terms)
    count = _count(values, axis)
    growth = _growth(_depth(depth, count), working)
    error = (growth + _reference_error(count)) * abs(values).sum(axis)
    # An addition whose result is subnormal is exact, so underflow costs only if it flushes.
    if flush:
        flushed = _subnormal(values, terms).sum(axis) + count * _underflow(working, flush)
        error = error + (1 + growth) * flushed
    return _stored(error, values.sum(axis), count, working, result, flush)


def dot_bound(
    a: npt.ArrayLike,
    b: npt.ArrayLike,
    *,
    accumulator: npt.DTypeLike | None = None,
    result: npt.DTypeLike | None = None,
    depth: int | None = None,
    flush: bool = False,
) -> Values:
    """The bound for `a @ b`: gamma(depth + 1) * (|a| @ |b|), plus each product's underflow."""
    a, b = as_numpy(a), as_numpy(b)
    working = _accumulator(accumulator, a, b)
    left, right = _finite(a), _finite(b)
    try:
        magnitude = abs(left) @ abs(right)
    except ValueError:
        raise ArgumentError(f"dot_bound: cannot multiply shapes {a.shape} and {b.shape}") from None
    count = a.shape[-1]
    growth = _growth(count if depth is None else _depth(depth, count) + 1, working)
    lost: Any = count * _underflow(working, flush)
    if flush:  # the additions too, and the inputs
        lost = 2 * lost + _subnormal(left, a) @ abs(right) + abs(left) @ _subnormal(right, b)
    error = (growth + _reference_error(count)) * magnitude + (1 + growth) * lost
    return _stored(error, left @ right, count, working, result, flush)


def product_bound(
    factors: npt.ArrayLike,
    axis: Axis = None,
    *,
    accumulator: npt.DTypeLike | None = None,
    result: npt.DTypeLike | None = None,
    flush: bool = False,
) -> Values:
    """The bound for `factors.prod(axis)`: gamma(n - 1) * |product|, plus any underflow."""
    factors = as_numpy(factors)
    working = _accumulator(accumulator, factors)
    sizes = abs(_finite(factors))
    count = _count(sizes, axis)
    growth = _growth(max(count - 1, 0), working, "multiply fewer factors")
    with np.errstate(over="ignore", under="ignore"):
        magnitude = sizes.prod(axis)
        # No partial product is below that of the factors under 1. What one loses to underflow
        # grows by no more than the product of the factors over 1.
        least = np.where(sizes == 0, 1, np.minimum(sizes, 1)).prod(axis)
        may_underflow = (least < _format(working).smallest_normal * (1 + growth) ** 2) & (
            sizes.all(axis)
        )
        gain = np.where(may_underflow, np.maximum(sizes, 1).prod(axis), 0)
    lost = count * _underflow(working, flush) * gain
    if flush:
        lost = lost + magnitude * _subnormal(sizes, factors).any(axis)
    error = (growth + _reference_error(count)) * magnitude + (1 + growth) * lost
    return _stored(error, magnitude, count, working, result, flush)


def _useless(roundings: int, dtype: npt.DTypeLike, advice: str) -> ArgumentError:
    return ArgumentError(
        f"{roundings:,} roundings in {np.dtype(dtype)} have no useful bound; {advice}"
    )


def _growth(roundings: int, dtype: npt.DTypeLike, advice: str = "give depth=") -> float:
    """`gamma`, unless it reaches 1: such a bound would accept zero for any inputs."""
    if roundings * math.log1p(_format(dtype).roundoff) >= math.log(2):
        raise _useless(roundings, dtype, advice)
    return gamma(roundings, dtype)


def _depth(depth: int | None, count: int) -> int:
    if depth is None:
        return max(count - 1, 0)
    if not isinstance(depth, int | np.integer) or depth < 0:
        raise ArgumentError(f"depth must be a whole number and not negative: {depth!r}")
    return int(depth)


def _format(dtype: npt.DTypeLike) -> FloatFormat:
    form = float_format(np.dtype(dtype))
    if form is None:
        raise ArgumentError(
            f"error bounds are for real floating-point types, not {np.dtype(dtype)}"
        )
    return form


def _accumulator(dtype: npt.DTypeLike | None, *inputs: Values) -> np.dtype[Any]:
    forms = [_format(values.dtype) for values in inputs]
    working = np.result_type(*inputs) if dtype is None else np.dtype(dtype)
    if not all(map(_format(working).holds, forms)):
        raise ArgumentError(
            f"the inputs are wider than the {working} accumulator; give them the kernel's type"
        )
    return working


def _finite(values: Values) -> Values:
    return np.where(np.isfinite(values), values.astype(np.float64), 0)


def _count(values: Values, axis: Axis) -> int:
    if axis is None:
        return values.size
    try:
        np.empty((0,) * values.ndim).sum(axis)  # numpy's own check of the axis
    except (TypeError, ValueError):
        raise ArgumentError(f"{axis!r} is not an axis of the shape {values.shape}") from None
    axes = axis if isinstance(axis, tuple) else (axis,)
    return math.prod(values.shape[i] for i in axes) if values.ndim else 1


def _subnormal(values: Values, original: Values) -> Values:
    """The size of each input that a flushing device may read as zero; 0 for the others."""
    return np.where(abs(values) < _format(original.dtype).smallest_normal, abs(values), 0)


def _underflow(dtype: npt.DTypeLike, flush: bool) -> float:
    """The most that one operation loses to underflow."""
    form = _format(dtype)
    # Half of float64's smallest number is not a float64; the whole covers the reference too.
    return form.smallest_normal if flush else max(form.smallest_subnormal / 2, math.ulp(0))


def _reference_error(count: int) -> float:
    return gamma(count, np.float64)


def _stored(
    error: Values,
    exact: Values,
    count: int,
    working: np.dtype[Any],
    result: npt.DTypeLike | None,
    flush: bool,
) -> Values:
    """Add the rounding to a narrower result, and that of computing the bound itself."""
    if result is not None and not _format(result).holds(_format(working)):
        rounding = _format(result).roundoff * (abs(exact) + error)
        error = error + np.maximum(rounding, _underflow(result, flush))
    return np.asarray(error * (1 + gamma(count + 16, np.float64)))
