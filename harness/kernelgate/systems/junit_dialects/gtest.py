"""GoogleTest, which lists a test that it never started as completed or skipped."""

import re
from functools import cached_property
from itertools import pairwise
from xml.etree.ElementTree import Element

from kernelgate.results.model import Status
from kernelgate.systems.junit_dialects.base import NO_REASON, Dialect, Result, failures_of

#: What never started has the time zero, written in the local zone.
_NEVER = ("1970-01-01T", "1969-12-31T")
_ENVIRONMENT_SKIP = re.compile(
    r"Global test environment set-up\.\n(?:[^[\n].*\n|\n)*?.*: Skipped\n(.*)"
)
_SUITE_FAILURE = re.compile(r"\[  FAILED  \] (\S+): SetUpTestSuite or TearDownTestSuite")
_FAILURE_SUMMARY = re.compile(r"\[  FAILED  \] \d+ tests?, listed below")
_STEP = re.compile(r"^\[ *(RUN|OK|FAILED|SKIPPED) *\] ([^\s.]+)\.([^\s,]+)", re.MULTILINE)


class GoogleTest(Dialect):
    failure_codes = (1,)

    @staticmethod
    def recognises(root: Element) -> bool:
        results = (case.get("result") for case in root.iter("testcase"))
        return root.get("name") == "AllTests" or "completed" in results

    def outcome(self, case: Element) -> Result:
        outcome = super().outcome(case)
        if outcome.status is Status.FAIL and not case.get("name"):
            return Result(Status.ERROR, f"in set-up or tear-down: {outcome.message}")
        if case in self._cut_off:
            why = "gtest never started it, after a failure in set-up or under --gtest_fail_fast"
            return Result(Status.NOT_RUN, why)
        if outcome.status is Status.PASS and _never_started(case):
            return Result(Status.SKIP, self._environment_skip)
        if outcome.status is Status.SKIP and (
            placed := re.fullmatch(r"(.+:\d+)(?:\n((?s:.*)))?", outcome.message)
        ):
            # Reports show a message's first line, where gtest has the place.
            return Result(Status.SKIP, f"{placed[2] or NO_REASON}\nat {placed[1]}")
        return outcome

    def doubt(self) -> str:
        """Older versions, such as 1.12, leave a suite's own failure out of the file."""
        listed = {
            suite.get("name")
            for suite in self.root.iter("testsuite")
            if any(not case.get("name") for case in suite.findall("testcase"))
        }
        failed = [s for s in _SUITE_FAILURE.findall(self.invocation.printed) if s not in listed]
        return f"the set-up or tear-down of {', '.join(failed)} failed" if failed else ""

    @cached_property
    def _environment_skip(self) -> str:
        return environment_skip(self.invocation.printed) or "gtest never started it"

    @cached_property
    def _cut_off(self) -> set[Element]:
        """The tests that a failure kept from starting."""
        if not self.invocation.code and self.root.find(".//failure") is None:
            return set()
        printed = self.invocation.printed
        broken, summarised = _SUITE_FAILURE.findall(printed), _FAILURE_SUMMARY.search(printed)
        cases: set[Element] = set()
        for suite in self.root.iter("testsuite"):
            # A skip in a suite's set-up looks like a failure there, except in gtest's summary.
            skipped_itself = (
                summarised
                and suite.get("name") not in broken
                and not _never_started(suite)
                and not any(map(failures_of, suite))
            )
            if not skipped_itself:
                enabled = suite.findall("*[@status='run']")
                cases.update(c for c in enabled if _never_started(c) and not failures_of(c))
        return cases


def environment_skip(printed: str) -> str:
    """The reason, if gtest's output shows that a global environment skipped every test."""
    found = _ENVIRONMENT_SKIP.search(printed)
    return f"skipped in a global environment: {found[1] or 'no reason given'}" if found else ""


def unfinished_test(printed: str) -> str:
    """The name of the test during which gtest's output ends, if there is one."""
    step, suite, test = (_STEP.findall(printed) or [("", "", "")])[-1]
    return f"{suite}::{test}" if step == "RUN" else ""


def outputs(printed: str) -> dict[str, str]:
    """What each test printed, by its name. gtest's file does not have that."""
    return {
        f"{step[2]}::{step[3]}": printed[step.end() : after.start()]
        for step, after in pairwise(_STEP.finditer(printed))
        if step[1] == "RUN"
    }


def _never_started(element: Element) -> bool:
    return element.get("timestamp", "").startswith(_NEVER)
