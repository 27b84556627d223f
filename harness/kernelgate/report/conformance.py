"""The conformance table as the reports show it: a row for each feature."""

from dataclasses import dataclass

from kernelgate.results.model import FeatureCell, Results


@dataclass(frozen=True)
class Row:
    feature: str
    title: str
    #: In the order of `Table.targets`.
    cells: tuple[FeatureCell, ...]


@dataclass(frozen=True)
class Table:
    targets: tuple[str, ...]
    rows: tuple[Row, ...]
    #: Whether it comes before the table of suites, as it does for the bundled suites.
    leads: bool = False

    def __bool__(self) -> bool:
        return bool(self.rows)


def table_of(results: Results) -> Table:
    """False if there is nothing to show."""
    rows: dict[str, list[FeatureCell]] = {}
    for cell in results.conformance or ():
        rows.setdefault(cell.feature, []).append(cell)
    targets = tuple(dict.fromkeys(cell.target for cell in results.conformance or ()))
    return Table(targets, tuple(Row(name, name, tuple(cells)) for name, cells in rows.items()))
