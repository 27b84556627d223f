"""JUnit as most tools write it. A tool's own dialect overrides what differs."""

import re
from dataclasses import dataclass
from xml.etree.ElementTree import Element

from kernelgate.results.model import AttemptRecord, Status

SUITES = ("testsuites", "testsuite")
_FAILURE_TAGS = ("failure", "error")
NO_REASON = "skipped, with no reason given"
#: The failed attempts of a test that its runner tried again, as Surefire and nextest write them.
_RETRIES = {
    "flakyFailure": Status.FAIL,
    "flakyError": Status.ERROR,
    "rerunFailure": Status.FAIL,
    "rerunError": Status.ERROR,
}


@dataclass(frozen=True)
class Invocation:
    """What is known of a command beside its JUnit file."""

    #: Its words, joined by spaces, so that a shell's `-c` text can be searched too.
    command: str = ""
    #: None if it was still running.
    code: int | None = 0
    #: Without colours.
    printed: str = ""
    #: A finding of Kernelgate's explains the code, though the tool knows of no failure.
    ended_by_finding: bool = False


@dataclass(frozen=True)
class Result:
    status: Status
    message: str = ""
    #: If the tool itself tolerates the failure, why.
    tolerated: str = ""


class Dialect:
    #: What the runner exits with when tests failed, and nothing else did. 101 is that of
    #: `cargo test`, and 201 that of Boost.Test.
    failure_codes: tuple[int, ...] = (1, 101, 201)
    #: A regular expression for the options that end a run at a failure.
    stop_options = "--?fail-?fast|--bail|--stop-on-failure|--abort-after"

    def __init__(self, root: Element, invocation: Invocation) -> None:
        self.root = root
        self.invocation = invocation

    @staticmethod
    def recognises(root: Element) -> bool:
        """Whether this is the tool's file."""
        return root.tag in SUITES

    def outcome(self, case: Element) -> Result:
        state, result = case.get("status", "").lower(), case.get("result", "")
        if faults := failures_of(case):
            message = "\n\n".join(filter(None, map(message_of, faults)))
            status = Status.ERROR if all(each.tag == "error" for each in faults) else Status.FAIL
            return Result(status, message or "failed; its log may say why")
        if state in ("fail", "failed", "failure", "error"):
            return Result(Status.FAIL, f"its status is {state!r}")
        if (skipped := case.find("skipped")) is not None:
            return Result(Status.SKIP, message_of(skipped) or NO_REASON)
        if state == "disabled" or result == "suppressed":
            return Result(Status.SKIP, "disabled")
        if state in ("notrun", "skipped") or result == "skipped":
            return Result(Status.SKIP, NO_REASON)
        return Result(Status.PASS)

    def is_test(self, element: Element) -> bool:
        return element.tag == "testcase"

    def retries(self, case: Element) -> tuple[AttemptRecord, ...]:
        return tuple(
            AttemptRecord(_RETRIES[child.tag], message=message_of(child) or "failed")
            for child in case
            if child.tag in _RETRIES
        )

    def explains(self, code: int) -> bool:
        """Whether failed tests alone would give this exit code."""
        return code in self.failure_codes

    def doubt(self) -> str:
        """Given that a test failed, why the file may be incomplete. Empty if it is complete."""
        option = rf"(?<![\w-])(?:{self.stop_options})(?![\w-]|=(?:0|false)\b)"
        if found := re.search(option, self.invocation.command):
            return stopped_by(found[0])
        return ""


def stopped_by(option: str) -> str:
    return f"`{option}` ends the run at a failure, so tests may not have run; leave it out"


def failures_of(element: Element) -> list[Element]:
    return [child for child in element if child.tag in _FAILURE_TAGS]


def message_of(element: Element) -> str:
    """gtest repeats the message as the text, and pytest adds a traceback to it."""
    message = element.get("message", "").strip()
    text = (element.text or "").strip() or element.findtext("stackTrace", "").strip()
    return text if text.startswith(message) else f"{message}\n{text}".strip()
