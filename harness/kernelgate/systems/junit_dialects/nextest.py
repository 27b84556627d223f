"""cargo-nextest, which by default stops at a failure and leaves the other tests out of its file."""

import re
from xml.etree.ElementTree import Element

from kernelgate.systems.junit_dialects.base import Dialect

#: As in `5 tests run`, or `3/5 tests run` after a stop.
_SUMMARY = re.compile(r"Summary \[.*\] (\d+)(?:/(\d+))? tests? run")


class Nextest(Dialect):
    failure_codes = (100,)

    @staticmethod
    def recognises(root: Element) -> bool:
        return root.get("name") == "nextest-run" or "uuid" in root.attrib

    def doubt(self) -> str:
        summaries = _SUMMARY.findall(self.invocation.printed)
        for ran, total in summaries:
            if total and ran != total:
                return f"nextest ran {ran} of its {total} tests; pass --no-fail-fast"
        if summaries or "--no-fail-fast" in self.invocation.command:
            return ""
        return "nextest's summary was not printed, and it stops at a failure; pass --no-fail-fast"
