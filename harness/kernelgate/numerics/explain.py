"""The failure that a wrong result gets: how many, the worst, and what they have in common."""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from kernelgate.errors import Mismatch
from kernelgate.numerics.formats import Mask, Values, float_format
from kernelgate.numerics.judge import Judgement, Rule, judge, parts, wrong_anywhere
from kernelgate.numerics.pairing import Leftovers

_ROWS_SHOWN = 3
_VALUES_SHOWN = 8
_WIDEST_VECTOR = 16
_FEWEST_FOR_A_STRIDE = 4  # fewer are evenly spaced by chance too often


def explain_elements(
    actual: Values, expected: Values, rule: Rule, judgements: dict[str, Judgement]
) -> Mismatch:
    wrong = wrong_anywhere(judgements)
    count = int(wrong.sum())
    ranks = {name: _ranks(judgement) for name, judgement in judgements.items()}
    name = max(ranks, key=lambda part: ranks[part].max())
    flat = int(ranks[name].argmax())
    index = np.unravel_index(flat, actual.shape)
    got = dict(parts(actual))[name][index]
    error = float(ranks[name][index])

    where = f"{_subscript(index)}{name} (element {flat:#x})" if index else f"the value{name}"
    shown = [_element(dict(parts(values))[name], index) for values in (actual, expected)]
    worst = f"worst: {where} is {shown[0]}, expected {shown[1]}"
    if judgements[name].unwritten[index]:
        worst += "; it was never written"
    elif 0 < error < np.inf:
        worst += f"; off by {_error(error, got.dtype, rule.at(index))}"
    verb = "is" if count == 1 else "are"
    lines = [f"{count:,} of {actual.size:,} values {verb} {_demand(actual, rule)}", worst]
    lines += [f"pattern: {pattern}" for pattern in _patterns(actual, expected, wrong, judgements)]
    return Mismatch("\n".join(lines), error if error < np.inf else None)


def explain_leftovers(
    actual: Values, expected: Values, rule: Rule, leftovers: Leftovers
) -> Mismatch:
    count = len(leftovers.unexpected)
    noun = "values" if actual.ndim == 1 else "rows"
    lines = [
        f"{'' if leftovers.complete else 'at least '}{count:,} of {len(actual):,} {noun}"
        f" {'is' if count == 1 else 'are'} {_demand(actual, rule)} in any order"
    ]
    for label, values, rows in (
        ("unexpected", actual, leftovers.unexpected),
        ("missing", expected, leftovers.missing),
    ):
        lines += [f"{label}: [{row}] is {_row(values[row, ...])}" for row in rows[:_ROWS_SHOWN]]
    # Against zeros, whatever holds poison is wrong and is marked as unwritten.
    strays = actual[leftovers.unexpected]
    marks = [part.unwritten for part in judge(strays, np.zeros_like(strays), Rule()).values()]
    if unwritten := int(np.any(marks, axis=0).reshape(count, -1).any(axis=1).sum()):
        lines.append(f"pattern: {_never_written(unwritten, count)}")
    return Mismatch("\n".join(lines))


def _ranks(judgement: Judgement) -> Values:
    """Errors for choosing the worst: one with no size beats all, and a right value none."""
    with np.errstate(over="ignore"):
        error = np.asarray(judgement.error, np.float64)
    return np.where(
        judgement.wrong, np.where(np.isnan(error) | judgement.unwritten, np.inf, error), -1
    )


def _demand(actual: Values, rule: Rule) -> str:
    if rule.tolerance is None:
        return "wrong"
    if not any(float_format(part.dtype) for _, part in parts(actual)):
        return "wrong (integers get no tolerance)"
    if rule.tolerance.ndim:
        return "beyond the error bound"
    limit = float(rule.tolerance)
    if rule.ulp is None:
        return f"beyond the error bound of {limit:g}"
    return f"beyond {limit:g} ULP" if limit else "not correctly rounded (0 ULP)"


def _error(error: float, dtype: np.dtype[Any], rule: Rule) -> str:
    if not float_format(dtype):
        return f"{error:,.0f}"
    unit = " ULP" if rule.bound is None else ""
    allowed = "" if rule.tolerance is None else f", allowed {float(rule.tolerance):.7g}{unit}"
    return f"{error:.7g}{unit}{allowed}"


def _subscript(index: tuple[Any, ...]) -> str:
    return f"[{', '.join(map(str, index))}]"


