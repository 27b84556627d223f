"""What the reports say about accuracy."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from kernelgate.device.accuracy import Accuracy
from kernelgate.report.tally import Mark, mark_of
from kernelgate.report.text import counted, shorten
from kernelgate.results.accuracy import Measured, Subject, gather
from kernelgate.results.model import Case

_TYPE_ORDER = {"half": 0, "float": 1, "double": 2}


@dataclass(frozen=True)
class Row:
    subject: Subject
    cells: dict[str | None, Measured]

    @property
    def beyond(self) -> bool:
        return any(cell.accuracy.beyond for cell in self.cells.values())

    @property
    def failed(self) -> bool:
        return any(map(failed_case, self.cells.values()))

    @property
    def red(self) -> bool:
        return any(case.verdict.red for cell in self.cells.values() for case in cell.cases)


class AccuracyTable:
    """Functions by targets. Rows with a red case come first, then those beyond a bound."""

    def __init__(self, cases: Sequence[Case], targets: Sequence[str | None]) -> None:
        rows: dict[Subject, Row] = {}
        for (subject, target), measured in gather(cases).items():
            rows.setdefault(subject, Row(subject, {})).cells[target] = measured
        self.rows = sorted(rows.values(), key=_row_order)
        self.columns = [each for each in targets if any(each in row.cells for row in self.rows)]

    @property
    def summary(self) -> str:
        """It holds no text from a test, so every format can show it as it is."""
        measured = {row.subject.function for row in self.rows}
        beyond = {row.subject.function for row in self.rows if row.beyond}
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


def _row_order(row: Row) -> tuple[bool, bool, str, int, Subject]:
    function, kind, _ = row.subject
    return not row.red, not row.beyond, function, _TYPE_ORDER.get(kind, 3), row.subject
