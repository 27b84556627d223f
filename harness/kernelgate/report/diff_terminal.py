"""A diff in the terminal. What matters most comes last, next to the prompt."""

from itertools import groupby
from pathlib import Path

from rich.console import Console

from kernelgate.report.accuracy import input_text
from kernelgate.report.console import Printer, Span
from kernelgate.report.diff_digest import (
    MEANINGS,
    DiffDigest,
    Group,
    direction_of,
    error_text,
    state_of,
)
from kernelgate.report.digest import target_name
from kernelgate.report.terminal import VERDICT_STYLES
from kernelgate.report.text import counted, excerpt, gist, shorten
from kernelgate.results.diff import Kind

MAX_CAUSES = 20
MAX_MOVES = 20
MAX_OTHER_CASES = 5
MAX_MESSAGE_LINES = 10


def print_diff(digest: DiffDigest, console: Console, page: Path | None = None) -> None:
    printer = Printer(console)
    with printer.writing():
        printer.line(("old: ", "dim"), digest.old_name)
        printer.line(("new: ", "dim"), digest.new_name)
        for section in (_setup, _accuracy, _cases, _remarks):
            section(printer, digest)
        if page:
            printer.line(("report: ", "dim"), str(page))
        _verdict(printer, digest)


def _setup(printer: Printer, digest: DiffDigest) -> None:
    for subject, rows in groupby(digest.diff.differences, lambda row: row.subject):
        printer.heading(f"Setup: {subject}")
        for row in rows:
            old, new = (shorten(value, 200) or "(none)" for value in (row.old, row.new))
            printer.line(f"  {row.name}: ", old, (" -> ", "dim"), new)


def _accuracy(printer: Printer, digest: DiffDigest) -> None:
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


def _cases(printer: Printer, digest: DiffDigest) -> None:
    for kind, groups in reversed(digest.groups.items()):
        printer.line()
        title = f"{kind.upper()}{' (regression)' if kind.regression else ''}"
        count = counted(digest.counts[kind], "case")
        printer.line((title, _style(kind)), f": {count} {MEANINGS[kind]}")
        for group in groups[:MAX_CAUSES]:
            _group(printer, digest, group)
        if rest := groups[MAX_CAUSES:]:
            cases = counted(sum(len(group.changes) for group in rest), "more case")
            causes = counted(len(rest), "other cause")
            printer.line((f"  ... {cases} from {causes}; --out lists them all", "dim"))


def _group(printer: Printer, digest: DiffDigest, group: Group) -> None:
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


def _remarks(printer: Printer, digest: DiffDigest) -> None:
    printer.line()
    for warning in digest.diff.warnings:
        printer.prose("warning: ", warning, "bold yellow")
    for problem in digest.diff.problems:
        printer.prose("problem: ", problem, "bold red")


def _verdict(printer: Printer, digest: DiffDigest) -> None:
    spans: list[Span] = [(digest.verdict, VERDICT_STYLES[digest.diff.exit_code]), ": "]
    for kind, count in digest.counts.items():
        spans += [(f"{count:,} {kind}", _style(kind)), ", "]
    printer.line(*spans, digest.unchanged)


def _style(kind: Kind) -> str:
    if kind.regression:
        return "bold red"
    return "green" if kind in (Kind.FIXED, Kind.GAINED) else "yellow"