def _element(values: Values, index: tuple[Any, ...]) -> str:
    # Indexing a bool turns any byte but 0 into 1.
    if values.dtype.kind == "b" and (byte := int(values.view(np.uint8)[index])) > 1:
        return f"neither True nor False ({byte:#x})"
    return _number(values[index])


def _number(value: Any) -> str:
    """A scalar in decimal and in hex."""
    if float_format(value.dtype) and np.isfinite(value):
        if value.dtype == np.longdouble and float(value) != value:
            fraction, exponent = np.frexp(value)
            digits = f"{int(np.ldexp(abs(fraction), 113)):x}"[1:].rstrip("0")
            return f"{value!s} ({'-' * int(value < 0)}0x1.{digits}p{exponent - 1:+})"
        return f"{value!s} ({re.sub(r'[.]?0*p', 'p', float(value).hex())})"
    if float_format(value.dtype) and (np.isinf(value) or value.dtype == np.longdouble):
        return str(value)
    return f"{value!s} ({int.from_bytes(value.tobytes(), 'little'):#x})"


def _row(row: Values) -> str:
    if row.ndim == 0 and row.dtype.kind in "biuf":
        return _element(row, ())
    shown = ", ".join(str(value) for value in row.flat[:_VALUES_SHOWN])
    return f"[{shown}{', ...' * (row.size > _VALUES_SHOWN)}]" if row.ndim else shown


def _never_written(unwritten: int, count: int) -> str:
    share = "" if unwritten == count else f"{unwritten:,} of them "
    return f"{share}never written (the poison of device.empty is still there)"


def _patterns(
    actual: Values, expected: Values, wrong: Mask, judgements: dict[str, Judgement]
) -> Iterator[str]:
    count = int(wrong.sum())
    guilty = [name for name, judgement in judgements.items() if judgement.wrong.any()]
    if unwritten := int(np.any([j.unwritten for j in judgements.values()], axis=0).sum()):
        yield _never_written(unwritten, count)
    elif len(guilty) == 1:
        mask = judgements[guilty[0]].wrong
        got, wanted = (dict(parts(values))[guilty[0]][mask] for values in (actual, expected))
        yield from _value_patterns(got, wanted)
    if len(guilty) == 1 < len(judgements):
        yield f"only in {guilty[0]}"
    yield from _places(wrong, count)


def _places(wrong: Mask, count: int) -> Iterator[str]:
    found = False
    for axis, length in enumerate(wrong.shape):
        others = tuple(other for other in range(wrong.ndim) if other != axis)
        if place := _place(np.flatnonzero(wrong.any(axis=others)), length, count):
            found = True
            yield place if wrong.ndim == 1 else f"along axis {axis}, {place}"
    # A kernel often covers a tensor as one row, whose vectors straddle the tensor's rows.
    if not found and wrong.ndim > 1 and (place := _place(np.flatnonzero(wrong), wrong.size, count)):
        yield f"in the flat index, {place}"


def _value_patterns(got: Values, wanted: Values) -> Iterator[str]:
    form = float_format(got.dtype)
    with np.errstate(all="ignore"):
        zeros, nans = bool((got == 0).all()), bool((got != got).all())
        if form and zeros and (wanted == 0).all():
            yield "only the sign of zero differs (signed_zero=False allows that)"
        elif form and zeros and (abs(wanted) < form.smallest_normal).all():
            yield "subnormal numbers were flushed to zero (flush=True allows that)"
        elif got.size > 1 and (zeros or nans):
            yield f"every wrong value is {'zero' if zeros else 'NaN'}"


def _place(positions: Values, length: int, count: int) -> str | None:
    """What the wrong positions along one axis have in common."""
    first, last = int(positions[0]), int(positions[-1])
    if len(positions) == length:
        return None
    if first == last and count > 1:
        return f"only one lane: index {first}"
    # Some values in a spoilt stretch are right by chance.
    if len(positions) >= 0.75 * (last - first + 1):
        if last == length - 1 and first > 0:
            return f"only the tail: the last {length - first:,}, from index {first}"
        if first == 0 and last < length - 1:
            return f"only the head: the first {last + 1:,}"
        if 0 < first < last:
            return f"only one stretch: index {first} to {last}"
    stride = int(np.gcd.reduce(np.diff(positions))) if first < last else 1
    every_one = stride <= _WIDEST_VECTOR and len(positions) >= length // stride
    if stride > 1 and (every_one or len(positions) >= _FEWEST_FOR_A_STRIDE):
        return f"only one lane: index % {stride} == {first % stride}"
    return None
