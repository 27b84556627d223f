"""What is wrong in a result, gathered piece by piece so that no temporary is as large as it is."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from kernelgate.device.poison import poison_pattern
from kernelgate.numerics.formats import Mask, Values, float_format
from kernelgate.numerics.judge import Judgement, Rule, judge, parts, wrong_anywhere

#: Judging takes about a hundred bytes of temporaries for each number.
_PIECE = 2**15


@dataclass
class Spread:
    """Some positions along an axis."""

    count: int = 0
    first: int = 0
    last: int = 0
    #: The largest step that leads from the first to each of the others; 0 if there is only one.
    stride: int = 0

    def add(self, positions: Values) -> None:
        """They rise, within a call and from one to the next."""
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
class Survey:
    shape: tuple[int, ...]
    #: The flat indices of the wrong elements.
    wrong: Spread = field(default_factory=Spread)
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

    def along(self, axis: int) -> Spread:
        """The positions along an axis at which any element is wrong."""
        if axis not in self._hit:
            return self.wrong
        spread = Spread()
        for start in range(0, self.shape[axis], _PIECE):
            spread.add(start + np.flatnonzero(self._hit[axis][start : start + _PIECE]))
        return spread


def survey(actual: Values, expected: Values, rule: Rule) -> Survey:
    found = Survey(actual.shape)
    for piece in doubtful_pieces(actual, expected, rule):
        found.add(*piece)
    return found


def doubtful_pieces(
    actual: Values, expected: Values, rule: Rule
) -> Iterator[tuple[int, Values, Values, Rule]]:
    """The stretches that no short cut clears, flat, each after its first index."""
    step = max(1, 8 * _PIECE // max(8, actual.itemsize))
    for start in range(0, actual.size, step):
        where = slice(start, start + step)
        got, wanted, own = _piece(actual, where), _piece(expected, where), rule
        if rule.tolerance is not None and rule.tolerance.ndim:
            limit = _piece(rule.tolerance, where)
            own = replace(rule, bound=limit) if rule.ulp is None else replace(rule, ulp=limit)
        if not (_identical(got, wanted) or _plainly_right(got, wanted, own)):
            yield start, got, wanted, own


def _piece(values: Values, where: slice) -> Values:
    # `reshape` copies all of an array that has gaps, and `flat` is slow.
    whole = values.flags.c_contiguous or values.ndim == 1 or values.size <= _PIECE
    return np.asarray(values.reshape(-1)[where] if whole else values.flat[where])


def _identical(actual: Values, expected: Values) -> bool:
    """A short cut for exact results: the same bytes, and no float that may be poison."""
    if actual.dtype != expected.dtype or actual.dtype.names:
        return False
    raw = actual.tobytes()
    return raw == expected.tobytes() and (
        actual.dtype.kind not in "fc" or poison_pattern(actual.dtype) not in raw
    )


def _plainly_right(actual: Values, expected: Values, rule: Rule) -> bool:
    """A short cut for ordinary floats well inside their tolerance. False decides nothing."""
    form = float_format(actual.dtype)
    if form is None or rule.tolerance is None or actual.dtype.kind != "f":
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
