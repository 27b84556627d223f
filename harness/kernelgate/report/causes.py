"""Cases grouped by why they went wrong, so that one cause is shown once."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from kernelgate.report.tally import explanation_of
from kernelgate.report.text import gist, shorten
from kernelgate.results.model import Case, Status, Verdict

# What differs between two showings of one fault: addresses, scratch files and source positions.
_INCIDENTAL = re.compile(r"0x[0-9a-f]{6,}|/\S*(?:tmp|temp|cache)\S*|:\d+:\d+|\(\d+\)(?=:)")
_NUMBER = re.compile(r"-?\b\d[\w.,+-]*")
_DIAGNOSTIC = re.compile(r"^.*\berror\b.*$", re.MULTILINE)
#: A message that this many tests share word for word is about the device, not about each test.
_WIDESPREAD = 3
#: Characters of a line that are compared. `_INCIDENTAL` takes quadratic time on a longer one.
_COMPARED = 1_000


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


def group_by_cause(cases: Sequence[Case]) -> list[Cause]:
    """Causes in the order of their first cases. What merely did not run comes last."""
    tests_by_message = defaultdict(set)
    for case in cases:
        tests_by_message[case.message].add(function_of(case))
    groups = defaultdict(list)
    for case in cases:
        widespread = len(tests_by_message[case.message]) >= _WIDESPREAD
        # A known failure's entry states its cause.
        stated = case.known and case.verdict is not Verdict.REGRESSION
        signature = ("", "") if stated else _signature(_first_failure(case), widespread)
        groups[case.verdict, case.status, case.known, case.link, signature].append(case)
    causes = [Cause(tuple(group)) for group in groups.values()]
    return sorted(causes, key=lambda cause: cause.first.status is Status.NOT_RUN)


def _first_failure(case: Case) -> Case:
    """A flaky case ends as a pass, so its cause is in its first attempt."""
    if case.verdict is Verdict.FLAKY and case.attempts:
        return replace(case, status=case.attempts[0].status, message=case.attempts[0].message)
    return case


def _signature(case: Case, widespread: bool) -> tuple[str, str]:
    headline = shorten(gist(explanation_of(case)), _COMPARED)
    if case.status is Status.FAIL:
        # Wrong values all read alike, so they share a cause only within one test function.
        return ("", case.message) if widespread else (function_of(case), _NUMBER.sub("#", headline))
    found = None
    if case.status is Status.BUILD_ERROR:
        found = _DIAGNOSTIC.search(case.message.lstrip().partition("\n")[2])
    diagnostic = shorten(found.group(), _COMPARED) if found else ""
    return _INCIDENTAL.sub("#", headline), _INCIDENTAL.sub("#", diagnostic)


def function_of(case: Case) -> str:
    file, _, test = case.id.partition("::")
    return f"{file}::{test.partition('[')[0]}"
