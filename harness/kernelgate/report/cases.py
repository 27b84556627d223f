"""How every format describes cases: one word for each, and groups that share a cause."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import StrEnum

from kernelgate.known.entry import UNEXPLAINED
from kernelgate.report.text import gist, shorten
from kernelgate.results.failure import failing_attempt, without_numbers
from kernelgate.results.model import Case, Status, Verdict
from kernelgate.toolchain.includes import MISSING_INCLUDE

# What differs between two showings of one fault: addresses, scratch files and source positions.
_INCIDENTAL = re.compile(r"0x[0-9a-f]{6,}|/\S*(?:tmp|temp|cache)\S*|:\d+:\d+|\(\d+\)(?=:)")
_DIAGNOSTIC = re.compile(r"^.*\berror\b.*$", re.MULTILINE)
#: clang writes `a.cl:2:9: error: TEXT`, NVRTC `a.cl(2): error: TEXT`, and PoCL `error: a.cl:2:9:`.
_PLACED = re.compile(
    r"(?:error: )?(?P<file>[^:()]+)[:(](?P<line>\d+)(?::\d+|\))?:"
    r" (?:[a-z ]*error[^:]*: )?(?P<text>.+)"
)
_HEADER = re.compile(r"\.(?:h|hh|hpp|hxx|cuh|clh|inc|inl)$")
_NAMES_SOMETHING = re.compile(r"""['"]\w{3,}['"]""")
#: A message that this many tests share word for word is about the device, not about each test.
_WIDESPREAD = 3
#: Characters of a line that are compared. `_INCIDENTAL` takes quadratic time on a longer one.
_COMPARED = 1_000
#: The messages of ctest and other commands that say only that a test failed, and not why.
_BARE = re.compile(
    r"Failed|Timeout|SEGFAULT|ILLEGAL|NUMERICAL|Subprocess aborted|Bus error|Completed"
    r"|(?:Required|Error) regular expression .*|failed; its log may say why|its status is '\w+'"
    r"|the command (?:exited|was killed|had no end) [^,]*"
)
_TELLING = re.compile(r"error|fail|assert|mismatch|expected|wrong", re.IGNORECASE)
#: A long log's cause is this many lines from the first telling one, and as many from its end.
_CAUSE_LINES = 6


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


def cause_in_log(case: Case) -> str:
    """The lines of its log that are likely to say why it failed, if its message does not."""
    if not (case.log and _BARE.fullmatch(gist(case.message))):
        return ""
    lines = [line for line in case.log.splitlines() if line.strip()]
    if len(lines) <= 2 * _CAUSE_LINES + 1:
        return "\n".join(lines)
    end = len(lines) - _CAUSE_LINES
    first = next((n for n, line in enumerate(lines) if _TELLING.search(line)), end)
    if first + _CAUSE_LINES >= end:
        return "\n".join(lines[-2 * _CAUSE_LINES :])
    return "\n".join([*lines[first : first + _CAUSE_LINES], "...", *lines[end:]])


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


@dataclass(frozen=True)
class Cause:
    cases: tuple[Case, ...]

    @property
    def first(self) -> Case:
        """The case that is shown in full."""
        return self.cases[0]

    @property
    def others(self) -> tuple[Case, ...]:
        return self.cases[1:]

    @property
    def targets(self) -> Counter[str | None]:
        return Counter(case.target for case in self.cases)


def group_by_cause(cases: Sequence[Case], directory_of: Callable[[Case], str]) -> list[Cause]:
    """Causes in the order of their first cases. What merely did not run comes last.

    Files are compared from where each case's run started, since shards have their own checkouts.
    """
    tests_by_message, files_by_error = defaultdict(set), defaultdict(set)
    for case in cases:
        tests_by_message[case.message].add(function_of(case))
        for error in _compilers_errors(case):
            files_by_error[error["text"]].add(case.id.partition("::")[0])
    common = {text for text, files in files_by_error.items() if len(files) >= _WIDESPREAD}
    groups: dict[object, list[Case]] = defaultdict(list)
    for case in cases:
        if _entry_states_cause(case):
            groups[case.verdict, case.known, case.link].append(case)
            continue
        widespread = len(tests_by_message[case.message]) >= _WIDESPREAD
        start = f"{directory_of(case)}/"
        shared = _shared_errors(case, common, start)
        signature = shared or _signature(failing_attempt(case), widespread, start)
        logged = without_numbers(cause_in_log(case))
        departed_from = (case.known, case.link) if case.verdict is Verdict.REGRESSION else None
        groups[case.verdict, case.status, departed_from, signature, logged].append(case)
    causes = [Cause(tuple(group)) for group in groups.values()]
    return sorted(causes, key=lambda cause: cause.first.status is Status.NOT_RUN)


def _entry_states_cause(case: Case) -> bool:
    if case.verdict is Verdict.KNOWN and (
        case.known == "xfail" or case.known.startswith(UNEXPLAINED)
    ):
        return False
    return bool(case.known) and case.verdict is not Verdict.REGRESSION


def _compilers_errors(case: Case) -> list[re.Match[str]]:
    lines = _DIAGNOSTIC.findall(case.message) if case.status is Status.BUILD_ERROR else []
    return [found for line in lines if (found := _PLACED.match(line[:_COMPARED]))]


def _shared_errors(case: Case, common: set[str], start: str) -> frozenset[tuple[str, ...]]:
    """Its compiler's errors, if none of them is a fault of its own file.

    A slip such as "expected ';'" reads alike in every file, and is a fault of each.
    """
    shared: set[tuple[str, ...]] = set()
    for error in _compilers_errors(case):
        text = error["text"]
        if MISSING_INCLUDE.search(text) or (text in common and _NAMES_SOMETHING.search(text)):
            shared.add((text,))
        elif _HEADER.search(error["file"]):
            shared.add((os.path.normpath(error["file"]).removeprefix(start), error["line"], text))
        else:
            return frozenset()
    return frozenset(shared)


def without_own_file(text: str, case: Case) -> str:
    """A message that names the case's own file says the same of each file."""
    name = case.id.partition("::")[0].rpartition("/")[2]
    if "." not in name or name not in text:
        return text
    return re.sub(
        rf"(?<![\w./-])(?:[\w./-]*/)?{re.escape(name)}\b(?::\d+)*", "FILE", text[:_COMPARED]
    )


def _signature(case: Case, widespread: bool, start: str) -> tuple[str, ...]:
    headline = shorten(gist(explanation_of(case)), _COMPARED)
    if case.place and " in kernel '" in headline:
        # One line of a kernel is one cause, whichever test, element or work-item meets it.
        return (
            headline.partition(" at ")[0],
            case.place.file.removeprefix(start),
            str(case.place.line),
        )
    if case.status is Status.FAIL:
        # Wrong values all read alike, so they share a cause only within one test function.
        return ("", case.message) if widespread else (function_of(case), without_numbers(headline))
    found = None
    if case.status is Status.BUILD_ERROR:
        found = _DIAGNOSTIC.search(case.message.lstrip().partition("\n")[2])
    diagnostic = shorten(found.group(), _COMPARED) if found else ""
    return _INCIDENTAL.sub("#", headline), _INCIDENTAL.sub("#", diagnostic)


def function_of(case: Case) -> str:
    file, _, test = case.id.partition("::")
    return f"{file}::{test.partition('[')[0]}"
