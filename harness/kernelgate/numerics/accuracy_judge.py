"""The verdicts on one output of a math function: numpy's on all, and MPFR's where it matters."""

import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from kernelgate.device.poison import holds_poison
from kernelgate.numerics.accuracy_bounds import Bound
from kernelgate.numerics.accuracy_faults import FaultGroup, FaultKind, group_of
from kernelgate.numerics.formats import FloatFormat, Mask, Values, float_format, ordinal, spell
from kernelgate.numerics.functions import MathFunction, MathOutput
from kernelgate.numerics.oracle_mpfr import evaluate


@dataclass(frozen=True)
class OutputRule:
    """What one output may be: its bound, its edge values, and what flushing excuses.

    With `precise` the reference is MPFR's, and otherwise numpy's.
    """

    function: MathFunction
    output: MathOutput
    #: Of the output.
    dtype: np.dtype[Any]
    bound: Bound
    flush: bool

    def compare(
        self, arguments: Sequence[Values], got: Values, precise: bool
    ) -> tuple[Mask, Values]:
        """Which are wrong, and each one's error in ULP."""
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

    def reference(self, arguments: Sequence[Values], precise: bool) -> Values:
        wide = np.longdouble if any(each.dtype == np.float64 for each in arguments) else np.float64
        if self.output.exact is None:
            return np.asarray(self.output.wide(*arguments), wide)
        if precise:
            exact = evaluate(self.output.exact, arguments)
        else:
            widened = (each.astype(wide) if each.dtype.kind == "f" else each for each in arguments)
            exact = np.asarray(self.output.wide(*widened), wide)
        if self.output.below_one:
            exact = np.minimum(exact, 1 - np.finfo(self.dtype).epsneg)
        return exact

    def is_edge(self, arguments: Sequence[Values], exact: Values) -> Mask:
        edge = (exact == 0) | ~np.isfinite(exact)
        return np.asarray(edge | self.output.fixed(*arguments) if self.output.fixed else edge)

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

    def _against(
        self, arguments: Sequence[Values], got: Values, precise: bool
    ) -> tuple[Mask, Values]:
        exact = self.reference(arguments, precise)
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
        if self.bound.toward_zero:
            beyond = abs(rounded) > abs(exact)
            rounded = np.where(beyond, np.nextafter(rounded, np.zeros_like(rounded)), rounded)
        same = (got == rounded) & (np.signbit(got) == np.signbit(rounded))
        same |= np.isnan(got) & np.isnan(rounded)

        errors = _ulp_errors(got, exact, form)
        errors[np.isnan(errors)] = np.inf
        errors[same & ~np.isfinite(got)] = 0
        if self.bound.toward_zero:  # An overflow gives the largest number, however far that is.
            errors[same & (errors > 1)] = 0

        if limit is None:
            near = np.ones_like(same)
        elif limit == 0:
            near = np.zeros_like(same)
        elif self.bound.from_rounded:
            near = (abs(ordinal(got) - ordinal(rounded)) <= limit) & ~np.isnan(got)
        else:
            near = errors <= limit
        right = same | (near & ~self.is_edge(arguments, exact))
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


#: MPFR takes every close call, and plain failures in batches, worst first. Once it has confirmed
#: a batch's worth of those, the rest are counted as numpy saw them.
_BATCH = 256
#: So many of the largest errors go to MPFR even if they pass, for the reported worst.
_LEADERS = 4
#: numpy takes so many values at a time, which keeps its temporaries in the CPU's cache.
_CHUNK = 2**13

#: Runs the function on the device: arguments in, an array for each output back.
Rerun = Callable[[Sequence[Values]], Sequence[Values]]


class Fault(NamedTuple):
    #: In ULP. Infinite if it has no size, as with a NaN for a number.
    error: float
    text: str
    arguments: tuple[str, ...]


