"""A diff in the terminal. What matters most comes last, next to the prompt."""

from itertools import groupby
from pathlib import Path

from rich.console import Console

from kernelgate.report.accuracy import input_text
from kernelgate.report.diff_digest import (
    MEANINGS,
    DiffDigest,
    Group,
    direction_of,
    error_text,
    state_of,
)
from kernelgate.report.digest import target_name
from kernelgate.report.screen import Screen, Span
from kernelgate.report.terminal import VERDICT_STYLES
from kernelgate.report.text import counted, excerpt, gist, shorten
from kernelgate.results.diff import Kind

MAX_CAUSES = 20
MAX_MOVES = 20
MAX_OTHER_CASES = 5
MAX_MESSAGE_LINES = 10


def print_diff(digest: DiffDigest, console: Console, page: Path | None = None) -> None:
    screen = Screen(console)
    with screen.writing():
        screen.line(("old: ", "dim"), digest.old_name)
        screen.line(("new: ", "dim"), digest.new_name)
        for section in (_setup, _accuracy, _cases, _remarks):
            section(screen, digest)
        if page:
            screen.line(("report: ", "dim"), str(page))
        _verdict(screen, digest)


def _setup(screen: Screen, digest: DiffDigest) -> None:
    for subject, rows in groupby(digest.diff.differences, lambda row: row.subject):
        screen.heading(f"Setup: {subject}")
        for row in rows:
            old, new = (shorten(value, 200) or "(none)" for value in (row.old, row.new))
            screen.line(f"  {row.name}: ", old, (" -> ", "dim"), new)


def _accuracy(screen: Screen, digest: DiffDigest) -> None:
    if not (moves := digest.diff.moves):
        return
    screen.line()
    screen.line(("Accuracy that moved", "bold"), f": {digest.moved}")
    for move in moves[:MAX_MOVES]:
        screen.line(
            (f"  {direction_of(move):6}  ", "green" if move.shrank else "yellow"),
            (f"{move.new.function} {move.new.type}", "bold"),
            f" on {target_name(move.case.target)}: {error_text(move.old)}",
            (" -> ", "dim"),
            error_text(move.new),
            (f"  {input_text(move.new)}", "dim"),
        )
    if rest := moves[MAX_MOVES:]:
        screen.line((f"  ... {len(rest):,} more; --out lists them all", "dim"))


def _cases(screen: Screen, digest: DiffDigest) -> None:
    for kind, groups in reversed(digest.groups.items()):
        screen.line()
        title = f"{kind.upper()}{' (regression)' if kind.regression else ''}"
        count = counted(digest.counts[kind], "case")
        screen.line((title, _style(kind)), f": {count} {MEANINGS[kind]}")
        for group in groups[:MAX_CAUSES]:
            _group(screen, digest, group)
        if rest := groups[MAX_CAUSES:]:
            cases = counted(sum(len(group.changes) for group in rest), "more case")
            causes = counted(len(rest), "other cause")
            screen.line((f"  ... {cases} from {causes}; --out lists them all", "dim"))


def _group(screen: Screen, digest: DiffDigest, group: Group) -> None:
    change, others = group.first, group.changes[1:]
    screen.line(
        f"  {state_of(change.old)} -> {state_of(change.new)}  ",
        (change.case.id, "bold"),
        f"  on {target_name(change.case.target)}",
    )
    lines, cut = excerpt(group.explanation, MAX_MESSAGE_LINES if change.kind.regression else 1)
    for line in lines:
        screen.verbatim("    ", line)
    if cut and change.kind.regression:
        screen.line(("    ... the message is cut short", "dim"))
    if group.earlier:
        screen.line(("    was: ", "dim"), shorten(gist(group.earlier), 400))
    if group.drift:
        screen.line(f"    {group.drift}")
    if command := digest.rerun(change, ascii_only=screen.ascii_only):
        screen.line(("    rerun: ", "dim"), command)
    if others:
        screen.line(f"    {counted(len(others), 'more case')} like it:")
    for other in others[:MAX_OTHER_CASES]:
        screen.line(f"      {other.case.id}  on {target_name(other.case.target)}")
    if len(others) > MAX_OTHER_CASES:
        screen.line((f"      ... in all {group.spread}", "dim"))


def _remarks(screen: Screen, digest: DiffDigest) -> None:
    screen.line()
    for warning in digest.diff.warnings:
        screen.prose("warning: ", warning, "bold yellow")
    for problem in digest.diff.problems:
        screen.prose("problem: ", problem, "bold red")


def _verdict(screen: Screen, digest: DiffDigest) -> None:
    spans: list[Span] = [(digest.verdict, VERDICT_STYLES[digest.diff.exit_code]), ": "]
    for kind, count in digest.counts.items():
        spans += [(f"{count:,} {kind}", _style(kind)), ", "]
    screen.line(*spans, digest.unchanged)


def _style(kind: Kind) -> str:
    if kind.regression:
        return "bold red"
    return "green" if kind in (Kind.FIXED, Kind.GAINED) else "yellow"
