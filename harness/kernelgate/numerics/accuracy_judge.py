"""The verdicts on one output of a math function: numpy's on all, and MPFR's where it matters."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from kernelgate.device.poison import holds_poison
from kernelgate.numerics.accuracy_census import Group, Kind, group_of
from kernelgate.numerics.accuracy_rule import OutputRule
from kernelgate.numerics.formats import Mask, Values, spell

#: MPFR takes every close call, and plain failures in batches, worst first. Once it has confirmed
#: a batch's worth of those, the rest are counted as the screen saw them.
_BATCH = 256
#: So many of the largest errors go to MPFR even if they pass, for the reported worst.
_LEADERS = 4
#: The screen takes so many values at a time, which keeps its temporaries in the CPU's cache.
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
        """Put MPFR's verdict in place of the screen's wherever that matters."""
        limit = self.rule.bound.ulp or np.finfo(float).max / 2
        # The screen's own error: long double has only 11 bits more than double.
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
        exact = self.rule.reference(arguments, precise=False)
        sign = (got == 0) & (self.errors[rows] == 0)
        # The screen's zeros and infinities may be its own underflow and overflow.
        unsure = ((exact == 0) | np.isinf(exact)) & self.decided[rows] & ~sign
        kinds = np.full(len(rows), Kind.BOUND)
        if self.output.integer:
            kinds[exact == 0] = Kind.EDGE
            return kinds
        exact[unsure] = self.rule.reference([each[unsure] for each in arguments], precise=True)
        kinds[abs(exact) < np.finfo(got.dtype).tiny] = Kind.SUBNORMAL
        kinds[self.rule.is_edge(arguments, exact)] = Kind.EDGE
        kinds[sign] = Kind.SIGN
        return kinds

    def _right_alone(self, rows: Values, width: int, rerun: Rerun) -> Mask:
        """Each is read from the lane that it had, so that a bad lane stays wrong."""
        arguments = [each[rows] for each in self.arguments]
        results = rerun([np.repeat(each, width) for each in arguments])
        result = results[self.rule.function.outputs.index(self.output)]
        result = result[np.arange(len(rows)) * width + rows % width]
        again = OutputJudge(self.rule, arguments, result)
        again.decide()
        # The same bits again are no cure, even if MPFR now clears what the screen suspected.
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
