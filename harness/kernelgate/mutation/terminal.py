"""What `kernelgate mutate` prints beside a run's summary: its progress, and the survivors."""

import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager

from rich.live import Live

from kernelgate.mutation.mutants import Fate, Judgement, Mutant
from kernelgate.report.console import Printer
from kernelgate.report.progress import PLAIN_LINE_SECONDS
from kernelgate.report.text import counted, elapsed

_WORDS = {
    Fate.KILLED: "killed",
    Fate.TIMEOUT: "timed out",
    Fate.SURVIVED: "survived",
    Fate.NO_COVERAGE: "not reached",
    Fate.DOES_NOT_BUILD: "did not build",
    Fate.SAME_CODE: "changed no code",
    Fate.ERROR: "could not be judged",
    Fate.UNTRIED: "not tried",
}


@contextmanager
def progress(printer: Printer, total: int) -> Iterator[Callable[[Judgement], None]]:
    """One live line on a terminal, and a few plain lines anywhere else."""
    fates: Counter[Fate] = Counter()
    started, next_line = time.monotonic(), PLAIN_LINE_SECONDS

    def advance(judgement: Judgement) -> None:
        nonlocal next_line
        fates[judgement.fate] += 1
        seconds = time.monotonic() - started
        state = f"{fates.total():,}/{total:,}  {elapsed(seconds)}  {_tally(fates)}"
        with printer.writing():
            if printer.console.is_interactive:
                live.update(printer.text(state), refresh=True)
            elif seconds >= next_line:
                next_line = seconds + max(PLAIN_LINE_SECONDS, seconds / 10)
                printer.line(state)

    with printer.writing():
        printer.line(f"judging {counted(total, 'mutant')}")
    with Live(console=printer.console, auto_refresh=False, transient=True) as live:
        yield advance


def print_survivors(printer: Printer, judged: Mapping[Mutant, Judgement], seconds: float) -> None:
    with printer.writing():
        for mutant, judgement in judged.items():
            if judgement.fate.missed:
                label = _WORDS[judgement.fate].upper()
                ran = f", after {counted(len(judgement.cases), 'case')}" if judgement.cases else ""
                printer.line()
                place = f"{mutant.path}:{mutant.lines[0]}"
                printer.line((label, "bold red"), " ", (place, "bold"), f"  {mutant.kind}{ran}")
                before, after = mutant.diff
                printer.line((f"  - {before.strip()}", "red"))
                printer.line((f"  + {after.strip()}", "green"))
        printer.line()
        tally = _tally(Counter(each.fate for each in judged.values()))
        printer.line(f"{counted(len(judged), 'mutant')} in {elapsed(seconds)}: {tally}")


def _tally(fates: Counter[Fate]) -> str:
    return ", ".join(f"{fates[fate]:,} {word}" for fate, word in _WORDS.items() if fates[fate])
