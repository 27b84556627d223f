"""What a math function may return: its bound, its edge values, and what flushing excuses."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from kernelgate.device.poison import holds_poison
from kernelgate.numerics.accuracy_bounds import Bound
from kernelgate.numerics.formats import FloatFormat, Mask, Values, float_format, ordinal
from kernelgate.numerics.functions import MathFunction, Output
from kernelgate.numerics.oracle_mpfr import evaluate


@dataclass(frozen=True)
class OutputRule:
    """For one output. With `precise` the reference is MPFR's, and otherwise numpy's."""

    function: MathFunction
    output: Output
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
