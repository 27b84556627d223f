"""Catch2's `junit` reporter. Its counts are of assertions, and each section is a test case."""

import re
from collections import defaultdict
from functools import cached_property
from xml.etree.ElementTree import Element

from kernelgate.results.model import Status
from kernelgate.systems.junit_dialects.base import Dialect, Result, failures_of, stopped_by

#: It stands for `[!shouldfail]` too.
_MAY_FAIL = "skipped[@message='TEST_CASE tagged with !mayfail']"
_REPORTER = re.compile(r"(?:-r|--reporter)[ =:'\"]*junit", re.IGNORECASE)
_LONG_ABORT = re.compile(r"(?<!\S)(?:--abort\b|--abortx[ =:](\d+))")
_SHORT_ABORT = re.compile(r"(?<!\S)(?:-[bdeis]*a[bdeis]*(?!\S)|-x[ =:](\d+))")


class Catch2(Dialect):
    @staticmethod
    def recognises(root: Element) -> bool:
        return any(suite.get("hostname") == "tbd" for suite in root.iter("testsuite"))

    def outcome(self, case: Element) -> Result:
        outcome = super().outcome(case)
        if case.find(_MAY_FAIL) is not None:
            if failures_of(case):
                return Result(Status.FAIL, outcome.message, "tagged [!mayfail] or [!shouldfail]")
            return Result(Status.SKIP, "one of its sections failed, as its tag allows")
        if outcome.status is Status.SKIP:
            return Result(Status.SKIP, outcome.message.removeprefix("SKIPPED\n"))
        if outcome.status is Status.PASS and self._sections_skipped.get(_path_of(case)):
            return Result(Status.SKIP, "all its sections were skipped")
        return outcome

    def explains(self, code: int) -> bool:
        # Older versions exit with the number of failed assertions.
        return code in (42, min(self._failed_assertions, 255))

    def doubt(self) -> str:
        """Neither the file nor the output shows an abort, so only the command can."""
        for step in re.split("[;&|\n]", self.invocation.command):
            found = _LONG_ABORT.search(step)
            if not found and _REPORTER.search(step):  # Other programs have -a and -x too.
                found = _SHORT_ABORT.search(step)
            if found and self._failed_assertions >= int(found[1] or 1):
                return stopped_by(found[0])
        return ""

    @cached_property
    def _failed_assertions(self) -> int:
        cases = self.root.iter("testcase")
        return sum(len(failures_of(case)) for case in cases if case.find(_MAY_FAIL) is None)

    @cached_property
    def _sections_skipped(self) -> dict[str, bool]:
        """For each case that has sections, whether they all skipped."""
        skipped: dict[str, bool] = defaultdict(lambda: True)
        for case in reversed(self.root.findall(".//testcase")):  # Sections follow their parent.
            path = _path_of(case)
            own = case.find("skipped") is not None or skipped.get(path, False)
            skipped[path.rpartition("/")[0]] &= own
        return skipped


def _path_of(case: Element) -> str:
    return f"{case.get('classname')}::{case.get('name')}"
