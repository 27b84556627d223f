"""What tells one failure from another: its kind, its symptom and its extent.

Cases of systems, and some stored results, have no `kind` or `wrong_elements`. So the symptom rests
on the message and the log, and the other two are read from the message where they are missing.
"""

import hashlib
import re
from dataclasses import replace
from enum import StrEnum

from kernelgate.errors import DeviceLost, LaunchError, MemoryDamage, Mismatch, SanitizerFinding
from kernelgate.results.model import Case, Status, Verdict


class FailureKind(StrEnum):
    """The ways to have the status `fail`."""

    WRONG_RESULT = "wrong-result"
    ASSERTION = "assertion"
    LAUNCH_ERROR = "launch-error"
    DEVICE_LOST = "device-lost"
    STRAY_WRITE = "stray-write"
    SANITIZER_FINDING = "sanitizer-finding"


FAILURES = (Status.FAIL, Status.BUILD_ERROR, Status.CRASH, Status.TIMEOUT)
#: An entry that means an ordinary failure must not excuse these.
GRAVE = (FailureKind.STRAY_WRITE, FailureKind.SANITIZER_FINDING)

#: Starts the line that says how a case departs from its entry.
DEPARTS = "not the known failure at "
_REMARK = re.compile(rf"\n?^(?:{DEPARTS}|That was repetition \d).*", re.MULTILINE)
_FURTHER = re.compile(
    r"\n?^Also (fail|build-error|crash|timeout|error)(?: \(([a-z-]+)\))?: (.*)", re.M
)
_FINDING = re.compile(r"[^:]+? in kernel '[^']*'(?= at |$)|sanitizer finding[^;]*")
_MEMORY = re.compile(r", on [^,']*'[^']*'")
_STRAY_WRITE = re.compile(r" wrote outside .*(?:the end|the start)$|^memory damage;")
_STOPPED_WRITE = "out-of-bounds write in kernel "
#: As `assert_close`, numpy and PyTorch count, and as `further_line` does.
_COUNT = re.compile(
    r"(?<![\d,])(\d[\d,]{0,20}) (?:of [\d,]+ values? (?:are|is) |wrong elements)"
    r"|Mismatched elements: (\d{1,20}) /"
)
_FRAME = re.compile(r"^(\S.*):\d+: in \S+\n {4}(.*)", re.MULTILINE)
_DIAGNOSTIC = re.compile(r"\berror\b[^:\n]{0,20}:.*|undefined reference.*")
_WORD = re.compile(r"[^\s'\"():,]+")
#: Addresses, positions in a source, dates and durations.
_INCIDENTAL = re.compile(
    r"\b0x[0-9a-f]{9,}\b|(?<=[A-Za-z>])(?::\d+)+|(?<=\w)\(\d+\)(?=:)|\b\d{4}-\d\d-\d\dT?"
    r"|\d\d:\d\d:\d\d[.\d]*|(?<![\d.])[\d.]+ ?(?:[mnuµ]?s|sec|seconds)\b"
)
_NUMBER = re.compile(r"-?\b\d(?:[\w.,+-]*\w)?")
_LONGEST_SYMPTOM = 240
_KINDS = (
    (SanitizerFinding, FailureKind.SANITIZER_FINDING),
    (MemoryDamage, FailureKind.STRAY_WRITE),
    (DeviceLost, FailureKind.DEVICE_LOST),
    (LaunchError, FailureKind.LAUNCH_ERROR),
    (Mismatch, FailureKind.WRONG_RESULT),
)


def kind_of_error(error: BaseException) -> str:
    """For an exception that gives the status `fail`."""
    kinds = (kind for each, kind in _KINDS if isinstance(error, each))
    return next(kinds, FailureKind.ASSERTION).value


def kind_of_failure(case: Case) -> str:
    """A `FailureKind`. Empty if the status is not `fail`, or nothing says."""
    if case.status is not Status.FAIL:
        return ""
    if case.kind:
        return case.kind
    headline = _headline(case)
    if _STRAY_WRITE.search(headline):
        return FailureKind.STRAY_WRITE.value
    return FailureKind.SANITIZER_FINDING.value if _FINDING.match(headline) else ""


