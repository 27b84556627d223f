"""pytest's `--junitxml`, for a suite that runs as a `command`."""

import re
from functools import cached_property
from itertools import groupby
from xml.etree.ElementTree import Element

from kernelgate.results.model import AttemptRecord, Status
from kernelgate.systems.junit_dialects.base import Dialect, Result, failures_of

#: As in `!!! stopping after 1 failures !!!`.
_BANNER = re.compile(r"^!+ (stopping after|Interrupted|_pytest\.outcomes\.Exit).*", re.MULTILINE)
_COLLECTED = re.compile(r"collected (\d+) items?(?:.* / (\d+) selected)?")
_COVERAGE = re.compile(r"^FAIL Required test coverage.*", re.MULTILINE)


class Pytest(Dialect):
    failure_codes = (1,)
    stop_options = "--exitfirst|--maxfail|-[qsv]*x[qsv]*"

    @staticmethod
    def recognises(root: Element) -> bool:
        suites = (suite.get("name") for suite in root.iter("testsuite"))
        return root.get("name") == "pytest tests" or "pytest" in suites

    def outcome(self, case: Element) -> Result:
        outcome = super().outcome(case)
        if outcome.status is Status.SKIP and case.find("skipped[@type='pytest.xfail']") is not None:
            return Result(Status.SKIP, f"expected to fail: {outcome.message}")
        return outcome

    def is_test(self, element: Element) -> bool:
        return element in self._failed_attempts

    def retries(self, case: Element) -> tuple[AttemptRecord, ...]:
        attempt = AttemptRecord(Status.FAIL, message="it failed, and pytest ran it again")
        return (attempt,) * self._failed_attempts.get(case, 0)

    @cached_property
    def _failed_attempts(self) -> dict[Element, int]:
        """For each test. pytest-rerunfailures leaves each one before it, as a case that passed."""
        attempts: dict[Element, int] = {}
        for _, group in groupby(self.root.iter("testcase"), _name_of):
            *earlier, last = group
            # A test that fails in its call and its tear-down is listed twice too.
            failed = [case for case in earlier if failures_of(case)]
            attempts |= dict.fromkeys([*failed, last], len(earlier) - len(failed))
        return attempts

    def doubt(self) -> str:
        printed = self.invocation.printed
        if found := _COVERAGE.search(printed):
            return f"pytest-cov failed too: {found[0]}"
        listed = set(map(_name_of, self.root.iter("testcase")))
        # It prints its banner even when the failure that it stops at was its last test.
        counts = [int(selected or found) for found, selected in _COLLECTED.findall(printed)]
        if counts == [len(listed)]:
            return ""
        if found := _BANNER.search(printed):
            return f"pytest did not run every test: {found[0].strip('! ')}"
        # With its summary in sight, a banner would have been too.
        return "" if re.search(r"\d+ failed.* in \d", printed) else super().doubt()


def _name_of(case: Element) -> tuple[str, str]:
    return case.get("classname", ""), case.get("name", "")
