"""Progress while cases run: a live bar on a terminal, a few plain lines anywhere else."""

import threading
import time
from collections import deque
from typing import Self

from rich.console import Console
from rich.live import Live
from rich.text import Text

from kernelgate.report.cases import Tally, function_of, mark_of
from kernelgate.report.console import Printer, Span, tally_spans
from kernelgate.report.digest import target_name
from kernelgate.report.terminal import case_spans
from kernelgate.report.text import counted, elapsed
from kernelgate.results.model import Case, CaseKey, Status

REDRAW_SECONDS = 0.1
#: The least time between two plain lines. It grows to a tenth of the time run so far.
PLAIN_LINE_SECONDS = 10.0
MAX_RED_LINES = 30
MAX_LONG_CASES = 8
_BAR_WIDTH = 16


class Progress:
    """`advance` only counts. A thread does the drawing, so a slow terminal slows no case."""

    def __init__(self, console: Console, *, with_systems: bool = False) -> None:
        self._printer = Printer(console)
        #: The cases of systems are not known at the start.
        self._with_systems = with_systems
        self._total = 0
        self._tally = Tally()
        self._red: deque[Case] = deque()
        self._said: deque[str] = deque()
        self._red_count = 0
        #: How far each running case that tells its progress has come.
        self._long: dict[CaseKey, float] = {}
        self._named: set[tuple[str, str | None, Status]] = set()
        self._started = time.monotonic()
        self._next_plain_line = PLAIN_LINE_SECONDS
        self._live: Live | None = None
        self._stopping = threading.Event()
        self._drawer: threading.Thread | None = None

    def __enter__(self) -> Self:
        return self

    def start(self, total: int) -> None:
        self._total = total
        if self._drawer:
            return
        console = self._printer.console
        if console.is_terminal and not console.is_dumb_terminal:
            self._live = Live(
                console=console,
                auto_refresh=False,
                transient=True,
                redirect_stdout=False,
                redirect_stderr=False,
            )
        with self._printer.writing():
            if self._live:
                self._live.start()
            elif self._with_systems:
                first = f"{counted(total, 'case')}, then " if total else ""
                self._printer.line(f"running {first}the systems")
            else:
                self._printer.line(f"running {counted(total, 'case')}")
        self._started = time.monotonic()
        self._drawer = threading.Thread(target=self._keep_drawing, name="progress", daemon=True)
        self._drawer.start()

    def within(self, key: CaseKey, share: float) -> None:
        self._long[key] = share

    def say(self, line: str) -> None:
        self._said.append(line)

    def advance(self, case: Case) -> None:
        self._long.pop(case.key, None)
        self._tally[mark_of(case)] += 1
        if case.verdict.red and case.status is not Status.NOT_RUN:
            self._red_count += 1
            # One line for a test on a target, so that its parameters do not crowd out others.
            kind = function_of(case), case.target, case.status
            if kind not in self._named and len(self._named) < MAX_RED_LINES:
                self._named.add(kind)
                self._red.append(case)

    def __exit__(self, *exception: object) -> None:
        self._stopping.set()
        if self._drawer:
            self._drawer.join()
        with self._printer.writing():
            if self._live:
                self._live.stop()
            self._print_news()
            if unnamed := self._red_count - len(self._named):
                self._printer.line(f"... {counted(unnamed, 'more red case')}")

    def _keep_drawing(self) -> None:
        while not self._stopping.wait(REDRAW_SECONDS):
            with self._printer.writing():
                self._print_news()
                self._draw(time.monotonic() - self._started)

    def _print_news(self) -> None:
        while self._said:
            self._printer.line(self._said.popleft())
        while self._red:
            case = self._red.popleft()
            self._printer.line(*case_spans(case, target_name(case.target)))

    def _draw(self, seconds: float) -> None:
        tally = Tally(dict(self._tally))  # A copy, since `advance` may add a key meanwhile.
        done = tally.total()
        count = f"{done:,}/{self._total:,}" if self._total else "running"
        state: list[Span] = [f"{count}  ", (elapsed(seconds), "dim"), "  "]
        state += tally_spans(tally) if done else []
        long_cases = list(self._long.copy().items())[:MAX_LONG_CASES]
        if self._live:
            colour = "red" if self._red_count else "green"
            lines = [self._bar(done / max(self._total, 1), colour, state)]
            lines += [self._bar(share, "cyan", _long_case(key, share)) for key, share in long_cases]
            self._live.update(Text("\n").join(lines), refresh=True)
        elif seconds >= self._next_plain_line:
            self._next_plain_line = seconds + max(PLAIN_LINE_SECONDS, seconds / 10)
            self._printer.line(*state)
            for key, share in long_cases:
                self._printer.line("  ", *_long_case(key, share))

    def _bar(self, share: float, colour: str, spans: list[Span]) -> Text:
        full, empty = "#-" if self._printer.ascii_only else "━─"
        filled = min(_BAR_WIDTH, int(_BAR_WIDTH * share))
        rest = empty * (_BAR_WIDTH - filled) + " "
        text = self._printer.text((full * filled, colour), (rest, "dim"), *spans)
        text.truncate(self._printer.console.width - 1, overflow="crop")
        return text


def _long_case(key: CaseKey, share: float) -> list[Span]:
    """Without its file, so that its parameters fit on a line."""
    name = key.id.partition("::")[2] or key.id
    return [f"{int(100 * share):3}%  {name}", (f"  on {target_name(key.target)}", "dim")]
