"""The conformance table as the reports show it: a row for each feature."""

from collections import defaultdict
from dataclasses import dataclass
from typing import ClassVar

from kernelgate.config.features import GROUPS, TITLES
from kernelgate.report.text import is_web_address
from kernelgate.results.model import Defect, FeatureCell, FeatureState, Results, Verdict

_HEADINGS = {name: heading for heading, group in GROUPS.items() for name in group}
_OLDER = "an older Kernelgate, whose cases name no features"


@dataclass(frozen=True)
class Row:
    feature: str
    #: In the order of `Table.targets`.
    cells: tuple[FeatureCell, ...]

    @property
    def title(self) -> str:
        return TITLES.get(self.feature, self.feature)

    @property
    def heading(self) -> str:
        return _HEADINGS.get(self.feature, "Other gates")


@dataclass(frozen=True)
class Table:
    targets: tuple[str, ...] = ()
    rows: tuple[Row, ...] = ()
    #: Whether it comes before the table of suites, as it does for the bundled suites.
    leads: bool = False
    #: Sentences on what it leaves out. Older results have one, and no rows.
    notes: tuple[str, ...] = ()
    #: The targets that have no column, since older results are all that is known of them.
    older: tuple[str, ...] = ()
    #: The names of the targets' gates.
    gates: frozenset[str] = frozenset()

    meanings: ClassVar = {
        FeatureState.PASSES: "cases passed, and none failed",
        FeatureState.DEFECTS: "cases failed, known failures included",
        FeatureState.UNSUPPORTED: "its gate is closed",
        FeatureState.UNTESTED: "none passed, or some were lost",
    }

    def __bool__(self) -> bool:
        return bool(self.rows)

    @staticmethod
    def is_news(cell: FeatureCell) -> bool:
        """Whether some of its failures are not known ones."""
        return any(defect.verdict is not Verdict.KNOWN for defect in cell.defects)

    @staticmethod
    def counts_of(cell: FeatureCell) -> str:
        """`53 failed, 410 passed, 2 lost, 9 skipped or not launched`."""
        rest = cell.cases - cell.failed - cell.passed - cell.lost
        counts = (
            (cell.failed, "failed"),
            (cell.passed, "passed"),
            (cell.lost, "lost"),
            (rest, "skipped or not launched"),
        )
        return ", ".join(f"{count:,} {what}" for count, what in counts if count) or "no cases"

    @staticmethod
    def address_of(defect: Defect) -> str:
        """Its link, if that is safe to follow."""
        return defect.link if is_web_address(defect.link) else ""


def table_of(results: Results) -> Table:
    """False if it has no rows. A feature of which the run has no case is only named in a note."""
    if results.conformance is None:
        return Table(notes=(f"These results have no conformance table: they are from {_OLDER}.",))
    cells: dict[str, dict[str, FeatureCell]] = defaultdict(dict)
    for cell in results.conformance:
        cells[cell.feature][cell.target] = cell
    if not cells:
        return Table()
    targets = tuple(dict.fromkeys(cell.target for cell in results.conformance))
    gated = {feature for system in results.run.systems for feature in system.features}
    rows, absent = [], []
    for feature, own in cells.items():
        blanks = (FeatureCell(name, feature, FeatureState.UNTESTED) for name in targets)
        row = Row(feature, tuple(own.get(blank.target, blank) for blank in blanks))
        if feature in gated or any(cell.cases for cell in row.cells):
            rows.append(row)
        elif feature in TITLES:
            absent.append(feature)
    run, notes = results.run, []
    if run.selection.narrowed or (run.shard and run.shard.count > 1):
        notes.append("The table counts only the cases that this run selected.")
    if absent:
        notes.append(f"Untested, since the run has no case of them: {', '.join(absent)}.")
    if older := tuple(target.name for target in results.targets if target.name not in targets):
        notes.append(f"The table leaves out the targets that ran under {_OLDER}:")
    gates = frozenset(gate.name for target in results.targets for gate in target.gates)
    return Table(targets, tuple(rows), run.bundled, tuple(notes), older, gates)
