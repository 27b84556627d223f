"""The judge of math functions: numpy screens every value, and MPFR has the last word.

    function = FUNCTIONS["sin"]                    # numerics.functions, or a row of your own
    bound = bound_for("sin", np.float32, "cuda")   # numerics.accuracy_bounds, or your own Bound
    finding = assess(function, [x], [y], bound, flush=may_flush(device, x.dtype))
    finding.worst, finding.worst_input, finding.wrong
    record(device, "sin", "float", 1, finding)     # for the report
    finding.check()                                # raises Mismatch if any value is wrong

`may_flush`, `record` and `table_of(device)` are in `kernelgate.testing.accuracy`.
Findings add up with `+`. `worst` is in ULP from the exact value, however the bound counts.
"""

import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from kernelgate.device.poison import holds_poison
from kernelgate.errors import Mismatch
from kernelgate.numerics.accuracy_bounds import Bound
from kernelgate.numerics.accuracy_census import Group, Kind, group_of, merged
from kernelgate.numerics.formats import FloatFormat, Mask, Values, float_format
from kernelgate.numerics.functions import MathFunction, Output
from kernelgate.numerics.oracle_mpfr import evaluate

#: MPFR takes every close call, and plain failures in batches, worst first. Once it has confirmed
#: a batch's worth of those, the rest are counted as the screen saw them.
_BATCH = 256
#: So many of the largest errors go to MPFR even if they pass, for the reported worst.
_LEADERS = 4
_PROFILE_POINTS = 64
#: The screen takes so many values at a time, which keeps its temporaries in the CPU's cache.
_CHUNK = 2**13

#: Runs the function on the device: arguments in, an array for each output back.
Rerun = Callable[[Sequence[Values]], Sequence[Values]]


class Fault(NamedTuple):
    #: In ULP. Infinite if it has no size, as with a NaN for a number.
    error: float
    text: str
    arguments: tuple[str, ...]


@dataclass(frozen=True)
class Finding:
    function: str
    bound: Bound
    count: int
    wrong: int
    #: Every wrong value is in one of these.
    groups: tuple[Group, ...]
    #: The largest error that has a size, and its arguments.
    worst: float
    worst_input: tuple[str, ...]
    #: The worst of the wrong values.
    fault: Fault | None
    #: The first argument and the error of each value judged; of the first finding in a sum.
    positions: Values = field(repr=False, compare=False)
    errors: Values = field(repr=False, compare=False)

    def __add__(self, other: "Finding") -> "Finding":
        leader = other if other.worst > self.worst else self
        return replace(
            self,
            count=self.count + other.count,
            wrong=self.wrong + other.wrong,
            groups=merged(self.groups + other.groups),
            worst=leader.worst,
            worst_input=leader.worst_input,
            fault=max(filter(None, (self.fault, other.fault)), default=None),
        )

    @property
    def profile(self) -> tuple[tuple[float, float], ...]:
        """(x, the screen's worst error near x), in equal stretches of the floats' order."""
        sized = np.isfinite(self.positions) & np.isfinite(self.errors)
        x, errors = self.positions[sized], self.errors[sized]
        if x.dtype.kind != "f":
            return ()
        stretch = ordinal(x) >> (8 * x.itemsize - _PROFILE_POINTS.bit_length() + 1)
        stretch += _PROFILE_POINTS // 2
        peaks, places = np.full(_PROFILE_POINTS, -1.0), np.zeros(_PROFILE_POINTS)
        np.maximum.at(peaks, stretch, errors)
        at_peak = errors == peaks[stretch]
        places[stretch[at_peak]] = x[at_peak]
        return tuple(zip(places[peaks >= 0].tolist(), peaks[peaks >= 0].tolist(), strict=True))

    def check(self) -> None:
        __tracebackhide__ = True
        if self.fault is None:
            return
        kinds = {group.kind for group in self.groups}
        if kinds == {Kind.SIGN}:
            what = f"zeros of the wrong sign ({self.bound.source})"
        elif kinds <= {Kind.SIGN, Kind.EDGE}:
            what = f"wrong at an edge value ({self.bound.source})"
        elif kinds & {Kind.SIGN, Kind.EDGE} or self.bound.limit is None:
            what = f"wrong ({self.bound.source})"
        else:
            what = str(self.bound)
        gist = f"{self.function}: {self.wrong:,} of {self.count:,} values are {what}"
        lines = [gist, f"worst: {self.fault.text}", *map(str, self.groups)]
        size = self.fault.error if np.isfinite(self.fault.error) else None
        raise Mismatch("\n".join(lines), size)


