"""The summary of a run whose whole summary would not fit on a screen.

Every topic keeps a line with its count. The rows that are left go to the table, then to details.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from kernelgate.report.cases import Mark, Tally, explanation_of
from kernelgate.report.console import MARK_STYLES, REMARK_STYLES, Draft, Printer, Span
from kernelgate.report.digest import UNLAUNCHED_TITLE, Digest, need_of, target_name
from kernelgate.report.text import counted, gist, shorten

#: The rows of the smallest table, whose last one adds up the other targets.
_FEWEST_TARGETS = 3
_MAX_LINES = 6
_MAX_CHARACTERS = 300
_GAP = "  "

#: A table's row: its name, and a tally for each group of columns.
_Row = tuple[str, list[Tally]]


@dataclass(frozen=True)
class _Topic:
    label: str
    #: With no headline, each of the lines stands after the label, and the first always shows.
    headline: str
    lines: Sequence[str] = ()
    style: str = "yellow"

    @property
    def levels(self) -> int:
        return min(len(self.lines) + bool(self.headline), _MAX_LINES)

    def write(self, printer: Printer, level: int) -> None:
        """At level 0 it takes one row. Each further level adds a whole line."""
        lines = [self.headline, *self.lines] if self.headline else self.lines
        shown, label = lines[: max(level, 1)], f"{self.label}: "
        for number, text in enumerate(shown, start=1):
            # A headline has its own count.
            rest = 0 if number < len(shown) or text == self.headline else len(lines) - number
            more = f" (and {rest:,} more)" if rest else ""
            margin = "  " if self.headline and number > 1 else label
            if level:
                printer.prose(margin, shorten(gist(text), _MAX_CHARACTERS) + more, self.style)
            else:
                printer.line((label, self.style), printer.clipped(gist(text), label + more), more)


def print_folded(digest: Digest, printer: Printer, room: int) -> None:
    """In at most `room` rows, unless a row for each topic already takes more."""

    def draft(write: Callable[..., None], *arguments: object) -> Draft:
        write(result := Draft(printer.console), *arguments)
        return result

    topics = [topic for topic in _topics(digest) if topic.levels]
    drafts = [draft(topic.write, 0) for topic in topics]
    room -= sum(each.rows for each in drafts) + 1
    tables = [draft(_by_suite, digest)] if len(digest.suites) < room else []
    tables = [table for table in tables if table.rows == len(table.lines)]
    tables += [
        draft(_by_target, digest, count)
        for count in range(max(room, _FEWEST_TARGETS), _FEWEST_TARGETS - 1, -1)
    ]
    table = next((each for each in tables if each.rows <= room), tables[-1])
    room -= table.rows
    for level in range(1, _MAX_LINES + 1):
        for number, topic in enumerate(topics):
            longer = draft(topic.write, min(level, topic.levels))
            if (growth := longer.rows - drafts[number].rows) <= room:
                drafts[number], room = longer, room - growth
    table.line()
    for each in (table, *drafts):
        each.copy_to(printer)


def _by_suite(printer: Printer, digest: Digest) -> None:
    """A line names the unavailable targets, so their columns would say nothing more."""
    absent = {target.name for target in digest.unavailable}
    targets = [t for t in digest.columns if t not in absent] or digest.columns
    rows = [(suite, [digest.cell(suite, t) for t in targets]) for suite in digest.suites]
    rows += [("total", [digest.by_target[t] for t in targets])] * (len(rows) > 1)
    _table(printer, "suite", [_title(digest, target) for target in targets], rows)


def _by_target(printer: Printer, digest: Digest, most: int) -> None:
    rows = [(_title(digest, target), [digest.by_target[target]]) for target in digest.columns]
    if len(rows) > most:
        rest = Tally(sum((tallies[0] for _, tallies in rows[most - 1 :]), Counter[Mark]()))
        rows[most - 1 :] = [(f"{len(rows) - most + 1:,} more", [rest])]
    short = [(shorten(name, 30), tallies) for name, tallies in rows]
    _table(printer, counted(len(digest.suites), "suite"), [""], short)


def _title(digest: Digest, target: str | None) -> str:
    return ", ".join(filter(None, (target_name(target), digest.mode(target))))


def _table(printer: Printer, corner: str, titles: list[str], rows: list[_Row]) -> None:
    """Under each title, a column for each mark that occurs there."""
    first = max(map(printer.width_of, [corner, *(name for name, _ in rows)]))
    above: list[Span] = [" " * first]
    lines: list[list[Span]] = [
        [(printer.padded(name, first), "bold")] for name in (corner, *(name for name, _ in rows))
    ]
    for number, title in enumerate(titles):
        tallies, used = [row[number] for _, row in rows], 0
        marks = [mark for mark in Mark if any(tally[mark] for tally in tallies)]
        for mark in marks or [Mark.PASSED]:
            cells = [mark.value, *(f"{tally[mark]:,}" if tally[mark] else "-" for tally in tallies)]
            width = max(map(len, cells))
            used += len(_GAP) + width
            for line, cell in zip(lines, cells, strict=True):
                line.append((_GAP + cell.rjust(width), "dim" if cell == "-" else MARK_STYLES[mark]))
        width = max(used, printer.width_of(_GAP + title)) + 1
        above.append((printer.padded(_GAP + title, width), "bold"))
        for line in lines:
            line.append(" " * (width - used))
    printer.line()
    for line in [above] * any(titles) + lines:
        printer.line(*line)


def _topics(digest: Digest) -> Iterator[_Topic]:
    """Those that come first are the first to get more room."""
    yield _Topic("warning", "", digest.warning_lines, REMARK_STYLES["warning"])
    yield from _not_run(digest)
    yield from _tolerated(digest)
    if groups := digest.unchecked:
        checks = ", ".join(dict.fromkeys(c for each in groups for c in each.checks.split(", ")))
        lines = [f"{each.checks}, {_spread(each.targets)}: {each.reason}" for each in groups]
        yield _Topic("Checks turned off", f"{digest.unchecked_summary}: {checks}", lines)
    yield from _launches(digest)
    yield _Topic("note", "", digest.notes, REMARK_STYLES["note"])
    if report := digest.coverage:
        gaps = [f"{it.title}: not reached: {it.unreached}" for it in report.files if it.unreached]
        yield _Topic("Kernel coverage", report.summary, gaps, "bold")
    yield _Topic("accuracy", digest.accuracy.summary if digest.accuracy.rows else "", style="dim")
    yield _Topic("resources", "", digest.resources, "dim")
    devices = [digest.where(target.name) for target in digest.results.targets if target.device]
    yield _Topic("device", "", devices, "dim")


def _not_run(digest: Digest) -> Iterator[_Topic]:
    if targets := digest.unavailable:
        names = ", ".join(target.name for target in targets)
        lines = [f"{target.name} ({need_of(target)}): {target.reason}" for target in targets]
        yield _Topic(
            "unavailable", f"{counted(len(targets), 'target')} did not run: {names}", lines
        )
    if skips := sorted(digest.skips, key=lambda each: -each.targets.total()):
        gates, others = Counter[str](), Counter[str]()
        for each in skips:
            (gates if each.gate else others)[each.gate or each.title] += each.targets.total()
        parts = [f"{count:,} {title}" for title, count in others.most_common()]
        if gates:
            names = ", ".join(gate for gate, _ in gates.most_common())
            parts.append(f"{gates.total():,} by {counted(len(gates), 'gate')}: {names}")
        lines = [f"{each.title}, {_spread(each.targets)}: {each.why}" for each in skips]
        yield _Topic("skipped", ", ".join(parts), lines)
    idle = Mark.SKIPPED, Mark.UNAVAILABLE
    if suites := [
        suite
        for suite in digest.suites
        if all(mark in idle for t in digest.columns for mark in digest.cell(suite, t))
    ]:
        yield _Topic("nothing ran", f"in {counted(len(suites), 'suite')}: {', '.join(suites)}")


def _tolerated(digest: Digest) -> Iterator[_Topic]:
    if flaky := digest.cases_marked(Mark.FLAKY):
        lines = [f"{case.id} on {target_name(case.target)}" for case in flaky]
        yield _Topic("flaky", f"{counted(len(flaky), 'case')} passed only on a retry", lines)
    known = [cause for cause in digest.tolerated if cause.first.verdict == Mark.KNOWN.value]
    parts = [f"{counted(digest.total[Mark.KNOWN], 'case')} from {counted(len(known), 'cause')}"]
    parts = parts * bool(known) + [f"{len(digest.unshown):,} did not show"] * bool(digest.unshown)
    lines = [
        f"{_spread(cause.targets)}: {cause.first.known or explanation_of(cause.first)}"
        for cause in sorted(known, key=lambda cause: -len(cause.cases))
    ]
    yield _Topic("known failures", "; ".join(parts), lines, MARK_STYLES[Mark.KNOWN])


def _launches(digest: Digest) -> Iterator[_Topic]:
    lacking = Counter[str]()
    for each in digest.skips:
        lacking[each.title] += each.most_launches
    parts = ", ".join(f"{count:,} {title}" for title, count in (+lacking).items())
    yield _Topic("launches left out", parts)
    yield _Topic("launches not counted", "", digest.uncounted)
    if digest.idle:
        lines = [f"{each.system}: {each.share} on {each.target}" for each in digest.idle]
        yield _Topic("no kernel", digest.idle_summary, lines)
    if groups := digest.unlaunched:
        kernels = {(each.system, name) for each in groups for name in each.kernels}
        lines = [f"{each.system} on {each.target}: {', '.join(each.kernels)}" for each in groups]
        yield _Topic(UNLAUNCHED_TITLE, counted(len(kernels), "kernel"), lines)


def _spread(targets: Counter[str | None]) -> str:
    where = target_name(*targets) if len(targets) == 1 else counted(len(targets), "target")
    return f"{targets.total():,} on {where}"
