"""`assert_close`: the one way in which a test compares a result with its reference."""

from collections.abc import Callable, Iterable
from functools import cache
from typing import Any

import numpy as np
import numpy.typing as npt

from kernelgate.device.dlpack import as_numpy
from kernelgate.errors import ArgumentError, Mismatch
from kernelgate.numerics.explain import mismatch_in_any_order, mismatch_in_order
from kernelgate.numerics.formats import Values, float_format
from kernelgate.numerics.judge import Judgement, Rule, judge, parts

#: Each is told of every comparison: actual, expected, the rule, `ordered`, and the failure.
observers: list[Callable[[Values, Values, Rule, bool, Mismatch | None], None]] = []


def assert_close(
    actual: npt.ArrayLike,
    expected: npt.ArrayLike,
    *,
    ulp: npt.ArrayLike | None = None,
    bound: npt.ArrayLike | None = None,
    ordered: bool = True,
    signed_zero: bool = True,
    flush: bool = False,
    what: str = "",
) -> None:
    """Raise `Mismatch` unless `actual` matches `expected`; with no tolerance, exactly.

    Shapes must be the same, and so must types, except that with a tolerance the reference may
    be a wider float. Any NaN matches any NaN, but an element that still holds poison fails.

    Args:
        ulp: The largest error in units in the last place of `actual`'s type, as OpenCL defines
            them. The correctly rounded reference always passes, and with 0 nothing else does.
        bound: The largest absolute error; see `kernelgate.numerics.bounds`. Either tolerance
            is a number or broadcasts to `expected`. Integers are exact whatever it is.
        ordered: If false, the elements (or the rows along the first axis) may be in any order.
        signed_zero: If false, +0 and -0 match.
        flush: If true, a zero of either sign may stand for a subnormal result.
        what: A name for the result, to start the failure's message.
    """
    __tracebackhide__ = True
    got = _as_array(actual, "actual")
    wanted = _as_array(expected, "expected")
    if isinstance(expected, int | float | complex | list | tuple):
        wanted = _adopt_type(expected, wanted, got.dtype)
    if ulp is not None and bound is not None:
        raise ArgumentError("assert_close takes ulp or bound, not both")
    rule = Rule(
        _tolerance(ulp, "ulp", wanted), _tolerance(bound, "bound", wanted), signed_zero, flush
    )
    failure = _compare(got, wanted, rule, ordered)
    for observe in observers:
        observe(got, wanted, rule, ordered, failure)
    if failure and what:
        raise Mismatch(f"{what}: {failure}", failure.worst_error, failure.wrong_elements)
    if failure:
        raise failure


def judge_elements(
    actual: Values,
    expected: Values,
    *,
    ulp: npt.ArrayLike | None = None,
    bound: npt.ArrayLike | None = None,
    signed_zero: bool = True,
    flush: bool = False,
) -> Judgement:
    """What `assert_close` would find of each element, for arrays of real numbers."""
    limits = _tolerance(ulp, "ulp", expected), _tolerance(bound, "bound", expected)
    return judge(actual, expected, Rule(*limits, signed_zero, flush))[""]


def wrong_elements_of(failures: Iterable[Mismatch]) -> int | None:
    """The total of the failures' wrong elements, or None if any of them has no count."""
    counts = [each.wrong_elements for each in failures]
    return None if None in counts else sum(filter(None, counts))


def _compare(actual: Values, expected: Values, rule: Rule, ordered: bool) -> Mismatch | None:
    if actual.shape != expected.shape:
        return Mismatch(f"the shape is {actual.shape}, expected {expected.shape}")
    if actual.dtype != expected.dtype:
        gist = f"the type is {actual.dtype}, expected {expected.dtype}"
        if not _is_wider(expected.dtype, actual.dtype):
            return Mismatch(gist)
        if rule.tolerance is None:
            return Mismatch(f"{gist}\na wider reference needs ulp= or bound=")
    compare = mismatch_in_order if ordered or not actual.ndim else mismatch_in_any_order
    return compare(actual, expected, rule)


def _as_array(values: npt.ArrayLike, name: str) -> Values:
    try:
        array = as_numpy(values)
    except (TypeError, ValueError) as error:
        raise ArgumentError(f"assert_close: {name} is not an array: {error}") from None
    if not _is_numeric(array.dtype):
        hint = "; call .get() on a device array" if hasattr(values, "get") else ""
        raise ArgumentError(
            f"assert_close compares numbers, but {name} is {type(values).__name__}"
            f" (element type {array.dtype}){hint}"
        )
    return array if array.dtype.isnative else array.astype(array.dtype.newbyteorder("="))


def _adopt_type(source: object, values: Values, dtype: np.dtype[Any]) -> Values:
    """Python's numbers have no width: they take the result's if that changes none of them."""
    kind = "f" if float_format(dtype) else dtype.kind
    kinds = {values.dtype.kind, kind}
    widens = values.dtype.kind in "iuf" and kind in "fc"
    fits = len(kinds) == 1 or kinds == {"i", "u"} or widens or values.size == 0
    if not fits or _has_numpy(source):
        return values
    with np.errstate(all="ignore"):
        adopted = values.astype(dtype)
    if widens and values.dtype.kind != "f":  # numpy would round a long integer to compare it.
        return adopted if adopted.tolist() == values.tolist() else values
    return adopted if np.array_equal(adopted, values, equal_nan=kind in "fc") else values


def _has_numpy(source: object) -> bool:
    if isinstance(source, list | tuple):
        return any(map(_has_numpy, source))
    return isinstance(source, np.generic | np.ndarray)


def _tolerance(value: npt.ArrayLike | None, name: str, expected: Values) -> Values | None:
    if value is None:
        return None
    try:
        limit = as_numpy(value)
    except (TypeError, ValueError):
        limit = np.asarray(None)
    if limit.dtype.kind not in "iu" and not float_format(limit.dtype):
        raise ArgumentError(f"assert_close: {name} must be a number or numbers, not {value!r}")
    limit = limit.astype(np.float64, copy=False)
    if limit.size:
        least, most = (limit.min(), limit.max()) if limit.ndim else (float(limit),) * 2
        # An infinite tolerance would make a check that cannot fail.
        if not (least >= 0 and most < np.inf):
            bad = most if least >= 0 else least
            raise ArgumentError(f"assert_close: {name} must be finite and not negative: {bad}")
    if limit.shape in ((), expected.shape):
        return limit
    try:
        return np.broadcast_to(limit, expected.shape)
    except ValueError:
        raise ArgumentError(
            f"assert_close: {name} has shape {limit.shape}, the reference {expected.shape}"
        ) from None


@cache
def _part_types(dtype: np.dtype[Any]) -> dict[str, np.dtype[Any]]:
    return {name: part.dtype for name, part in parts(np.empty(0, dtype))}


@cache
def _is_numeric(dtype: np.dtype[Any]) -> bool:
    types = _part_types(dtype).values()
    return bool(types) and all(part.kind in "biu" or float_format(part) for part in types)


@cache
def _is_wider(reference: np.dtype[Any], result: np.dtype[Any]) -> bool:
    """Whether the types have the same parts, and differ only by wider floats in the first."""
    wide, narrow = _part_types(reference), _part_types(result)
    if list(wide) != list(narrow):
        return False
    for name in wide:
        outer, inner = float_format(wide[name]), float_format(narrow[name])
        if not (outer.holds(inner) if outer and inner else wide[name] == narrow[name]):
            return False
    return True