class OutputJudge:
    def __init__(self, rule: OutputRule, arguments: Sequence[Values], result: Values) -> None:
        self.rule, self.output, self.arguments = rule, rule.output, arguments
        self.result = rule.output.specified(result) if rule.output.specified else result
        self.wrong, self.errors = np.empty(len(result), bool), np.empty(len(result))
        for start in range(0, len(result), _CHUNK):
            chunk = slice(start, start + _CHUNK)
            self.wrong[chunk], self.errors[chunk] = self._compare(chunk, precise=False)
        self.decided = np.zeros(len(result), bool)

    def decide(self) -> None:
        """Put MPFR's verdict in place of numpy's wherever that matters."""
        limit = self.rule.bound.ulp or np.finfo(float).max / 2
        # numpy's own error: long double has only 11 bits more than double.
        doubt = 2.0**-8 if self.result.itemsize == 8 else 2.0**-20
        doubt += 0.05 * (self.rule.bound.limit or 0)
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
        self._ask_mpfr(largest(sizes, _LEADERS))

    def worst(self) -> tuple[float, int]:
        sized = np.flatnonzero(self.decided & np.isfinite(self.errors))
        if not len(sized):
            return 0.0, 0
        index = int(sized[self.errors[sized].argmax()])
        return float(self.errors[index]), index

    def groups(self, width: int, rerun: Rerun | None) -> list[FaultGroup]:
        rows = np.flatnonzero(self.wrong)
        if not len(rows):
            return []
        kinds = self._kinds(rows)
        if rerun and width > 1:
            kinds[self._right_alone(rows, width, rerun)] = FaultKind.LANES
        floats = [each for each in self.arguments if each.dtype.kind == "f"] or self.arguments
        lanes = (rows - rows % width)[:, None] + np.arange(width)
        vectors = np.hstack([each[lanes] for each in floats])
        x, errors = self.arguments[0][rows], self.errors[rows]
        return [
            group_of(self.output.name, kind, x[members], errors[members], vectors[members])
            for kind in FaultKind
            if (members := kinds == kind).any()
        ]

    def _kinds(self, rows: Values) -> Values:
        arguments, got = [each[rows] for each in self.arguments], self.result[rows]
        exact = self.rule.reference(arguments, precise=False)
        sign = (got == 0) & (self.errors[rows] == 0)
        # numpy's zeros and infinities may be its own underflow and overflow.
        unsure = ((exact == 0) | np.isinf(exact)) & self.decided[rows] & ~sign
        kinds = np.full(len(rows), FaultKind.BOUND)
        if self.output.integer:
            kinds[exact == 0] = FaultKind.EDGE
            return kinds
        exact[unsure] = self.rule.reference([each[unsure] for each in arguments], precise=True)
        kinds[abs(exact) < np.finfo(got.dtype).tiny] = FaultKind.SUBNORMAL
        kinds[self.rule.is_edge(arguments, exact)] = FaultKind.EDGE
        kinds[sign] = FaultKind.SIGN
        return kinds

    def _right_alone(self, rows: Values, width: int, rerun: Rerun) -> Mask:
        """Which wrong values become right in a vector that holds only their own arguments.

        Each is read from the lane that it had, so that a bad lane stays wrong.
        """
        arguments = [each[rows] for each in self.arguments]
        results = rerun([np.repeat(each, width) for each in arguments])
        result = results[self.rule.function.outputs.index(self.output)]
        result = result[np.arange(len(rows)) * width + rows % width]
        again = OutputJudge(self.rule, arguments, result)
        again.decide()
        # The same bits again are no cure, even if MPFR now clears what numpy suspected.
        bits = f"u{result.itemsize}"
        return np.asarray(~again.wrong & (again.result.view(bits) != self.result[rows].view(bits)))

    def fault(self, width: int) -> Fault:
        confirmed = np.flatnonzero(self.wrong & self.decided)
        index = int(confirmed[self.errors[confirmed].argmax()])
        row = [each[index : index + 1] for each in self.arguments]
        got, error = self.result[index : index + 1], float(self.errors[index])
        exact = self.rule.reference(row, precise=True)[0]
        spelt = tuple(spell(each[0]) for each in row)
        call = f"{self.rule.function}({', '.join(spelt)})"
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
        arguments = [each[where] for each in self.arguments]
        return self.rule.compare(arguments, self.result[where], precise)


def largest(errors: Values, count: int) -> Values:
    """The places of the `count` largest. `argpartition` alone is slow when most are equal."""
    sample = np.sort(errors[:: max(1, len(errors) // 1024)])
    floor = sample[-count] if len(sample) >= count else -np.inf
    places = np.concatenate(
        [np.flatnonzero(errors == floor)[:count], np.flatnonzero(errors > floor)]
    )
    return np.asarray(places[np.argsort(errors[places])[-count:]])