def is_stray_write(case: Case) -> bool:
    """Whether guard zones saw it afterwards, or a check stopped it."""
    kind = kind_of_failure(case)
    stopped = kind == FailureKind.SANITIZER_FINDING and _headline(case).startswith(_STOPPED_WRITE)
    return stopped or kind == FailureKind.STRAY_WRITE


def wrong_elements_of(case: Case) -> int | None:
    if case.status is not Status.FAIL:
        return None
    if case.wrong_elements is not None:
        return case.wrong_elements
    found = _COUNT.search(_own_message(case))
    return int((found[1] or found[2]).replace(",", "")) if found else None


def symptom_of(case: Case, *, numbers: bool = True) -> str:
    """One line that is the same whenever, and on whatever machine, the same failure shows."""
    parts = [_own_symptom(case)]
    parts += [f"also {_steady(each.message)}" for each in further_failures(case)]
    text = " ".join("; ".join(parts).split()) or "no message"
    text = text if numbers else _NUMBER.sub("#", text)
    text = "".join(each if each.isprintable() else "?" for each in text)
    if len(text) <= _LONGEST_SYMPTOM:
        return text
    return f"{text[:_LONGEST_SYMPTOM]}... {hashlib.sha256(text.encode()).hexdigest()[:8]}"


def further_line(failure: Case) -> str:
    """The line of a case's message for a failure after its first, such as a subtest's."""
    kind = f" ({failure.kind})" if failure.kind else ""
    headline, count = _headline(failure), wrong_elements_of(failure)
    extent = "" if count is None or _COUNT.search(headline) else f" ({count} wrong elements)"
    return f"Also {failure.status}{kind}: {headline}{extent}"


def further_failures(case: Case) -> list[Case]:
    """The reverse of `further_line`."""
    bare = Case(case.id, case.target)
    return [
        replace(bare, status=Status(status), kind=kind, message=message)
        for status, kind, message in _FURTHER.findall(case.message)
    ]


def failing_attempt(case: Case) -> Case:
    """A flaky case ends as a pass, so its cause is in its first attempt."""
    if case.verdict is Verdict.FLAKY and case.attempts:
        return replace(case, status=case.attempts[0].status, message=case.attempts[0].message)
    return case


def first_failure(case: Case) -> Case:
    """Without what its message says of further failures, and of known ones."""
    return replace(case, message=_FURTHER.sub("", _REMARK.sub("", case.message)))


def _own_symptom(case: Case) -> str:
    message, headline, kind = _own_message(case), _headline(case), kind_of_failure(case)
    if case.status is Status.BUILD_ERROR:
        errors = sorted(set(map(_steady, _DIAGNOSTIC.findall(message))))
        return "; ".join(errors) or _steady(headline)
    if case.status is not Status.FAIL:
        return _steady(headline)
    if kind == FailureKind.SANITIZER_FINDING:
        if not (found := _FINDING.match(headline)):
            return _steady(headline)
        return found[0] + (memory[0] if (memory := _MEMORY.search(headline)) else "")
    if kind == FailureKind.STRAY_WRITE:
        return "; ".join(filter(_STRAY_WRITE.search, message.splitlines())) or _steady(headline)
    # Two checks of one test may fail in the same words, so the statements count too.
    file = case.id.partition("::")[0].rpartition("/")[2]
    frames = _FRAME.findall(case.log)
    statements = " > ".join(line for path, line in frames if path.rpartition("/")[2] == file)
    if case.worst_error is not None or wrong_elements_of(case) is not None:
        # Its extent is compared by size, so neither a count nor its verb belongs here.
        said = re.sub(r"\bvalues? is\b", "values are", _NUMBER.sub("#", _steady(headline)))
    else:
        said = _steady(headline if statements else message)
    return f"{said} at {statements}" if statements else said


def _own_message(case: Case) -> str:
    return first_failure(case).message.strip()


def _headline(case: Case) -> str:
    return _own_message(case).partition("\n")[0]


def _steady(text: str) -> str:
    def without_path(word: re.Match[str]) -> str:
        is_path = word[0].count("/") > 1 or (word[0].startswith("/") and len(word[0]) > 1)
        return "PATH" if is_path else word[0]

    return _INCIDENTAL.sub("#", _WORD.sub(without_path, text))


def without_numbers(text: str) -> str:
    """What the messages of one fault share, whichever values met it."""
    return _NUMBER.sub("#", text)
