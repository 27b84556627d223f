"""What the terminal and the page both say about a diff, worked out once."""

from collections import Counter, defaultdict
from dataclasses import dataclass

from kernelgate.device.accuracy import Accuracy
from kernelgate.report.accuracy import bound_text, worst_figure
from kernelgate.report.causes import group_by_cause
from kernelgate.report.digest import target_name
from kernelgate.report.rerun import rerun_command
from kernelgate.report.tally import Mark, explanation_of, mark_of
from kernelgate.report.text import counted
from kernelgate.results.accuracy import Move
from kernelgate.results.diff import Change, Diff, Kind
from kernelgate.results.model import Case, Status
from kernelgate.results.outcome import ExitCode

MEANINGS = {
    Kind.BROKE: "working before, failing now",
    Kind.WORSE: "failing in a worse or another way than before",
    Kind.NEW_RED: "red now, and not failing before",
    Kind.LOST: "run before, not run now",
    Kind.FIXED: "failing before, working now",
    Kind.GAINED: "not run before, run now",
    Kind.CHANGED: "with another result, which is no worse",
    Kind.NEW: "only in the new run, and not red",
    Kind.VANISHED: "only in the old run",
}


@dataclass(frozen=True)
class Group:
    """Changes of one kind with one cause."""

    changes: tuple[Change, ...]

    @property
    def first(self) -> Change:
        return self.changes[0]

    @property
    def spread(self) -> str:
        targets = Counter(change.case.target for change in self.changes)
        return ", ".join(f"{n:,} on {target_name(target)}" for target, n in targets.items())

    @property
    def explanation(self) -> str:
        change = self.first
        if change.why or not change.new:
            return change.why
        if change.kind is Kind.FIXED:
            return f"was: {explanation_of(_evidence(change))}"
        return explanation_of(change.new)

    @property
    def earlier(self) -> str:
        """The old message, where there is a new one to hold it against."""
        old = self.first.old
        comparable = self.first.kind in (Kind.WORSE, Kind.CHANGED)
        return old.message if old and comparable and old.message != self.explanation else ""

    @property
    def drift(self) -> str:
        old, new = self.first.old, self.first.new
        if not old or not new or None in (old.worst_error, new.worst_error):
            return ""
        return f"worst error: {old.worst_error:g} before, {new.worst_error:g} now"


class DiffDigest:
    def __init__(self, diff: Diff, old_name: str, new_name: str) -> None:
        self.diff, self.old_name, self.new_name = diff, old_name, new_name
        counts = Counter(change.kind for change in diff.changes)
        self.counts = {kind: counts[kind] for kind in Kind if counts[kind]}
        self.groups = {
            kind: _group([change for change in diff.changes if change.kind is kind])
            for kind in self.counts
        }

    @property
    def verdict(self) -> str:
        words = {ExitCode.RED: "REGRESSED", ExitCode.ENVIRONMENT: "INCOMPLETE"}
        return words.get(self.diff.exit_code, "NO REGRESSION")

    @property
    def unchanged(self) -> str:
        red = f" ({self.diff.still_red:,} still red)" if self.diff.still_red else ""
        return f"{counted(self.diff.unchanged, 'case')} unchanged{red}"

    @property
    def moved(self) -> str:
        counts = Counter(map(direction_of, self.diff.moves))
        caveat = "" if self.diff.same_inputs else "; another seed or level tried other inputs"
        return ", ".join(f"{count:,} {word}" for word, count in counts.items()) + caveat

    def rerun(self, change: Change, *, ascii_only: bool = False) -> str:
        if not (change.new and change.kind.regression):
            return ""
        return rerun_command(self.diff.new, change.new, ascii_only=ascii_only)


def direction_of(move: Move) -> str:
    return "grew" if move.grew else "shrank" if move.shrank else "changed bound"


def error_text(record: Accuracy) -> str:
    """`1.499 ULP, within 4`."""
    return f"{worst_figure(record)} {record.unit}, {bound_text(record)}"


def state_of(case: Case | None) -> str:
    """A case's status, with its verdict where that says more: `known fail`."""
    if case is None:
        return "absent"
    mark = mark_of(case)
    if mark is Mark.KNOWN:
        return f"known {case.status}"
    if mark is Mark.FIXED:
        return f"{case.status}, listed as known"
    return mark.value if mark in (Mark.FLAKY, Mark.MISSING, Mark.UNAVAILABLE) else case.status.value


def _evidence(change: Change) -> Case:
    """The side whose message tells the cause."""
    return change.old if change.old and change.kind is Kind.FIXED else change.case


def _group(changes: list[Change]) -> list[Group]:
    alike = defaultdict(list)
    for change in changes:
        alike[state_of(change.old), state_of(change.new), change.why].append(change)
    groups = []
    for members in alike.values():
        first = members[0]
        if first.why or not first.new or _evidence(first).status is Status.PASS:
            groups.append(Group(tuple(members)))
            continue
        by_case = {id(_evidence(change)): change for change in members}
        for cause in group_by_cause([_evidence(change) for change in members]):
            groups.append(Group(tuple(by_case[id(case)] for case in cause.cases)))
    return sorted(groups, key=lambda group: -len(group.changes))
