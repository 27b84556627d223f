"""Reads the JUnit XML that a system wrote. What differs by tool is in `junit_dialects/`."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DTDForbidden, ElementTree

from kernelgate.config import limits
from kernelgate.config.textfile import read_bytes
from kernelgate.errors import KernelgateError
from kernelgate.results.model import AttemptRecord, Status
from kernelgate.systems.cases import numbered
from kernelgate.systems.junit_dialects import dialect_of
from kernelgate.systems.junit_dialects.base import SUITES, Dialect, Invocation, Result, failures_of

#: Linux stamps files with a clock that lags by up to a timer tick.
_CLOCK_LAG = 0.02
#: A sanitizer's report. Most sanitizers then exit 1, just as a runner does for a failed test.
_FINDING = re.compile(
    r"(?:ERROR|WARNING|SUMMARY): (?!Undefined)\w+Sanitizer: .*|ERROR SUMMARY: [1-9]\d* errors?"
)


class JunitUnusable(KernelgateError):
    """The file is missing, stale, empty or broken, so it says nothing of this run."""


@dataclass(frozen=True, kw_only=True)
class Reported(Result):
    #: Unique in its file.
    name: str
    duration: float = 0.0
    log: str = ""
    #: The further attempts that failed, if the tool tried it more than once.
    retries: tuple[AttemptRecord, ...] = ()

    @property
    def failed(self) -> bool:
        return self.status not in (Status.PASS, Status.SKIP) and not self.tolerated


@dataclass(frozen=True)
class JunitFile:
    #: In the file's order.
    tests: list[Reported]
    #: Why the tests do not explain how the command ended. Empty if they do.
    doubt: str


def read_junit(path: Path, not_before: float, invocation: Invocation) -> JunitFile:
    """`not_before` is the `time.time()` of the command's start."""
    try:
        # Only a DOCTYPE can declare entities, which could fill memory or name other files.
        root = ElementTree.fromstring(_fresh_content(path, not_before), forbid_dtd=True)
    except DTDForbidden:
        raise JunitUnusable(f"the JUnit file {path} has a DOCTYPE, which is not allowed") from None
    except (ParseError, LookupError, ValueError) as error:  # The last two are for its encoding.
        raise JunitUnusable(f"the JUnit file {path} is not valid XML: {error}") from None
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]  # Some tools declare a namespace.
    if root.tag not in SUITES:
        raise JunitUnusable(f"{path} is not JUnit XML: it starts with <{root.tag}>")
    dialect = dialect_of(root)(root, invocation)
    tests = list(_tests(path, dialect))
    names = numbered(test.name for test in tests)
    tests = [replace(test, name=name) for test, name in zip(tests, names, strict=True)]
    if not tests:
        raise JunitUnusable(f"the JUnit file {path} holds no test")
    claimed = any(_number(root, count) for count in ("failures", "errors"))
    if claimed and not any(test.failed or test.tolerated or test.retries for test in tests):
        raise JunitUnusable(f"the JUnit file {path} counts failures, but none of its tests failed")
    failed = invocation.ended_by_finding or any(test.failed for test in tests)
    return JunitFile(tests, _doubt(dialect, failed))


def _doubt(dialect: Dialect, failed: bool) -> str:
    """The listed failures may all be known, so whatever else went wrong needs a case of its own."""
    code = max(dialect.invocation.code or 0, 0)  # A signal or a time-out is a case already.
    if not failed:
        return "its JUnit file has no failure" if code else ""
    if doubt := dialect.doubt():
        return doubt
    if code and not dialect.explains(code):
        return "its runner does not exit so for failed tests alone"
    if findings := _FINDING.findall(dialect.invocation.printed):
        of_tests = set(_FINDING.findall("\n".join(dialect.root.itertext())))
        return next((f"outside its tests: {each}" for each in findings if each not in of_tests), "")
    return ""


def _fresh_content(path: Path, not_before: float) -> bytes:
    try:
        written = path.stat().st_mtime
        if not path.is_file():
            raise JunitUnusable(f"the JUnit file {path} is not a regular file")
        content = read_bytes(path, limits.JUNIT_MEGABYTES)
    except FileNotFoundError:
        raise JunitUnusable(f"the JUnit file {path} was not written") from None
    except OSError as error:
        raise JunitUnusable(f"the JUnit file {path} cannot be read: {error.strerror}") from None
    earliest = not_before - _CLOCK_LAG
    # Some file systems keep only whole seconds.
    if written < (math.floor(earliest) if written.is_integer() else earliest):
        raise JunitUnusable(f"the JUnit file {path} is stale: it is older than this run")
    if not content.strip():
        raise JunitUnusable(f"the JUnit file {path} is empty")
    return content


def _tests(path: Path, dialect: Dialect) -> Iterator[Reported]:
    waiting: list[tuple[Element, tuple[str, ...]]] = [(dialect.root, ())]
    while waiting:
        element, suites = waiting.pop()
        if dialect.is_test(element):
            yield _report(dialect, element, _name(element, suites))
        elif element.tag in SUITES:
            if len(suites) == limits.JUNIT_DEPTH and element.tag == "testsuite":
                most = limits.JUNIT_DEPTH
                raise JunitUnusable(f"the JUnit file {path} nests suites more than {most} deep")
            if element.tag == "testsuite":
                suites = (*suites, element.get("name", ""))
            if failures_of(element):  # As in the suite's own set-up.
                # It may have kept tests from running, so it is an error, which is never known.
                own = _report(dialect, element, "::".join(filter(None, [*suites, "(suite)"])))
                yield replace(own, status=Status.ERROR)
            waiting += [(child, suites) for child in reversed(element)]


def _name(case: Element, suites: tuple[str, ...]) -> str:
    name, owner = case.get("name", ""), case.get("classname", "")
    # Beside a class, a lone suite adds nothing, and ctest names it after the machine.
    path = [*suites] if len(suites) > 1 or not owner else []
    if owner != name and owner not in path[-1:]:
        path.append(owner)
    return " ".join("::".join(filter(None, [*path, name or "(unnamed)"])).split())


def _report(dialect: Dialect, case: Element, name: str) -> Reported:
    outcome, duration = dialect.outcome(case), _number(case, "time")
    printed = (each.text or "" for each in case if each.tag in ("system-out", "system-err"))
    log = "\n".join(filter(None, map(str.strip, printed)))
    retries = dialect.retries(case)
    return Reported(**vars(outcome), name=name, duration=duration, log=log, retries=retries)


def _number(element: Element, attribute: str) -> float:
    try:
        value = float(element.get(attribute, ""))
    except ValueError:
        return 0.0
    return value if 0 <= value < math.inf else 0.0
