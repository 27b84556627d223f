"""Shows a diff in the terminal, and as one offline page."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any

from rich.console import Console

from kernelgate.device.accuracy import Accuracy
from kernelgate.device.output import shortened
from kernelgate.report.accuracy import bound_text, input_text, worst_figure
from kernelgate.report.cases import Mark, explanation_of, group_by_cause, mark_of
from kernelgate.report.console import Printer, Span
from kernelgate.report.digest import spread, target_name
from kernelgate.report.formats.html import fill_template, script_of
from kernelgate.report.rerun import rerun_command
from kernelgate.report.resources import growth_text, kernel_title
from kernelgate.report.terminal import VERDICT_STYLES
from kernelgate.report.text import counted, excerpt, gist, one_line, shorten
from kernelgate.results.accuracy import Move
from kernelgate.results.coverage import Coverage
from kernelgate.results.diff import Change, Diff, Kind
from kernelgate.results.lost_lines import LostLines
from kernelgate.results.model import Case, Status
from kernelgate.results.outcome import ExitCode

MAX_CAUSES = 20
MAX_MOVES = 20
MAX_OTHER_CASES = 5
MAX_LOST_LINES = 5
MAX_MESSAGE_LINES = 10

#: This tag tells a later diff that it may replace the file.
SIGNATURE = '<meta name="generator" content="kernelgate diff">'
#: Causes of one kind that are written out. The cases of the rest are only listed.
MAX_PAGE_CAUSES = 50
#: Characters of one message or log.
MAX_TEXT = 10_000
#: Cases in one fold, so that it opens at once.
FOLD_SIZE = 2_000

MEANINGS = {
    Kind.BROKE: "working before, failing now",
    Kind.WORSE: "failing in a worse or another way than before",
    Kind.NEW_RED: "red now, and not red before",
    Kind.LOST: "run before, not run now",
    Kind.IDLE: "launching kernels before, passing without one now",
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
        return spread(Counter(change.case.target for change in self.changes))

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
        if not old or not new:
            return ""
        if self.first.kind is Kind.NEW_RED and mark_of(old) is Mark.KNOWN:
            return "it fails no worse than before, but no known-failure entry covers it now"
        if None in (old.worst_error, new.worst_error) or old.worst_error == new.worst_error:
            return ""
        return f"worst error: {old.worst_error:g} before, {new.worst_error:g} now"


class DiffDigest:
    """What the terminal and the page both say about a diff, worked out once."""

    def __init__(self, diff: Diff, old_name: str, new_name: str) -> None:
        self.diff, self.old_name, self.new_name = diff, old_name, new_name
        counts = Counter(change.kind for change in diff.changes)
        self.counts = {kind: counts[kind] for kind in Kind if counts[kind]}
        self.groups = {
            kind: _grouped([change for change in diff.changes if change.kind is kind], diff)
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

    @property
    def uncovered(self) -> str:
        count = sum(len(each.lines) for each in self.diff.uncovered)
        return f"{counted(count, 'line')} no longer reached"

    @property
    def coverage(self) -> str:
        old, new = (side.coverage or Coverage() for side in (self.diff.old, self.diff.new))
        return f"{old.line_tally} of lines reached before, {new.line_tally} now"

    def rerun(self, change: Change, *, ascii_only: bool = False) -> str:
        if not (change.new and change.kind.regression):
            return ""
        return rerun_command(self.diff.new, change.new, ascii_only=ascii_only)


def direction_of(move: Move) -> str:
    return "grew" if move.grew else "shrank" if move.shrank else "changed bound"


def loss_text(lost: LostLines) -> str:
    return counted(len(lost.lines), "line") + ("; no case builds it now" if lost.gone else "")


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


def _grouped(changes: list[Change], diff: Diff) -> list[Group]:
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
        side = diff.old if _evidence(first) is first.old else diff.new
        for cause in group_by_cause(list(map(_evidence, members)), side.directory_of):
            groups.append(Group(tuple(by_case[id(case)] for case in cause.cases)))
    return sorted(groups, key=lambda group: -len(group.changes))


def print_diff(digest: DiffDigest, console: Console, page: Path | None = None) -> None:
    """What matters most comes last, next to the prompt."""
    printer = Printer(console)
    with printer.writing():
        printer.line(("old: ", "dim"), digest.old_name)
        printer.line(("new: ", "dim"), digest.new_name)
        for section in (
            _print_setup,
            _print_accuracy,
            _print_growth,
            _print_coverage,
            _print_cases,
        ):
            section(printer, digest)
        printer.line()
        printer.remarks("warning", digest.diff.warnings)
        printer.remarks("problem", digest.diff.problems)
        if page:
            printer.line(("report: ", "dim"), str(page))
        _print_verdict(printer, digest)


def _print_setup(printer: Printer, digest: DiffDigest) -> None:
    for subject, rows in groupby(digest.diff.differences, lambda row: row.subject):
        printer.heading(f"Setup: {subject}")
        for row in rows:
            old, new = (shorten(value, 200) or "(none)" for value in (row.old, row.new))
            printer.line(f"  {row.name}: ", old, (" -> ", "dim"), new)


def _print_accuracy(printer: Printer, digest: DiffDigest) -> None:
    if not (moves := digest.diff.moves):
        return
    printer.line()
    printer.line(("Accuracy that moved", "bold"), f": {digest.moved}")
    for move in moves[:MAX_MOVES]:
        printer.line(
            (f"  {direction_of(move):6}  ", "green" if move.shrank else "yellow"),
            (f"{move.new.function} {move.new.type}", "bold"),
            f" on {target_name(move.case.target)}: {error_text(move.old)}",
            (" -> ", "dim"),
            error_text(move.new),
            (f"  {input_text(move.new)}", "dim"),
        )
    if rest := moves[MAX_MOVES:]:
        printer.line((f"  ... {len(rest):,} more; --out lists them all", "dim"))


def _print_growth(printer: Printer, digest: DiffDigest) -> None:
    if not (grown := digest.diff.grown):
        return
    printer.line()
    printer.line(("Resources that grew", "bold"), f": {counted(len(grown), 'kernel')}")
    for each in grown[:MAX_MOVES]:
        title = shorten(kernel_title(each.new), 400)
        printer.line("  ", (title, "bold"), f" on {each.new.target}: {growth_text(each)}")
    if rest := grown[MAX_MOVES:]:
        printer.line((f"  ... {len(rest):,} more; --out lists them all", "dim"))


def _print_coverage(printer: Printer, digest: DiffDigest) -> None:
    if not (files := digest.diff.uncovered):
        return
    printer.line()
    printer.line(("Lines that lost their coverage", "bold"), f": {digest.coverage}")
    for each in files[:MAX_MOVES]:
        printer.line("  ", (each.file.path, "bold"), f": {loss_text(each)}")
        texts, lines = each.file.source_lines, () if each.gone else each.lines
        for number in lines[:MAX_LOST_LINES]:
            printer.line((f"  {number:6}  ", "dim"), shorten(texts[number - 1].strip(), 200))
        if more := lines[MAX_LOST_LINES:]:
            printer.line((f"    ... {len(more):,} more; --out lists them all", "dim"))
    if rest := files[MAX_MOVES:]:
        printer.line((f"  ... {counted(len(rest), 'more file')}; --out lists them all", "dim"))


def _print_cases(printer: Printer, digest: DiffDigest) -> None:
    for kind, groups in reversed(digest.groups.items()):
        printer.line()
        title = f"{kind.upper()}{' (regression)' if kind.regression else ''}"
        count = counted(digest.counts[kind], "case")
        printer.line((title, _style(kind)), f": {count} {MEANINGS[kind]}")
        for group in groups[:MAX_CAUSES]:
            _print_group(printer, digest, group)
        if rest := groups[MAX_CAUSES:]:
            cases = counted(sum(len(group.changes) for group in rest), "more case")
            causes = counted(len(rest), "other cause")
            printer.line((f"  ... {cases} from {causes}; --out lists them all", "dim"))


def _print_group(printer: Printer, digest: DiffDigest, group: Group) -> None:
    change, others = group.first, group.changes[1:]
    printer.line(
        f"  {state_of(change.old)} -> {state_of(change.new)}  ",
        (change.case.id, "bold"),
        f"  on {target_name(change.case.target)}",
    )
    lines, cut = excerpt(group.explanation, MAX_MESSAGE_LINES if change.kind.regression else 1)
    for line in lines:
        printer.verbatim("    ", line)
    if cut and change.kind.regression:
        printer.line(("    ... the message is cut short", "dim"))
    if group.earlier:
        printer.line(("    was: ", "dim"), shorten(gist(group.earlier), 400))
    if group.drift:
        printer.line(f"    {group.drift}")
    if command := digest.rerun(change, ascii_only=printer.ascii_only):
        printer.line(("    rerun: ", "dim"), command)
    if others:
        printer.line(f"    {counted(len(others), 'more case')} like it:")
    for other in others[:MAX_OTHER_CASES]:
        printer.line(f"      {other.case.id}  on {target_name(other.case.target)}")
    if len(others) > MAX_OTHER_CASES:
        printer.line((f"      ... in all {group.spread}", "dim"))


def _print_verdict(printer: Printer, digest: DiffDigest) -> None:
    spans: list[Span] = [(digest.verdict, VERDICT_STYLES[digest.diff.exit_code]), ": "]
    for kind, count in digest.counts.items():
        spans += [(f"{count:,} {kind}", _style(kind)), ", "]
    if digest.diff.uncovered:
        spans += [(digest.uncovered, "yellow"), ", "]
    printer.line(*spans, digest.unchanged)


def _style(kind: Kind) -> str:
    if kind.regression:
        return "bold red"
    return "green" if kind in (Kind.FIXED, Kind.GAINED) else "yellow"


def render_diff(digest: DiffDigest) -> str:
    filters: dict[str, Callable[..., Any]] = {
        "state": state_of,
        "direction": direction_of,
        "error": error_text,
        "input": input_text,
        "kernel": kernel_title,
        "growth": growth_text,
        "loss": loss_text,
        "folds": _folds,
        "cut": lambda text: shortened(text, MAX_TEXT),
    }
    return fill_template(
        "diff.html.j2",
        filters,
        digest=digest,
        diff=digest.diff,
        meanings=MEANINGS,
        max_causes=MAX_PAGE_CAUSES,
        signature=SIGNATURE,
        script=script_of("elements", "copy"),
    )


def _folds(groups: Sequence[Group]) -> Iterator[tuple[str, str]]:
    """The title and text of each fold of cases. A browser does not lay out a closed fold."""
    lines = [
        one_line(f"{change.case.id}  on {target_name(change.case.target)}")
        for group in groups
        for change in group.changes
    ]
    for start in range(0, len(lines), FOLD_SIZE):
        part = lines[start : start + FOLD_SIZE]
        span = f"Cases {start + 1:,} to {start + len(part):,} of {len(lines):,}"
        yield f"List {counted(len(part), 'case')}" if part == lines else span, "\n".join(part)
