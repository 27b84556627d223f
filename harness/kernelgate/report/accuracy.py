"""The table of accuracy, and its small plots of error across a function's range."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from kernelgate.device.accuracy import Accuracy
from kernelgate.report.cases import Mark, mark_of
from kernelgate.report.text import counted, shorten
from kernelgate.results.accuracy import Measured, Subject, gather
from kernelgate.results.model import Case

_TYPE_ORDER = {"half": 0, "float": 1, "double": 2}

#: In the SVG's units. Bars stand on `FLOOR`; the labels are below it.
LEFT, RIGHT, TOP, FLOOR = 4, 196, 4, 34
#: Inputs that span more than this factor get a logarithmic axis.
_MOST_LINEAR = 1000
#: The share of the height below the bound, when errors go far over it.
_ROOM_WITHIN = 0.5
#: The room that a label needs beside another.
_LABEL_GAP = 42


@dataclass(frozen=True)
class Row:
    subject: Subject
    cells: dict[str | None, Measured]

    @property
    def over_on(self) -> list[str | None]:
        return [target for target, cell in self.cells.items() if cell.accuracy.beyond]

    @property
    def failed(self) -> bool:
        return any(map(failed_case, self.cells.values()))

    @property
    def red(self) -> bool:
        return any(case.verdict.red for cell in self.cells.values() for case in cell.cases)


class AccuracyTable:
    """Functions by targets. What is red comes first on both axes, then what is beyond a bound."""

    def __init__(self, cases: Sequence[Case], targets: Sequence[str | None]) -> None:
        rows: dict[Subject, Row] = {}
        for (subject, target), measured in gather(cases).items():
            rows.setdefault(subject, Row(subject, {})).cells[target] = measured
        cells = {t: [row.cells[t] for row in rows.values() if t in row.cells] for t in targets}
        self.columns = sorted(filter(cells.get, targets), key=lambda t: _column_order(cells[t]))
        self.rows = sorted(rows.values(), key=lambda row: _row_order(row, self.columns))

    @property
    def over(self) -> dict[str | None, list[Row]]:
        """The rows that are beyond a bound, for each target that has any."""
        rows = {t: [row for row in self.rows if t in row.over_on] for t in self.columns}
        return {target: each for target, each in rows.items() if each}

    @property
    def summary(self) -> str:
        """The summary holds no text from a test, so no format needs to escape it."""
        measured = {row.subject.function for row in self.rows}
        beyond = {row.subject.function for row in self.rows if row.over_on}
        failing = {row.subject.function for row in self.rows if row.failed} - beyond
        return (
            f"{counted(len(measured), 'function')} measured, {len(beyond) or 'none'} over a bound"
            + (f", {len(failing)} wrong in another way" if failing else "")
        )


def failed_case(cell: Measured) -> Case | None:
    """A case can fail with every error inside the bound, as on the sign of a zero."""
    failed = [case for case in (cell.case, *cell.cases) if mark_of(case) is not Mark.PASSED]
    return max(failed, key=lambda case: case.verdict.red, default=None)


def figure(value: float) -> str:
    if value == math.inf:
        return "infinite"
    return f"{value:,.0f}" if 1e3 <= value < 1e9 else f"{value:.4g}"


def worst_figure(record: Accuracy) -> str:
    """An error over its bound gets the digits that show it."""
    if record.bound is not None and record.beyond and figure(record.worst) == figure(record.bound):
        return repr(record.worst)
    return figure(record.worst)


def bound_text(record: Accuracy) -> str:
    if record.bound is None:
        return "no bound"
    return f"{'over' if record.beyond else 'within'} {figure(record.bound)}"


def input_text(record: Accuracy) -> str:
    """`at 0x1p+3, width 2`."""
    where = [f"at {shorten(', '.join(record.worst_input), 200)}"] if record.worst_input else []
    return ", ".join(where + [f"width {record.width}"] * (record.width != 1))


def _column_order(cells: Sequence[Measured]) -> tuple[bool, int]:
    red = any(case.verdict.red for cell in cells for case in cell.cases)
    return not red, -sum(cell.accuracy.beyond for cell in cells)


def _row_order(row: Row, columns: Sequence[str | None]) -> tuple[bool, int, str, int, Subject]:
    """The first rows are over in the first column, so the table opens on a fault."""
    function, kind, _ = row.subject
    first_over = min(map(columns.index, row.over_on), default=len(columns))
    return not row.red, first_over, function, _TYPE_ORDER.get(kind, 3), row.subject


@dataclass(frozen=True)
class Plot:
    """One plot. Its first three fields are SVG paths."""

    within: str
    beyond: str
    #: A cross above each infinite error.
    crosses: str
    #: The height of the bound's line.
    bound: int | None
    #: Position, text and text-anchor.
    labels: tuple[tuple[int, str, str], ...]


class Axes:
    """All targets of a function share their axes, so that their plots can be compared by eye."""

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
