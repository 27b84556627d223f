"""Comparing a replayed launch's outputs with the recorded ones.

All bytes that differ start as unexplained. The tolerance explains some, and further runs of the
kernel may explain others. No message holds a value, since those are the user's data.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import numpy.typing as npt

from kernelgate.errors import Mismatch
from kernelgate.numerics import compare
from kernelgate.numerics.judge import Rule
from kernelgate.recording.replay_fields import Field, Memories
from kernelgate.recording.replay_tolerance import Tolerance

Values = npt.NDArray[Any]
Flags = npt.NDArray[np.bool_]

#: A few runs only sample how far rounding can move a result, so the farthest is taken this often.
SPREAD_FACTOR = 16
#: Floats that another order moves by more than this share of the largest were not just rounded.
_MOST_ROUNDING = 0.01
_JITTER_ULP = 4
_MOST_LINES = 8


class Differences:
    def __init__(
        self,
        fields: Sequence[Field],
        recorded: Memories,
        got: Memories,
        tolerance: Tolerance,
        relaxed: bool,
    ) -> None:
        self._fields, self._recorded, self._got = fields, recorded, got
        self._tolerance, self._relaxed = tolerance, relaxed
        #: The parameters whose values turned out not to be comparable.
        self.uncompared: dict[str, None] = {}
        self._integers = _covered([each for each in fields if not each.is_float], got)
        self._unset = _covered([], got)
        self._unexplained = [
            covered & (ours != theirs)
            for covered, ours, theirs in zip(_covered(fields, got), got, recorded, strict=True)
        ]
        for field in self._open_fields():
            self._explain(field, self._agree(field, field.values(got), field.values(recorded)))

    def __bool__(self) -> bool:
        return any(each.any() for each in self._unexplained)

    def allow_unset(self, one: Memories, other: Memories) -> None:
        """They came from runs whose unset variables held other values."""
        for field in self._open_fields():
            changed = _bits(field.values(one)) != _bits(field.values(other))
            field.flags(self._unset)[changed] = True
            self._explain(field, changed)

    def allow_rounding(
        self, other: Memories, same_inputs: bool, factor: int = SPREAD_FACTOR
    ) -> None:
        """`other` came from a run that rounded otherwise, or whose inputs were jittered."""
        for field in self._open_fields():
            ours, others = field.values(self._got), field.values(other)
            if not (field.is_float or field.is_normalised):
                # Rounding can tip a comparison, or a conversion to an integer.
                self._explain(field, (others != ours) & same_inputs)
            elif self._tolerance.allows_rounding(field.float_size):
                self._allow_spread(field, others, factor)

    def allow_reordering(self, runs: Sequence[Memories]) -> None:
        """Each of `runs` had its work-items in another order, or in other groups."""
        for field in self._open_fields():
            is_set = ~field.flags(self._unset).any(axis=-1)
            ours = field.values(self._got)
            others = (np.where(is_set, field.values(run), ours) for run in runs)
            changed = [each for each in others if (_bits(each) != _bits(ours)).any()]
            if not changed:
                continue
            in_order = np.sort(ours, axis=None)
            if all(np.array_equal(np.sort(v, axis=None), in_order, True) for v in changed):
                theirs = np.sort(field.values(self._recorded), axis=None)
                if self._within(field, in_order, theirs).all():
                    self._explain(field, np.True_)
            elif field.is_float and all(_only_rounded(ours, each) for each in changed):
                for each in changed:
                    self._allow_spread(field, each)
            else:
                self.uncompared[field.parameter] = None
                self._explain(field, np.True_)

    def jittered(self, inputs: Memories, rng: np.random.Generator) -> Memories:
        """With floats moved by a few ULP. Short ones, such as 3 or 0.25, are taken to be exact."""
        moved = [each.copy() for each in inputs]
        for field in (each for each in self._fields if each.is_float):
            values, info = field.values(moved), np.finfo(field.dtype)
            bits, size = _bits(values), np.abs(values)
            is_long = bits % (1 << info.nmant // 2) != 0
            chosen = is_long & (size > 2 * info.tiny) & (size < info.max / 2)
            steps = rng.integers(-_JITTER_ULP, _JITTER_ULP + 1, np.count_nonzero(chosen))
            bits[chosen] += steps.astype(bits.dtype)
        return moved

    def mismatch(self, heading: str, origin: str) -> Mismatch:
        """It is also shown to `kernelgate repro`, as a comparison of one element that differs."""
        found: list[tuple[Field, Flags]] = []
        for field in self._open_fields():
            if (differs := np.asarray(field.flags(self._unexplained).any(axis=-1))).any():
                found.append((field, differs))
                self._explain(field, differs)  # Or an alias would tell of the same bytes again.
        count = sum(int(differs.sum()) for _, differs in found)
        names = ", ".join(dict.fromkeys(f"'{field.parameter}'" for field, _ in found))
        lines, largest = zip(*(self._describe(*each) for each in found), strict=True)
        text = "\n".join([f"{heading} in {names}", *lines[:_MOST_LINES], origin])
        error = Mismatch(text, max(largest) if np.isfinite(largest).all() else None, count)
        field, differs = found[0]
        first = tuple(slice(i, i + 1) for i in np.unravel_index(differs.argmax(), field.shape))
        ours, theirs = field.values(self._got)[first], field.values(self._recorded)[first]
        bound = np.nan_to_num(self._bound(field, theirs)) if field.is_float else None
        for observe in compare.observers:
            observe(ours, theirs, Rule(None, bound, signed_zero=False), True, error)
        return error

    def _describe(self, field: Field, differs: Flags) -> tuple[str, float]:
        ours, theirs = field.values(self._got)[differs], field.values(self._recorded)[differs]
        distances, places = _distance(ours, theirs), np.flatnonzero(differs)
        worst = int(np.nan_to_num(distances, nan=np.inf).argmax())
        first, last = (
            field.label.format(*np.unravel_index(places[i], field.shape)) for i in (0, worst)
        )
        largest = float(distances[worst])
        if not np.isfinite(largest):
            amount = f"at {last} one is {'NaN' if np.isnan(largest) else 'infinite'}"
        else:
            amount = f"by up to {largest:.3g} at {last}"
            if field.is_float and theirs[worst]:
                amount += f" ({largest / abs(float(theirs[worst])):.2g} of the recorded value)"
        rule = "integers are compared exactly"
        if field.is_normalised and self._tolerance.allows_rounding(field.float_size):
            rule = "a normalised channel may differ by one step"
        if field.is_float:
            rtol = self._tolerance.relative(field.dtype.itemsize, self._relaxed)
            rule = f"rtol is {rtol:g} and atol {self._tolerance.atol:g}"
        extent = f"{places.size:,} of {differs.size:,} {field.dtype} values"
        verb = "differs" if places.size == 1 else "differ"
        return f"  {extent} {verb}, first at {first}, and {amount}; {rule}", largest

    def _open_fields(self) -> list[Field]:
        return [each for each in self._fields if each.flags(self._unexplained).any()]

    def _explain(self, field: Field, elements: Flags | np.bool_) -> None:
        field.flags(self._unexplained)[np.broadcast_to(elements, field.shape)] = False

    def _allow_spread(self, field: Field, others: Values, factor: int = SPREAD_FACTOR) -> None:
        ours, theirs = field.values(self._got), field.values(self._recorded)
        spread = np.nan_to_num(_distance(others, ours), nan=0, posinf=0)
        near = self._within(field, ours, theirs, factor * spread)
        self._explain(field, near | self._agree(field, others, theirs))

    def _agree(self, field: Field, ours: Values, theirs: Values) -> Flags:
        agree = self._within(field, ours, theirs)
        if field.is_float and self._tolerance.allows_rounding(field.dtype.itemsize):
            # A device may flush subnormals to zero. But small integers look just like them.
            tiny = np.maximum(np.abs(ours), np.abs(theirs)) < np.finfo(field.dtype).tiny
            flushed = tiny & ((ours == 0) | (theirs == 0))
            agree |= flushed & ~field.flags(self._integers).any(axis=-1)
        return agree

    def _within(
        self, field: Field, ours: Values, theirs: Values, more: Values | float = 0
    ) -> Flags:
        agree: Flags = ours == theirs
        if field.is_normalised and self._tolerance.allows_rounding(field.float_size):
            # A device may round a write to either neighbour, as long as it is within 0.6.
            stated = (self._tolerance.rtol or 0) * np.abs(theirs.astype(np.float64))
            stated += self._tolerance.atol * np.iinfo(field.dtype).max
            agree |= _distance(ours, theirs) <= 1 + stated + more
        if field.is_float:
            distance = _distance(ours, theirs)
            agree |= np.isfinite(distance) & (distance <= self._bound(field, theirs) + more)
            # Small negative integers look like NaNs.
            if field.shape != ours.shape or not field.flags(self._integers).any():
                agree |= np.isnan(ours) & np.isnan(theirs)
        return agree

    def _bound(self, field: Field, theirs: Values) -> Values:
        rtol = self._tolerance.relative(field.dtype.itemsize, self._relaxed)
        size = np.abs(theirs.astype(np.float64))
        if not field.flags(self._integers).any():  # Subnormals have the ULP of the least normal.
            size = np.maximum(size, np.finfo(field.dtype).tiny)
        return np.asarray(self._tolerance.atol + rtol * size)


def _covered(fields: Sequence[Field], memories: Memories) -> list[Flags]:
    masks = [np.zeros(each.size, np.bool_) for each in memories]
    for field in fields:
        field.flags(masks)[...] = True
    return masks


def _bits(values: Values) -> Values:
    return values.view(f"u{values.itemsize}")


def _distance(ours: Values, theirs: Values) -> Values:
    if ours.dtype.kind == "f":
        return np.asarray(np.abs(ours.astype(np.float64) - theirs))
    high, low = (_bits(pick(ours, theirs)) for pick in (np.maximum, np.minimum))
    return np.asarray(high - low, np.float64)


def _only_rounded(ours: Values, others: Values) -> bool:
    finite = np.isfinite(ours)
    largest = np.abs(ours[finite]).max(initial=0)
    return bool((_distance(ours, others)[finite] <= _MOST_ROUNDING * largest).all())
