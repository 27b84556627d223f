"""The summary that ends a run. What matters most comes last, next to the prompt."""

import sys
from itertools import zip_longest
from pathlib import Path

from rich.console import Console

from kernelgate.report.cases import (
    Cause,
    Tally,
    cause_in_log,
    explanation_of,
    history_of,
    label_of,
    mark_of,
)
from kernelgate.report.console import MARK_STYLES, Draft, Printer, Span, tally_spans
from kernelgate.report.digest import (
    IDLE_TITLE,
    NO_TARGET,
    UNLAUNCHED_TITLE,
    Digest,
    need_of,
    spread,
    target_name,
)
from kernelgate.report.folded import print_folded
from kernelgate.report.rerun import rerun_command
from kernelgate.report.text import counted, elapsed, excerpt, gist, shorten
from kernelgate.results.model import Case, Results, Status
from kernelgate.results.outcome import ExitCode

#: The rows that a summary may take, apart from its red cases and its problems.
SCREEN_ROWS = 30
MAX_CAUSES = 20
MAX_FAILED_TARGETS = 12
MAX_OTHER_CASES = 3
MAX_MESSAGE_LINES = 20
MAX_LOG_LINES = 12
MAX_IDLE_CASES = 5

VERDICT_STYLES = {
    ExitCode.GREEN: "bold green",
    ExitCode.RED: "bold red",
    ExitCode.ENVIRONMENT: "bold yellow",
}
_GAP = "  "

#: The lines of one table cell, each with its style.
_Cell = list[tuple[str, str]]


def print_summary(
    results: Results,
    console: Console,
    out: Path | None = None,
    *,
    verbose: bool = False,
    rows_taken: int = 0,
) -> None:
    """`out` is the folder that holds the written reports, if there is one.

    A summary that does not fit on a screen beside `rows_taken` is folded, unless it is `verbose`.
    """
    digest, printer = Digest(results), Printer(console)
    body, end = Draft(console), Draft(console)
    _Summary(digest, body, out).body()
    _Summary(digest, end, out).verdict()
    room = SCREEN_ROWS - rows_taken - end.rows
    summary = _Summary(digest, printer, out)
    with printer.writing():
        summary.red_cases(sys.maxsize if verbose else MAX_CAUSES)
        if verbose or body.rows <= room:
            body.copy_to(printer)
        else:
            if not all(target.optional for target in digest.unavailable):
                summary.unavailable_targets()  # The run cannot be green without their remedies.
            print_folded(digest, printer, room - 1)
            printer.line(("This summary is folded; -v prints all of it.", "dim"))
        printer.remarks("problem", (each.message for each in digest.outcome.problems))
        end.copy_to(printer)


def case_spans(case: Case, where: str) -> list[Span]:
    """The line that heads a case: `FAIL id  on target`."""
    place = where if case.target is None else f"on {where}"
    label = (label_of(case).upper(), MARK_STYLES[mark_of(case)])
    return [label, " ", (case.id, "bold"), f"  {place}"]


