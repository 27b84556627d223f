"""The one word that each case is counted under, in every format."""

from collections import Counter
from enum import StrEnum

from kernelgate.report.text import gist, shorten
from kernelgate.results.model import Case, Status, Verdict


class Mark(StrEnum):
    """A status and a verdict as one word, worst first. Only `passed` means ran and was right."""

    FAILED = "failed"
    FIXED = "fixed"
    MISSING = "missing"
    PASSED = "passed"
    FLAKY = "flaky"
    KNOWN = "known"
    COMPILED = "compiled"
    SKIPPED = "skipped"
    UNAVAILABLE = "unavailable"


MEANINGS = {
    Mark.FAILED: "went wrong, and is not a known failure",
    Mark.FIXED: "passed or compiled, but is listed as a known failure",
    Mark.MISSING: "should have run, and did not",
    Mark.PASSED: "ran and was right",
    Mark.FLAKY: "failed, then passed or compiled on a retry",
    Mark.KNOWN: "failed as its known-failure entry says",
    Mark.COMPILED: "was built, and never run",
    Mark.SKIPPED: "did not run: a gate or the test skipped it",
    Mark.UNAVAILABLE: "did not run: its target is unavailable",
}

_BY_VERDICT = {
    Verdict.REGRESSION: Mark.FAILED,
    Verdict.FIXED: Mark.FIXED,
    Verdict.MISSING: Mark.MISSING,
    Verdict.FLAKY: Mark.FLAKY,
    Verdict.KNOWN: Mark.KNOWN,
    Verdict.UNAVAILABLE: Mark.UNAVAILABLE,
}
_OK_BY_STATUS = {
    Status.PASS: Mark.PASSED,
    Status.SKIP: Mark.SKIPPED,
    Status.COMPILED: Mark.COMPILED,
}


def mark_of(case: Case) -> Mark:
    # An `ok` that no status backs up is never shown as a pass.
    return _BY_VERDICT.get(case.verdict) or _OK_BY_STATUS.get(case.status, Mark.MISSING)


def label_of(case: Case) -> str:
    """The word that heads a case: for a failure, which kind it was."""
    mark = mark_of(case)
    return case.status.value if mark is Mark.FAILED else mark.value


def explanation_of(case: Case) -> str:
    """A case's message. One that needs explaining and has none gets the meaning of its mark."""
    mark = mark_of(case)
    if case.message.strip() or mark is Mark.PASSED:
        return case.message
    return "no reason given" if mark is Mark.SKIPPED else f"this case {MEANINGS[mark]}"


def did_not_show(case: Case) -> bool:
    """A pass despite a known failure that need not show on every machine or seed."""
    return bool(case.known) and mark_of(case) is Mark.PASSED


def history_of(case: Case, with_link: bool = True) -> list[str]:
    """A line for what was expected of a case, and one for each attempt."""
    lines = [f"known failure: {' '.join(case.known.split())}"] if case.known else []
    if case.link and with_link:
        lines.append(f"link: {case.link}")
    for number, attempt in enumerate(case.attempts, start=1):
        message = shorten(gist(attempt.message), 300)
        lines.append(f"attempt {number}: {attempt.status}{': ' if message else ''}{message}")
    return lines


class Tally(Counter[Mark]):
    def parts(self) -> list[tuple[Mark, int]]:
        return [(mark, self[mark]) for mark in Mark if self[mark]]

    def __str__(self) -> str:
        return ", ".join(f"{count:,} {mark}" for mark, count in self.parts()) or "no cases"
