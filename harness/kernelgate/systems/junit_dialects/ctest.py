"""ctest's `--output-junit`, which leaves out the tests that it did not reach."""

import re
from xml.etree.ElementTree import Element

from kernelgate.results.model import Status
from kernelgate.systems.junit_dialects.base import Dialect, Result
from kernelgate.systems.junit_dialects.gtest import environment_skip

#: How ctest words a failure that was no plain exit.
_ENDINGS = {
    "Timeout": Status.TIMEOUT,
    **dict.fromkeys(
        ("SEGFAULT", "ILLEGAL", "NUMERICAL", "Subprocess aborted", "Bus error"), Status.CRASH
    ),
}
_PROGRESS = re.compile(r"^ *\d+/(\d+) Test +#\d+: ", re.MULTILINE)


class CTest(Dialect):
    failure_codes = (8,)
    stop_options = "--stop-on-failure|--stop-time"

    @staticmethod
    def recognises(root: Element) -> bool:
        return all(
            case.get("status") and case.get("name") == case.get("classname")
            for case in root.iter("testcase")
        )

    def outcome(self, case: Element) -> Result:
        outcome = super().outcome(case)
        if outcome.status is Status.FAIL:
            return Result(_ENDINGS.get(outcome.message, Status.FAIL), outcome.message)
        # ctest writes a test that it could not start as skipped, though it counts it as failed.
        if case.get("status") == "notrun" and not re.match("SKIP_|Disabled", outcome.message):
            return Result(Status.ERROR, f"not run: {outcome.message}")
        # A gtest program exits 0 when its global environment skips.
        if outcome.status is Status.PASS and (
            reason := environment_skip(case.findtext("system-out", ""))
        ):
            return Result(Status.SKIP, reason)
        return outcome

    def doubt(self) -> str:
        totals = _PROGRESS.findall(self.invocation.printed)
        if not totals:
            return super().doubt()
        listed, total = len(self.root.findall(".//testcase")), int(totals[-1])
        if listed < total:
            return f"ctest ran {listed} of its {total} tests; leave out --stop-on-failure"
        return ""