class _Summary:
    def __init__(self, digest: Digest, printer: Printer, out: Path | None) -> None:
        self.digest = digest
        self.printer = printer
        self.page = out / "index.html" if out else None

    def _left_out(self, what: str, indent: str = "  ") -> None:
        pointer = f"; see {self.page}" if self.page else ""
        self.printer.line((f"{indent}... {what}{pointer}", "dim"))

    def body(self) -> None:
        self.tolerated_cases()
        self.table()
        self.coverage()
        self.launches()
        self.skips()
        self.unchecked()
        self.unavailable_targets()
        self.remarks()

    def red_cases(self, most: int) -> None:
        for cause in self.digest.causes[:most]:
            self._cause(cause)
        if rest := self.digest.causes[most:]:
            cases = counted(sum(len(cause.cases) for cause in rest), "more red case")
            self.printer.line()
            self._left_out(f"{cases} from {counted(len(rest), 'other cause')}", indent="")

    def _cause(self, cause: Cause) -> None:
        case, printer = cause.first, self.printer
        printer.line()
        printer.line(*case_spans(case, self.digest.where(case.target)))
        self._excerpt("  ", explanation_of(case), MAX_MESSAGE_LINES, "message")
        self._history("  ", case)
        # A wrong value or a compiler's log explains itself; other failures need their output.
        if logged := cause_in_log(case):
            self._excerpt("  | ", logged, MAX_MESSAGE_LINES, "log")
        elif case.status not in (Status.FAIL, Status.BUILD_ERROR):
            self._excerpt("  | ", case.log, MAX_LOG_LINES, "log")
        command = rerun_command(self.digest.results, case, ascii_only=printer.ascii_only)
        printer.line(("  rerun: ", "dim"), command)
        if cause.others:
            printer.line(f"  {counted(len(cause.others), 'more case')} like it:")
            for other in cause.others[:MAX_OTHER_CASES]:
                printer.line(f"    {other.id}  on {target_name(other.target)}")
        if len(cause.others) > MAX_OTHER_CASES:
            self._left_out(f"in all {spread(cause.targets)}", indent="    ")

    def _history(self, margin: str, case: Case) -> None:
        self._excerpt(margin, "\n".join(history_of(case)), MAX_MESSAGE_LINES, "list of attempts")

    def _excerpt(self, margin: str, text: str, max_lines: int, noun: str) -> None:
        lines, cut = excerpt(text, max_lines)
        for line in lines:
            self.printer.verbatim(margin, line, "dim")
        if cut:
            self._left_out(f"the {noun} is cut short")

    def tolerated_cases(self) -> None:
        causes = self.digest.tolerated
        if causes:
            self.printer.heading("Failures that do not make the run red")
        for cause in causes:
            case = cause.first
            more = f" (and {len(cause.others):,} more)" if cause.others else ""
            self.printer.line("  ", *case_spans(case, target_name(case.target)), more)
            self.printer.prose("    ", shorten(gist(explanation_of(case)), 400))
            self._history("    ", case)

    def table(self) -> None:
        digest = self.digest
        if not digest.suites:
            return
        with_total = len(digest.suites) > 1
        names = ["suite", *digest.suites] + ["total"] * with_total
        first: list[_Cell] = [[(name, "bold")] for name in names]
        # Targets that do not fit beside each other go into a further table below.
        block = [first]
        for target in digest.columns:
            tallies = [digest.cell(suite, target) for suite in digest.suites]
            tallies += [digest.by_target[target]] * with_total
            mode = [(digest.mode(target), "cyan")] if digest.mode(target) else []
            column = [[(target_name(target), "bold"), *mode], *_cells(tallies)]
            width = sum(self._width(each) + len(_GAP) for each in [*block, column]) - len(_GAP)
            if len(block) > 1 and width > self.printer.console.width:
                self._block(block, with_total)
                block = [first]
            block.append(column)
        self._block(block, with_total)

    def _width(self, column: list[_Cell]) -> int:
        return max(self.printer.width_of(text) for cell in column for text, _ in cell)

    def _block(self, columns: list[list[_Cell]], with_total: bool) -> None:
        widths = [self._width(column) for column in columns]
        rule = _GAP.join(("-" if self.printer.ascii_only else "─") * width for width in widths)
        rows = list(zip(*columns, strict=True))
        self.printer.line()
        for number, row in enumerate(rows):
            if number == 1 or (with_total and number == len(rows) - 1):
                self.printer.line((rule, "dim"))
            for line in zip_longest(*row, fillvalue=("", "")):
                self.printer.line(
                    *(
                        (self.printer.padded(text, width) + _GAP, style)
                        for (text, style), width in zip(line, widths, strict=True)
                    )
                )

    def coverage(self) -> None:
        report, printer = self.digest.coverage, self.printer
        if not report:
            return
        printer.line()
        printer.line(("Kernel coverage", "bold"), f": {report.summary}")
        rows = report.table() if report.files else []
        widths = [max(map(printer.width_of, column)) for column in zip(*rows, strict=True)]
        for number, (name, *figures, unreached) in enumerate(rows):
            cells = [printer.padded(name, widths[0]), *map(str.rjust, figures, widths[1:])]
            printer.line((_GAP.join(["", *cells, unreached]), "" if number else "dim"))
        if report.left_out:
            self._left_out(report.left_out)

    def launches(self) -> None:
        digest, printer = self.digest, self.printer
        if digest.idle:
            printer.heading(IDLE_TITLE)
        for group in digest.idle:
            printer.line("  ", (group.system, "yellow"), f": {group.share} on {group.target}")
            for case in group.cases[:MAX_IDLE_CASES]:
                printer.line(f"    {case.id}")
            if len(group.cases) > MAX_IDLE_CASES:
                self._left_out(f"{len(group.cases) - MAX_IDLE_CASES:,} more", indent="    ")
        if digest.unlaunched:
            printer.heading(UNLAUNCHED_TITLE)
        for each in digest.unlaunched:
            count = counted(len(each.kernels), "kernel")
            printer.line("  ", (each.system, "yellow"), f": {count} on {each.target}")
            printer.prose("    ", shorten(", ".join(each.kernels), 400))

    def skips(self) -> None:
        if self.digest.skips:
            self.printer.heading("Skipped")
        for skips in self.digest.skips:
            self.printer.line("  ", (skips.title, "yellow"), f": {spread(skips.targets)}")
            self.printer.prose("    ", shorten(skips.why, 400))

    def unchecked(self) -> None:
        groups = self.digest.unchecked
        if groups:
            self.printer.heading(f"Checks turned off {self.digest.unchecked_summary}")
        for group in groups:
            self.printer.line("  ", (group.checks, "yellow"), f": {spread(group.targets)}")
            self.printer.prose("    ", shorten(group.reason, 400))

    def unavailable_targets(self) -> None:
        if self.digest.unavailable:
            self.printer.heading("Unavailable")
        for target in self.digest.unavailable:
            self.printer.line("  ", (target.name, "bold"), f" did not run ({need_of(target)})")
            self.printer.prose("    why:    ", target.reason, "dim")
            if target.remedy:
                self.printer.verbatim("    remedy: ", target.remedy, "dim")

    def remarks(self) -> None:
        digest, printer = self.digest, self.printer
        printer.line()
        printer.remarks("note", digest.notes + digest.unshown)
        printer.remarks("warning", digest.warning_lines)
        for line in digest.uncounted:
            printer.prose("launches not counted: ", line, "yellow")
        if digest.accuracy.rows:
            printer.line(("accuracy: ", "dim"), digest.accuracy.summary)
        for line in digest.resources:
            printer.line(("resources: ", "dim"), line)
        for record in digest.results.targets:
            if record.device:
                printer.line(("device: ", "dim"), digest.where(record.name))

    def verdict(self) -> None:
        digest = self.digest
        problems = digest.outcome.problems
        if self.page:
            self.printer.line(("report: ", "dim"), str(self.page))
        failed = digest.failed_targets if digest.failed_targets != [NO_TARGET] else []
        if rest := failed[MAX_FAILED_TARGETS:]:
            failed = [*failed[:MAX_FAILED_TARGETS], f"and {len(rest):,} more"]
        self.printer.line(
            (digest.verdict, VERDICT_STYLES[digest.outcome.exit_code]),
            ": ",
            f"{counted(len(problems), 'problem')}; " if problems else "",
            *tally_spans(digest.total),
            f" ({digest.idle_summary})" if digest.idle else "",
            f" in {elapsed(digest.results.run.duration)}",
            f" ({digest.shard_label})" if digest.shard_label else "",
            (f"; failed on {', '.join(failed)}" if failed else "", "bold red"),
        )


def _cells(tallies: list[Tally]) -> list[_Cell]:
    digits = max((len(f"{n:,}") for tally in tallies for n in tally.values()), default=0)
    return [
        [(f"{count:>{digits},} {mark}", MARK_STYLES[mark]) for mark, count in tally.parts()]
        or [("no cases", "dim")]
        for tally in tallies
    ]
