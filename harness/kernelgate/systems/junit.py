"""Reads the JUnit XML that a foreign command wrote: ctest's, gtest's, pytest's and their kin."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from kernelgate.config import limits
from kernelgate.config.textfile import read_bytes
from kernelgate.errors import KernelgateError
from kernelgate.results.model import Status

#: Linux stamps files with a clock that lags by up to a timer tick.
_CLOCK_LAG = 0.02
_SUITES = ("testsuites", "testsuite")
_FAULTS = ("failure", "error")
#: How ctest words a failure that was no plain exit.
_CTEST_ENDINGS = {
    "Timeout": Status.TIMEOUT,
    **dict.fromkeys(
        ("SEGFAULT", "ILLEGAL", "NUMERICAL", "Subprocess aborted", "Bus error"), Status.CRASH
    ),
}


class JunitUnusable(KernelgateError):
    """The file is missing, stale, empty or broken, so it says nothing of this run."""


@dataclass(frozen=True)
class Reported:
    #: Unique in its file.
    name: str
    status: Status
    duration: float = 0.0
    message: str = ""
    log: str = ""


def read_junit(path: Path, not_before: float) -> list[Reported]:
    """The file's tests, in its order. `not_before` is the `time.time()` of the command's start."""
    root = _parse(path, _fresh_content(path, not_before))
    if root.tag not in _SUITES:
        raise JunitUnusable(f"{path} is not JUnit XML: it starts with <{root.tag}>")
    tests = list(_with_unique_names(_tests(path, root)))
    if not tests:
        raise JunitUnusable(f"the JUnit file {path} holds no test")
    claimed = any(_number(root, count) for count in ("failures", "errors"))
    if claimed and all(each.status in (Status.PASS, Status.SKIP) for each in tests):
        raise JunitUnusable(f"the JUnit file {path} counts failures, but none of its tests failed")
    return tests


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


def _parse(path: Path, content: bytes) -> Element:
    def refuse_doctype(*_: object) -> None:
        # Only a DOCTYPE can declare entities, which could fill memory or name other files.
        raise JunitUnusable(f"the JUnit file {path} has a DOCTYPE, which is not allowed")

    builder, parser = TreeBuilder(), expat.ParserCreate()
    parser.StartDoctypeDeclHandler = refuse_doctype
    parser.StartElementHandler = builder.start
    parser.EndElementHandler = builder.end
    parser.CharacterDataHandler = builder.data
    try:
        parser.Parse(content, True)
    except (expat.ExpatError, LookupError, ValueError) as error:  # The last two: its encoding.
        raise JunitUnusable(f"the JUnit file {path} is not valid XML: {error}") from None
    return builder.close()


def _tests(path: Path, root: Element) -> Iterator[Reported]:
    waiting: list[tuple[Element, tuple[str, ...]]] = [(root, ())]
    while waiting:
        element, suites = waiting.pop()
        if element.tag == "testcase":
            yield _report(element, _name(element, suites))
        elif element.tag in _SUITES:
            if len(suites) == limits.JUNIT_DEPTH and element.tag == "testsuite":
                most = limits.JUNIT_DEPTH
                raise JunitUnusable(f"the JUnit file {path} nests suites more than {most} deep")
            if element.tag == "testsuite":
                suites = (*suites, element.get("name", ""))
            if any(child.tag in _FAULTS for child in element):  # As in the suite's own set-up.
                yield _report(element, "::".join(filter(None, [*suites, "(suite)"])))
            waiting += [(child, suites) for child in reversed(element)]


def _name(case: Element, suites: tuple[str, ...]) -> str:
    name, owner = case.get("name", ""), case.get("classname", "")
    # Beside a class, a lone suite adds nothing, and ctest names it after the machine.
    path = [*suites] if len(suites) > 1 or not owner else []
    if owner != name and owner not in path[-1:]:
        path.append(owner)
    return " ".join("::".join(filter(None, [*path, name or "(unnamed)"])).split())


def _report(case: Element, name: str) -> Reported:
    status, message = _outcome(case)
    printed = (each.text or "" for each in case if each.tag in ("system-out", "system-err"))
    log = "\n".join(filter(None, map(str.strip, printed)))
    return Reported(name, status, _number(case, "time"), message, log)


def _outcome(case: Element) -> tuple[Status, str]:
    state = case.get("status", "").lower()
    if faults := [each for each in case if each.tag in _FAULTS]:
        message = "\n\n".join(filter(None, map(_words, faults))) or "failed; its log may say why"
        if all(each.tag == "error" for each in faults):
            return Status.ERROR, message
        return _CTEST_ENDINGS.get(message, Status.FAIL), message
    if state in ("fail", "failed", "failure", "error"):
        return Status.FAIL, f"its status is {state!r}"
    if (skipped := case.find("skipped")) is not None:
        reason = _words(skipped) or "skipped, with no reason given"
        # ctest writes a test that it could not start as skipped, though it counts it as failed.
        if state == "notrun" and case.get("name") == case.get("classname"):
            asked_for = re.match("SKIP_|Disabled", reason)
            return (Status.SKIP, reason) if asked_for else (Status.ERROR, f"not run: {reason}")
        expected = skipped.get("type") == "pytest.xfail"
        return Status.SKIP, f"expected to fail: {reason}" if expected else reason
    result = case.get("result", "")
    if state == "disabled" or result == "suppressed":
        return Status.SKIP, "disabled"
    if state in ("notrun", "skipped") or result == "skipped":
        return Status.SKIP, "skipped, with no reason given"
    return Status.PASS, ""


def _words(element: Element) -> str:
    """gtest repeats the message as the text, and pytest adds a traceback to it."""
    message, text = element.get("message", "").strip(), (element.text or "").strip()
    return text if text.startswith(message) else f"{message}\n{text}".strip()


def _number(element: Element, attribute: str) -> float:
    try:
        value = float(element.get(attribute, ""))
    except ValueError:
        return 0.0
    return value if 0 <= value < math.inf else 0.0


def _with_unique_names(tests: Iterator[Reported]) -> Iterator[Reported]:
    """A later test must not replace an earlier one, whose failure would be lost."""
    uses: dict[str, int] = {}
    for test in tests:
        name = test.name
        while name in uses:
            uses[test.name] += 1
            name = f"{test.name} ({uses[test.name]})"
        uses[name] = 1
        yield replace(test, name=name)
