"""Maven's Surefire, which writes a file for each class. Only its output tells of the others."""

import re
from xml.etree.ElementTree import Element

from kernelgate.systems.junit_dialects.base import Dialect, failures_of

_SCHEMA = "{http://www.w3.org/2001/XMLSchema-instance}noNamespaceSchemaLocation"
#: A module's totals. The line of one class goes on to give its time.
_TOTALS = re.compile(
    r"Tests run: \d+, Failures: (\d+), Errors: (\d+), Skipped: \d+(?:, Flakes: \d+)?$", re.MULTILINE
)
_SKIPPED_MODULE = re.compile(r"^\[INFO\] (.+?) \.* ?SKIPPED$", re.MULTILINE)
_OTHER_FAILURE = re.compile(
    r"Failed to execute goal (?!\S*(?:surefire|failsafe))\S+|The forked VM terminated"
)


class Surefire(Dialect):
    failure_codes = (1,)
    stop_options = r"-D(?:surefire|failsafe)\.skipAfterFailureCount"

    @staticmethod
    def recognises(root: Element) -> bool:
        return "surefire" in root.get(_SCHEMA, "")

    def doubt(self) -> str:
        printed = self.invocation.printed
        failed = sum(int(failures) + int(errors) for failures, errors in _TOTALS.findall(printed))
        listed = sum(1 for case in self.root.iter("testcase") if failures_of(case))
        if failed > listed:
            return f"Maven counts {failed} failed tests, and the JUnit file has {listed}"
        if found := _SKIPPED_MODULE.search(printed):
            return f"Maven skipped the module {found[1]}; pass -Dmaven.test.failure.ignore"
        if found := _OTHER_FAILURE.search(printed):
            return f"Maven had another failure: {found[0]}"
        return super().doubt()
