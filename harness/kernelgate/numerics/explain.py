"""The failure that a wrong result gets: how many, the worst, and what they have in common."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from kernelgate.errors import Mismatch
from kernelgate.numerics.formats import Mask, Values, float_format
from kernelgate.numerics.judge import (
    PIECE,
    Judgement,
    Rule,
    doubtful_pieces,
    judge,
    parts,
    wrong_anywhere,
)
from kernelgate.numerics.pairing import unpaired_rows

_ROWS_SHOWN = 3
_VALUES_SHOWN = 8
_WIDEST_VECTOR = 16
_FEWEST_FOR_A_STRIDE = 4  # fewer are evenly spaced by chance too often


@dataclass
class Positions:
    """Some positions along an axis."""

    count: int = 0
    first: int = 0
    last: int = 0
    #: The largest step that leads from the first to each of the others; 0 if there is only one.
    stride: int = 0

    def add(self, positions: Values) -> None:
        """The positions must rise, within a call and from one call to the next."""
        if not positions.size:
            return
        if not self.count:
            self.first = int(positions[0])
        self.count, self.last = self.count + positions.size, int(positions[-1])
        if self.stride != 1:
            self.stride = math.gcd(self.stride, int(np.gcd.reduce(positions - self.first)))


@dataclass
class WrongPart:
    """The wrong values in one field, or in one part of complex numbers."""

    #: The worst one's error, which is infinite if it has no size, and its flat index.
    error: float = -1
    index: int = 0
    unwritten: bool = False
    all_zero: bool = True
    all_nan: bool = True
    all_expected_zero: bool = True
    all_expected_subnormal: bool = True

    def add(self, start: int, got: Values, wanted: Values, judgement: Judgement) -> None:
        form = float_format(got.dtype)
        with np.errstate(all="ignore"):
            errors = np.asarray(judgement.error, np.float64)
            errors = np.where(np.isnan(errors) | judgement.unwritten, np.inf, errors)
            worst = int(np.where(judgement.wrong, errors, -1).argmax())
            if errors[worst] > self.error:
                self.error, self.index = float(errors[worst]), start + worst
                self.unwritten = bool(judgement.unwritten[worst])
            got, wanted = got[judgement.wrong], wanted[judgement.wrong]
            self.all_zero &= bool((got == 0).all())
            self.all_nan &= bool((got != got).all())
            self.all_expected_zero &= bool((wanted == 0).all())
            self.all_expected_subnormal &= bool(form and (abs(wanted) < form.smallest_normal).all())


@dataclass
class Differences:
    """What is wrong in a result, gathered piece by piece so that no temporary is as large."""

    shape: tuple[int, ...]
    #: The flat indices of the wrong elements.
    wrong: Positions = field(default_factory=Positions)
    unwritten: int = 0
    parts: dict[str, WrongPart] = field(default_factory=dict)
    _hit: dict[int, Mask] = field(default_factory=dict)

    def add(self, start: int, actual: Values, expected: Values, rule: Rule) -> None:
        judgements = judge(actual, expected, rule)
        places = start + np.flatnonzero(wrong_anywhere(judgements))
        if not places.size:
            return
        self.wrong.add(places)
        self.unwritten += int(np.any([each.unwritten for each in judgements.values()], 0).sum())
        for (name, got), (_, wanted) in zip(parts(actual), parts(expected), strict=True):
            if judgements[name].wrong.any():
                self.parts.setdefault(name, WrongPart()).add(start, got, wanted, judgements[name])
        for axis, length in enumerate(self.shape):
            if length < math.prod(self.shape):
                if axis not in self._hit:
                    self._hit[axis] = np.zeros(length, bool)
                self._hit[axis][places // math.prod(self.shape[axis + 1 :]) % length] = True

    def along(self, axis: int) -> Positions:
        """The positions along an axis at which any element is wrong."""
        if axis not in self._hit:
            return self.wrong
        positions = Positions()
        for start in range(0, self.shape[axis], PIECE):
            positions.add(start + np.flatnonzero(self._hit[axis][start : start + PIECE]))
        return positions


def mismatch_in_order(actual: Values, expected: Values, rule: Rule) -> Mismatch | None:
    found = Differences(actual.shape)
    for piece in doubtful_pieces(actual, expected, rule):
        found.add(*piece)
    if not (count := found.wrong.count):
        return None
    guilty = (name for name, _ in parts(actual) if name in found.parts)
    name = max(guilty, key=lambda part: found.parts[part].error)
    flat, error = found.parts[name].index, found.parts[name].error
    index = np.unravel_index(flat, actual.shape)
    got = dict(parts(actual))[name][index]

    where = f"{_subscript(index)}{name} (element {flat:#x})" if index else f"the value{name}"
    shown = [_element(dict(parts(values))[name], index) for values in (actual, expected)]
    worst = f"worst: {where} is {shown[0]}, expected {shown[1]}"
    if found.parts[name].unwritten:
        worst += "; it was never written"
    elif 0 < error < np.inf:
        worst += f"; off by {_error(error, got.dtype, rule.at(index))}"
    verb = "is" if count == 1 else "are"
    lines = [f"{count:,} of {actual.size:,} values {verb} {_demand(actual, rule)}", worst]
    lines += [f"pattern: {pattern}" for pattern in _patterns(actual, found)]
    return Mismatch("\n".join(lines), error if error < np.inf else None, count)


def mismatch_in_any_order(actual: Values, expected: Values, rule: Rule) -> Mismatch | None:
    leftovers = unpaired_rows(actual, expected, rule)
    if not (count := len(leftovers.unexpected)):
        return None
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
    return Mismatch("\n".join(lines), None, count if leftovers.complete else None)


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
    if row.ndim == 0 and (row.dtype.kind in "biu" or float_format(row.dtype)):
        return _element(row, ())
    shown = ", ".join(str(value) for value in row.flat[:_VALUES_SHOWN])
    return f"[{shown}{', ...' * (row.size > _VALUES_SHOWN)}]" if row.ndim else shown


def _never_written(unwritten: int, count: int) -> str:
    share = "" if unwritten == count else f"{unwritten:,} of them "
    return f"{share}never written (the poison of device.empty is still there)"


def _patterns(actual: Values, found: Differences) -> Iterator[str]:
    count, types = found.wrong.count, {name: part.dtype for name, part in parts(actual)}
    name, *others = found.parts
    if found.unwritten:
        yield _never_written(found.unwritten, count)
    elif not others:
        yield from _value_patterns(found.parts[name], types[name], count)
    if not others and len(types) > 1:
        yield f"only in {name}"
    yield from _places(found, count)


def _places(found: Differences, count: int) -> Iterator[str]:
    told, shape = False, found.shape
    for axis, length in enumerate(shape):
        if place := _place(found.along(axis), length, count):
            told = True
            yield place if len(shape) == 1 else f"along axis {axis}, {place}"
    # A kernel often covers a tensor as one row, whose vectors straddle the tensor's rows.
    if not told and len(shape) > 1 and (place := _place(found.wrong, math.prod(shape), count)):
        yield f"in the flat index, {place}"


def _value_patterns(part: WrongPart, dtype: np.dtype[Any], count: int) -> Iterator[str]:
    zeros = part.all_zero and float_format(dtype)
    if zeros and part.all_expected_zero:
        yield "only the sign of zero differs (signed_zero=False allows that)"
    elif zeros and part.all_expected_subnormal:
        yield "subnormal numbers were flushed to zero (flush=True allows that)"
    elif count > 1 and (part.all_zero or part.all_nan):
        yield f"every wrong value is {'zero' if part.all_zero else 'NaN'}"


def _place(positions: Positions, length: int, count: int) -> str | None:
    """What the wrong positions along one axis have in common."""
    first, last = positions.first, positions.last
    if positions.count == length:
        return None
    if first == last and count > 1:
        return f"only one lane: index {first}"
    # Some values in a spoilt stretch are right by chance.
    if positions.count >= 0.75 * (last - first + 1):
        if last == length - 1 and first > 0:
            return f"only the tail: the last {length - first:,}, from index {first}"
        if first == 0 and last < length - 1:
            return f"only the head: the first {last + 1:,}"
        if 0 < first < last:
            return f"only one stretch: index {first} to {last}"
    stride = positions.stride or 1
    every_one = stride <= _WIDEST_VECTOR and positions.count >= length // stride
    if stride > 1 and (every_one or positions.count >= _FEWEST_FOR_A_STRIDE):
        return f"only one lane: index % {stride} == {first % stride}"
    return None