def assess(
    function: MathFunction,
    arguments: Sequence[Values],
    results: Sequence[Values],
    bound: Bound,
    *,
    flush: bool = False,
    width: int = 1,
    rerun: Rerun | None = None,
) -> Finding:
    """Judge flat arrays: one for each argument, and one for each of `function.outputs`.

    `flush` says that the device may flush this type's subnormal numbers. With a `width`, each
    run of so many values was one vector, and a failure shows what its other lanes held. With
    `rerun` too, each wrong value is tried again in a vector of its own copies.
    """
    with np.errstate(all="ignore"):
        judges = [
            _Judge(function, output, arguments, result, bound, flush or function.flushes)
            for output, result in zip(function.outputs, results, strict=True)
        ]
        for judge in judges:
            judge.decide()
        wrong = np.any([judge.wrong for judge in judges], 0)
        groups = [group for judge in judges for group in judge.groups(width, rerun)]
        errors = np.max([judge.errors for judge in judges], 0)
        worst, index = max(judge.worst() for judge in judges)
        faults = [judge.fault(width) for judge in judges if judge.wrong.any()]
    return Finding(
        function.name,
        bound,
        count=len(wrong),
        wrong=int(wrong.sum()),
        groups=merged(groups),
        worst=worst,
        worst_input=tuple(spell(each[index]) for each in arguments if len(each)),
        fault=max(faults, default=None),
        positions=arguments[0],
        errors=errors,
    )


def ordinal(values: Values) -> Values:
    """Each float's place in order: neighbours differ by 1, and both zeros are 0."""
    bits = values.view(f"i{values.itemsize}").astype(np.int64)
    size = bits & ((1 << (8 * values.itemsize - 1)) - 1)
    return np.where(bits < 0, -size, size)


