"""Lines on a console. Text is never read as markup, and only prose is ever wrapped."""

import math
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from rich.cells import cell_len, set_cell_size
from rich.console import Console
from rich.text import Text

from kernelgate.report.cases import Mark, Tally
from kernelgate.report.text import escape_ci, one_line, printable

#: A piece of a line: plain text, or text and its style.
Span = str | tuple[str, str]

MARK_STYLES = {
    Mark.FAILED: "bold red",
    Mark.FIXED: "bold red",
    Mark.MISSING: "bold red",
    Mark.PASSED: "green",
    Mark.FLAKY: "yellow",
    Mark.KNOWN: "magenta",
    Mark.COMPILED: "cyan",
    Mark.SKIPPED: "yellow",
    Mark.UNAVAILABLE: "dim",
}
REMARK_STYLES = {"note": "cyan", "warning": "bold yellow", "problem": "bold red"}

# A command in backticks counts as one word, so that it can be copied.
_WORD = re.compile(r"(?:`[^`]*`|\S)+")


def tally_spans(tally: Tally) -> list[Span]:
    spans: list[Span] = []
    for mark, count in tally.parts():
        spans += [", ", (f"{count:,} {mark}", MARK_STYLES[mark])]
    return spans[1:] or [str(tally)]


class Printer:
    def __init__(self, console: Console) -> None:
        self.console = console
        self.ascii_only = not console.encoding.startswith("utf")

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Send the block's lines in one write.

        A reader that has gone, as in `kernelgate run | head`, must not cost the run its reports
        or its exit code.
        """
        try:
            with self.console:
                yield
        except OSError:
            self.console.quiet = True
        except SystemExit:
            if not self.console.quiet:  # On a broken pipe rich sets this, then exits.
                raise

    def shown(self, text: str) -> str:
        """One line of text as this console can show it."""
        encoding = self.console.encoding
        return one_line(text).encode(encoding, "backslashreplace").decode(encoding)

    def width_of(self, text: str) -> int:

        return cell_len(self.shown(text))

    def padded(self, text: str, width: int) -> str:
        return text + " " * (width - self.width_of(text))

    def clipped(self, text: str, beside: str) -> str:
        """As much of a text as fits in one row with another."""
        room = max(self.console.width - self.width_of(beside), 10)
        text = escape_ci(self.shown(text))
        return text if cell_len(text) <= room else set_cell_size(text, room - 3).rstrip() + "..."

    def text(self, *spans: Span) -> Text:

        pairs = [(span, "") if isinstance(span, str) else span for span in spans]
        text = Text.assemble(*((self.shown(part), style) for part, style in pairs))
        if (safe := escape_ci(text.plain)) != text.plain:
            text = Text(safe)
        text.rstrip()
        return text

    def line(self, *spans: Span) -> None:
        """One line, whole however long it is."""
        self.emit(self.text(*spans))

    def emit(self, text: Text) -> None:
        self.console.print(text, soft_wrap=True)

    def heading(self, title: str) -> None:
        self.line()
        self.line((title, "bold"))

    def verbatim(self, label: str, text: str, style: str = "") -> None:
        """Lines as they are, aligned after a label: for commands and logs."""
        for line in printable(text).expandtabs().splitlines() or [""]:
            self.line((label, style), line)
            label = " " * self.width_of(label)

    def prose(self, label: str, text: str, style: str = "") -> None:
        """Sentences after a label. They wrap on a terminal, and stay whole for grep in a pipe."""
        if self.console.is_terminal:
            room = max(self.console.width - self.width_of(label), 30)
            text = "\n".join(self._wrap(line, room) for line in printable(text).splitlines())
        self.verbatim(label, text, style)

    def remarks(self, kind: str, texts: Iterable[str], indent: str = "") -> None:
        """Print notes, warnings or problems, each after the name of its kind."""
        for text in texts:
            self.prose(f"{indent}{kind}: ", text, REMARK_STYLES[kind])

    def _wrap(self, line: str, room: int) -> str:
        if self.width_of(line) <= room:
            return line
        rows: list[str] = []
        for word in _WORD.findall(line):
            if rows and self.width_of(f"{rows[-1]} {word}") <= room:
                rows[-1] += f" {word}"
            else:
                rows.append(word)
        return "\n".join(rows)


class Draft(Printer):
    """Keeps its lines, so that they can be measured before they are printed."""

    def __init__(self, console: Console) -> None:
        super().__init__(console)
        self.lines: list[Text] = []

    def emit(self, text: Text) -> None:
        self.lines.append(text)

    @property
    def rows(self) -> int:
        """On the screen, where a long line takes several."""
        width = max(self.console.width, 1)
        return sum(max(math.ceil(line.cell_len / width), 1) for line in self.lines)

    def copy_to(self, printer: Printer) -> None:
        for line in self.lines:
            printer.emit(line)
