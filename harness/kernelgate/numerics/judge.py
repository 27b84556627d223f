"""Which elements are wrong, and by how much."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import reduce
from operator import getitem
from typing import Any, NamedTuple

import numpy as np

from kernelgate.device.poison import holds_poison, poison_is_unique, poison_pattern
from kernelgate.numerics.formats import FloatFormat, Mask, Values, float_format

#: Judging takes about a hundred bytes of temporaries for each number.
PIECE = 2**15


@dataclass(frozen=True)
class Rule:
    """What counts as right. A tolerance is one number, or has the shape of the reference."""

    ulp: Values | None = None
    bound: Values | None = None
    signed_zero: bool = True
    flush: bool = False

    @property
    def tolerance(self) -> Values | None:
        return self.bound if self.ulp is None else self.ulp

    def at(self, index: Any, pick: Callable[[Values, Any], Values] = getitem) -> "Rule":
        """The rule for `pick(expected, index)`, which by default is `expected[index]`."""
        if self.tolerance is None or self.tolerance.ndim == 0:
            return self
        limit = pick(self.tolerance, index)
        return replace(self, bound=limit) if self.ulp is None else replace(self, ulp=limit)


class Judgement(NamedTuple):
    wrong: Mask
    #: Floats in ULP, or absolute under a bound; integers absolute. NaN if it has no size.
    error: Values
    #: The wrong elements that still hold poison.
    unwritten: Mask


def parts(values: Values, name: str = "") -> Iterator[tuple[str, Values]]:
    """Each real number in an element, as (name, array): fields, and parts of complex numbers."""
    if values.dtype.names is not None:
        for field in values.dtype.names:
            for index in np.ndindex(values.dtype[field].shape):
                suffix = "".join(f"[{i}]" for i in index)
                yield from parts(values[field][..., *index], f"{name}.{field}{suffix}")
    elif values.dtype.kind == "c":
        yield f"{name}.real", values.real
        yield f"{name}.imag", values.imag
    else:
        yield name, values


def judge(actual: Values, expected: Values, rule: Rule) -> dict[str, Judgement]:
    """A judgement for each part of the elements. The arrays broadcast."""
    judgements = {}
    with np.errstate(all="ignore"):
        for (name, got), (_, wanted) in zip(parts(actual), parts(expected), strict=True):
            if form := float_format(got.dtype):
                wrong, error = _judge_floats(got, wanted, form, rule)
                unwritten = holds_poison(got) & (wrong | poison_is_unique(got.dtype))
                if actual.dtype.names and got.itemsize >= 4:
                    # A record is poisoned with plain bytes. As a float they are a number so
                    # near zero that a bound may let it through.
                    unwritten = unwritten | (_holds_bytes(got, actual.dtype) & (got != wanted))
                wrong = wrong | unwritten
            else:
                # Any bits are a valid integer, so here poison only explains a wrong value.
                wrong, error = _judge_integers(got, wanted)
                unwritten = wrong & holds_poison(got)
            judgements[name] = Judgement(wrong, error, unwritten)
    return judgements


def wrong_anywhere(judgements: dict[str, Judgement]) -> Mask:
    return reduce(np.logical_or, (judgement.wrong for judgement in judgements.values()))


def _holds_bytes(field: Values, record: np.dtype[Any]) -> Mask:
    poison = np.frombuffer(poison_pattern(record) * field.itemsize, field.dtype)
    return np.asarray(field == poison[0])


def _judge_integers(actual: Values, expected: Values) -> tuple[Mask, Values]:
    if actual.dtype.kind == "b":  # by byte: numpy takes the poison byte for True
        actual, expected = actual.view(np.uint8), expected.view(np.uint8)
    high, low = np.maximum(actual, expected), np.minimum(actual, expected)
    # Modulo 2**64 the difference is exact, where one of signed or float numbers is not.
    gap = high.astype(np.uint64) - low.astype(np.uint64)
    return gap != 0, gap.astype(np.float64)


def _judge_floats(
    actual: Values, expected: Values, form: FloatFormat, rule: Rule
) -> tuple[Mask, Values]:
    wide = np.longdouble if expected.dtype == np.longdouble else np.float64
    got, exact = actual.astype(wide), expected.astype(wide)
    rounded = exact if actual.dtype == expected.dtype else form.round(exact)
    equal = got == rounded
    if rule.signed_zero:
        equal &= np.signbit(got) == np.signbit(rounded)

    if rule.bound is None:
        unit = form.ulp_exponent(exact)
        error = form.distance(got, exact, unit)
        right = equal if rule.ulp is None else equal | (error <= rule.ulp)
    else:
        # Only an infinity is scaled, so that 2**1024 fits and subnormal numbers lose no bit.
        overflowed = np.isinf(got)
        error = np.ldexp(form.distance(got, exact, overflowed * 1), overflowed * 1)
        right = (equal & overflowed) | (error <= rule.bound)

    if rule.signed_zero:
        right &= equal | (got != 0) | (exact != 0)
    if rule.flush:
        slack = rule.bound if rule.ulp is None else rule.ulp * form.smallest_subnormal
        least = np.abs(exact) - (0 if slack is None else slack)
        right |= (got == 0) & (exact != 0) & (least < form.smallest_normal)
    right |= np.isnan(got) & np.isnan(exact)
    return ~right, error


def doubtful_pieces(
    actual: Values, expected: Values, rule: Rule
) -> Iterator[tuple[int, Values, Values, Rule]]:
    """The flat stretches that no short cut clears. Each comes with its first index and its rule."""
    step = max(1, 8 * PIECE // max(8, actual.itemsize))
    for start in range(0, actual.size, step):
        where = slice(start, start + step)
        got, wanted, own = _piece(actual, where), _piece(expected, where), rule.at(where, _piece)
        if not (_identical(got, wanted) or _plainly_right(got, wanted, own)):
            yield start, got, wanted, own


def _piece(values: Values, where: slice) -> Values:
    # `reshape` copies all of an array that has gaps, and `flat` is slow.
    whole = values.flags.c_contiguous or values.ndim == 1 or values.size <= PIECE
    return np.asarray(values.reshape(-1)[where] if whole else values.flat[where])


def _identical(actual: Values, expected: Values) -> bool:
    """A short cut for exact results: the same bytes, and no float that may be poison."""
    if actual.dtype != expected.dtype or actual.dtype.names:
        return False
    raw = actual.tobytes()
    return raw == expected.tobytes() and (
        not poison_is_unique(actual.dtype) or poison_pattern(actual.dtype) not in raw
    )


def _plainly_right(actual: Values, expected: Values, rule: Rule) -> bool:
    """A short cut for ordinary floats well inside their tolerance. False decides nothing."""
    form = float_format(actual.dtype)
    if form is None or rule.tolerance is None or not issubclass(actual.dtype.type, np.floating):
        return False
    exact = expected.astype(np.promote_types(expected.dtype, np.float64), copy=False)
    with np.errstate(all="ignore"):
        # ulp(x) is at least roundoff * |x|. A NaN or an infinity fails either comparison.
        error = abs(actual - exact)
        if rule.ulp is None:
            inside = error < rule.tolerance
        else:
            inside = error / abs(exact) < form.roundoff * rule.ulp
    return bool((inside & (np.signbit(actual) == np.signbit(exact))).all())
