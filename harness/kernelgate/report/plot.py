"""The geometry of the small plots of error across a function's range."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from kernelgate.device.accuracy import Accuracy

#: In the SVG's units. Bars stand on `FLOOR`; the labels are below it.
LEFT, RIGHT, TOP, FLOOR = 4, 196, 4, 34
#: Inputs that span more than this factor get a logarithmic axis.
_MOST_LINEAR = 1000
#: The share of the height below the bound, when errors go far over it.
_ROOM_WITHIN = 0.5
#: The room that a label needs beside another.
_LABEL_GAP = 42


@dataclass(frozen=True)
class Plot:
    """The first three are SVG paths."""

    within: str
    beyond: str
    #: A cross above each infinite error.
    crosses: str
    #: The height of the bound's line.
    bound: int | None
    #: Position, text and text-anchor.
    labels: tuple[tuple[int, str, str], ...]


class Axes:
    """One pair for all targets of a function, so that their plots can be compared by eye."""

    def __init__(self, records: Sequence[Accuracy]) -> None:
        points = [point for record in records for point in record.profile]
        inputs = [x for x, _ in points] or [0.0]
        sizes = [abs(x) for x in inputs if x] or [1.0]
        self._first, self._last = min(inputs), max(inputs)
        self._least, self._most = min(sizes), max(sizes)
        bounds = [record.bound for record in records if record.bound]
        errors = [error for _, error in points if 0 < error < math.inf]
        self._usual = max(bounds or errors or [1.0])
        self._top = max([self._usual, *errors])

    def plot(self, record: Accuracy) -> Plot:
        within: list[str] = []
        beyond: list[str] = []
        crosses = []
        for x, error in record.profile:
            across = self._across(x)
            # A profile's errors are rounded, so one may seem over a bound that the worst is not.
            over = record.beyond and error > (record.bound or 0)
            bar = f"M{across} {FLOOR}V{min(self._height(error), FLOOR - 1)}"
            (beyond if over else within).append(bar)
            if error == math.inf:
                crosses.append(f"M{across - 3} {TOP - 3}l6 6m0-6l-6 6")
        bound = None if record.bound is None else self._height(record.bound)
        return Plot("".join(within), "".join(beyond), "".join(crosses), bound, self._labels())

    def _labels(self) -> tuple[tuple[int, str, str], ...]:
        if self._first == self._last:
            return ((self._across(self._first), _label(self._first), "middle"),)
        labels = [(LEFT, _label(self._first), "start"), (RIGHT, _label(self._last), "end")]
        for x in (0, 1, -1):
            if self._first < x < self._last:
                across = self._across(x)
                if LEFT + _LABEL_GAP <= across <= RIGHT - _LABEL_GAP and all(
                    abs(across - other) > _LABEL_GAP / 4 for other, _, _ in labels
                ):
                    labels.append((across, str(x), "middle"))
        return tuple(labels)

    def _across(self, x: float) -> int:
        start, end = self._stretched(self._first), self._stretched(self._last)
        share = (self._stretched(x) - start) / (end - start) if end > start else 0.5
        return round(LEFT + share * (RIGHT - LEFT))

    def _stretched(self, x: float) -> float:
        if self._most <= self._least * _MOST_LINEAR:
            return x / self._most
        return math.copysign(1 + _doublings(self._least, abs(x)), x) if x else 0

    def _height(self, error: float) -> int:
        """Errors over the bound share the top part, so that a huge one flattens no other."""
        if error == math.inf:
            return TOP
        usual, top = self._usual, self._top
        room = max(_ROOM_WITHIN, usual / top)
        if error <= usual:
            share = room * math.sqrt(error / usual)
        else:
            excess = _doublings(usual, error) / (_doublings(usual, top) or 1)
            share = room + (1 - room) * excess
        return round(FLOOR - share * (FLOOR - TOP - 4))


def _doublings(low: float, high: float) -> float:
    return math.log2(high) - math.log2(low)


def _label(x: float) -> str:
    return f"{x:.3g}" if 1e-3 <= abs(x) < 1e3 or not x else f"{x:.0e}".replace("e+", "e")