def largest(errors: Values, count: int) -> Values:
    """The places of the `count` largest. `argpartition` alone is slow when most are equal."""
    sample = np.sort(errors[:: max(1, len(errors) // 1024)])
    floor = sample[-count] if len(sample) >= count else -np.inf
    places = np.concatenate(
        [np.flatnonzero(errors == floor)[:count], np.flatnonzero(errors > floor)]
    )
    return np.asarray(places[np.argsort(errors[places])[-count:]])


def spell(value: np.generic) -> str:
    """A number as C reads it back: floats in hexadecimal."""
    if not isinstance(value, np.floating) or not np.isfinite(value):
        return str(value)
    with np.errstate(all="ignore"):
        digits, _, exponent = float(value).hex().partition("p")
    return f"{digits.rstrip('0').rstrip('.')}p{exponent}" if exponent else digits


class _Judge:
    """The verdict on each value of one output."""

    def __init__(
        self,
        function: MathFunction,
        output: Output,
        arguments: Sequence[Values],
        result: Values,
        bound: Bound,
        flush: bool,
    ) -> None:
        self.function, self.output, self.arguments = function, output, arguments
        self.bound, self.flush = bound, flush
        self.result = output.specified(result) if output.specified else result
        self.wrong, self.errors = np.empty(len(result), bool), np.empty(len(result))
        for start in range(0, len(result), _CHUNK):
            chunk = slice(start, start + _CHUNK)
            self.wrong[chunk], self.errors[chunk] = self._compare(chunk, precise=False)
        self.decided = np.zeros(len(result), bool)

    def decide(self) -> None:
        """Put MPFR's verdict in place of the screen's wherever that matters."""
        limit = self.bound.ulp or np.finfo(float).max / 2
        # The screen's own error: long double has only 11 bits more than double.
        doubt = 2.0**-8 if self.result.itemsize == 8 else 2.0**-20
        doubt += 0.05 * (self.bound.limit or 0)
        plain = self.wrong & (self.errors > limit + doubt)
        close = ~plain & (self.wrong | (abs(self.errors - limit) <= doubt))
        suspects = np.flatnonzero(plain)
        suspects = suspects[np.argsort(-self.errors[suspects], kind="stable")]
        self._ask_mpfr(np.flatnonzero(close))
        confirmed = 0
        for start in range(0, len(suspects), _BATCH):
            batch = suspects[start : start + _BATCH]
            self._ask_mpfr(batch)
            confirmed += int(self.wrong[batch].sum())
            if confirmed >= _BATCH:
                break
        sizes = np.where(np.isfinite(self.errors), self.errors, 0)
        if len(sizes) > _LEADERS:
            self._ask_mpfr(largest(sizes, _LEADERS))
        else:
            self._ask_mpfr(np.arange(len(sizes)))

    def worst(self) -> tuple[float, int]:
        sized = np.flatnonzero(self.decided & np.isfinite(self.errors))
        if not len(sized):
            return 0.0, 0
        index = int(sized[self.errors[sized].argmax()])
        return float(self.errors[index]), index

    def groups(self, width: int, rerun: Rerun | None) -> list[Group]:
        rows = np.flatnonzero(self.wrong)
        if not len(rows):
            return []
        kinds = self._kinds(rows)
        if rerun and width > 1:
            kinds[self._right_alone(rows, width, rerun)] = Kind.LANES
        floats = [each for each in self.arguments if each.dtype.kind == "f"] or self.arguments
        lanes = (rows - rows % width)[:, None] + np.arange(width)
        vectors = np.hstack([each[lanes] for each in floats])
        x, errors = self.arguments[0][rows], self.errors[rows]
        return [
            group_of(self.output.name, kind, x[members], errors[members], vectors[members])
            for kind in Kind
            if (members := kinds == kind).any()
        ]

    def _kinds(self, rows: Values) -> Values:
        arguments, got = [each[rows] for each in self.arguments], self.result[rows]
        exact = self._reference(arguments, precise=False)
        sign = (got == 0) & (self.errors[rows] == 0)
        # The screen's zeros and infinities may be its own underflow and overflow.
        unsure = ((exact == 0) | np.isinf(exact)) & self.decided[rows] & ~sign
        kinds = np.full(len(rows), Kind.BOUND)
        if self.output.integer:
            kinds[exact == 0] = Kind.EDGE
            return kinds
        exact[unsure] = self._reference([each[unsure] for each in arguments], precise=True)
        kinds[abs(exact) < np.finfo(got.dtype).tiny] = Kind.SUBNORMAL
        kinds[self._is_edge(arguments, exact)] = Kind.EDGE
        kinds[sign] = Kind.SIGN
        return kinds

    def _right_alone(self, rows: Values, width: int, rerun: Rerun) -> Mask:
        """Each is read from the lane that it had, so that a bad lane stays wrong."""
        arguments = [each[rows] for each in self.arguments]
        results = rerun([np.repeat(each, width) for each in arguments])
        result = results[self.function.outputs.index(self.output)]
        result = result[np.arange(len(rows)) * width + rows % width]
        again = _Judge(self.function, self.output, arguments, result, self.bound, self.flush)
        again.decide()
        # The same bits again are no cure, even if MPFR now clears what the screen suspected.
        bits = f"u{result.itemsize}"
        return np.asarray(~again.wrong & (again.result.view(bits) != self.result[rows].view(bits)))

    def _is_edge(self, arguments: Sequence[Values], exact: Values) -> Mask:
        edge = (exact == 0) | ~np.isfinite(exact)
        return np.asarray(edge | self.output.fixed(*arguments) if self.output.fixed else edge)

    def fault(self, width: int) -> Fault:
        confirmed = np.flatnonzero(self.wrong & self.decided)
        index = int(confirmed[self.errors[confirmed].argmax()])
        row = [each[index : index + 1] for each in self.arguments]
        got, error = self.result[index : index + 1], float(self.errors[index])
        exact = self._reference(row, precise=True)[0]
        spelt = tuple(spell(each[0]) for each in row)
        call = f"{self.function}({', '.join(spelt)})"
        text = f"the {self.output.name} of {call}" if self.output.name else call
        text += " was never written" if holds_poison(got)[0] else f" = {spell(got[0])}"
        text += f", exact {int(exact) if self.output.integer else spell(exact)}"
        if 0 < error < np.inf and not self.output.integer:
            text += f", off by {error:.4g} ULP"
        if self.output.fixed and self.output.fixed(*row)[0]:
            text += ", where the value is prescribed"
        if width > 1:
            start = index - index % width
            lanes = ", ".join(f"{lane:.6g}" for lane in self.arguments[0][start : start + width])
            text += f"; lane {index % width} of ({lanes})"
        return Fault(error, text, spelt)

    def _ask_mpfr(self, indices: Values) -> None:
        if not len(indices):
            return
        self.wrong[indices], self.errors[indices] = self._compare(indices, precise=True)
        self.decided[indices] = True

    def _compare(self, where: Values | slice, precise: bool) -> tuple[Mask, Values]:
        arguments, got = [each[where] for each in self.arguments], self.result[where]
        right, errors = self._against(arguments, got, precise)
        excused = np.zeros_like(right)
        if self.flush:
            excused |= self._right_with_flushed_arguments(arguments, got, errors, right, precise)
        if self.function.domain:
            excused |= ~self.function.domain(*arguments)
        if self.bound.gap:
            low, high = self.bound.gap
            excused |= (arguments[0] >= low) & (arguments[0] <= high) & np.isfinite(errors)
        if self.bound.limit is None and not self.function.keeps_edges:
            right[:] = True
        errors[excused] = 0
        wrong = ~(right | excused)
        if not self.output.integer:
            # A NaN may carry its argument's payload, and that may be the poison's.
            carried = np.any([np.isnan(each) for each in arguments], 0)
            if got.itemsize == 2:  # Half has so few NaNs that a right one can be it by chance.
                carried |= errors == 0
            unwritten = holds_poison(got) & ~carried & ("f" in self.function.arguments)
            wrong |= unwritten
            errors[unwritten] = np.inf
        return wrong, errors

    def _right_with_flushed_arguments(
        self, arguments: Sequence[Values], got: Values, errors: Values, right: Mask, precise: bool
    ) -> Mask:
        """Any of the subnormal arguments may have been taken for a zero of either sign."""
        tiny = [_is_subnormal(each) for each in arguments]
        open_to_it = ~right | (errors > 1) if self.bound.limit is None else ~right
        rows = np.flatnonzero(open_to_it & np.any(tiny, 0))
        excused = np.zeros_like(right)
        if not len(rows):
            return excused
        choices = [
            [each[rows], *(np.where(mask[rows], zero, each[rows]) for zero in (0.0, -0.0))]
            if mask.any()
            else [each[rows]]
            for each, mask in zip(arguments, tiny, strict=True)
        ]
        for flushed in itertools.islice(itertools.product(*choices), 1, None):
            excused[rows] |= self._against(flushed, got[rows], precise)[0]
        return excused

    def _reference(self, arguments: Sequence[Values], precise: bool) -> Values:
        wide = np.longdouble if any(each.dtype == np.float64 for each in arguments) else np.float64
        if self.output.exact is None:
            return np.asarray(self.output.wide(*arguments), wide)
        if precise:
            exact = evaluate(self.output.exact, arguments)
        else:
            widened = (each.astype(wide) if each.dtype.kind == "f" else each for each in arguments)
            exact = np.asarray(self.output.wide(*widened), wide)
        if self.output.below_one:
            exact = np.minimum(exact, 1 - np.finfo(self.result.dtype).epsneg)
        return exact

    def _against(
        self, arguments: Sequence[Values], got: Values, precise: bool
    ) -> tuple[Mask, Values]:
        exact = self._reference(arguments, precise)
        if form := float_format(got.dtype):
            right, errors = self._measure(arguments, got, exact, form)
        else:
            right = got == exact
            errors = np.where(right, 0, np.inf)
        for allows in (self.output.allows, self.output.allows_flushing if self.flush else None):
            if allows:
                allowed = allows(got, *arguments) & ~right
                right |= allowed
                errors[allowed] = 0
        return right, errors

    def _measure(
        self, arguments: Sequence[Values], got: Values, exact: Values, form: FloatFormat
    ) -> tuple[Mask, Values]:
        limit = self.bound.limit
        # Long double reaches half by way of float, which rounds twice.
        twice = got.itemsize == 2 and exact.dtype == np.longdouble
        rounded = (form.round(exact) if twice else exact).astype(got.dtype)
        same = (got == rounded) & (np.signbit(got) == np.signbit(rounded))
        same |= np.isnan(got) & np.isnan(rounded)

        errors = _ulp_errors(got, exact, form)
        errors[np.isnan(errors)] = np.inf
        errors[same & ~np.isfinite(got)] = 0

        if limit is None:
            near = np.ones_like(same)
        elif limit == 0:
            near = np.zeros_like(same)
        elif self.bound.from_rounded:
            near = (abs(ordinal(got) - ordinal(rounded)) <= limit) & ~np.isnan(got)
        else:
            near = errors <= limit
        right = same | (near & ~self._is_edge(arguments, exact))
        if self.flush:
            least = abs(exact) - (limit or 0) * form.smallest_subnormal
            flushed = (got == 0) & (exact != 0) & (least < form.smallest_normal) & ~same
            right |= flushed
            errors[flushed] = 0
        return right, errors


def _ulp_errors(got: Values, exact: Values, form: FloatFormat) -> Values:
    # Beyond the largest binade the ULP stays that of the largest numbers.
    unit = np.minimum(form.ulp_exponent(exact), form.max_exponent - form.precision + 1)
    beyond = np.ldexp(exact.dtype.type(1), form.max_exponent + 1)
    gap = abs(np.clip(got.astype(exact.dtype), -beyond, beyond) - exact)
    return np.asarray(np.ldexp(gap, -unit), np.float64)


def _is_subnormal(values: Values) -> Mask:
    if values.dtype.kind != "f":
        return np.zeros(len(values), bool)
    return np.asarray((values != 0) & (abs(values) < np.finfo(values.dtype).tiny))
