"""What pytest saw, and what the device did, become a case's status."""

import traceback
import unittest
from dataclasses import dataclass, field, replace
from pathlib import Path

import pytest

import kernelgate
from kernelgate.device.api import Evidence
from kernelgate.device.output import shortened
from kernelgate.errors import (
    BuildError,
    DeviceCrash,
    DeviceTimeout,
    KernelgateError,
    LaunchError,
    SanitizerFailure,
)
from kernelgate.plugin.kernels import place_of
from kernelgate.results.failure import further_line, kind_of_error
from kernelgate.results.model import (
    NOT_COLLECTED,
    SKIPPED_BY_CAP,
    SKIPPED_BY_MARKER,
    XFAILED,
    Case,
    CaseKey,
    Status,
)
from kernelgate.results.verdict import Expectation, verdict_of
from kernelgate.run.selection import SkipReason

_STATUSES: tuple[tuple[type[BaseException], Status], ...] = (
    (DeviceCrash, Status.CRASH),
    (DeviceTimeout, Status.TIMEOUT),
    (BuildError, Status.BUILD_ERROR),
    (SanitizerFailure, Status.ERROR),
    (LaunchError, Status.FAIL),
    (AssertionError, Status.FAIL),
    (pytest.fail.Exception, Status.FAIL),
)
_SKIPS = (pytest.skip.Exception, unittest.SkipTest)
_MACHINERY = ("/_pytest/", "/pluggy/", "<frozen importlib", "/importlib/")
_HARNESS = Path(kernelgate.__file__).parent
#: Of a message or a log.
_MOST_CHARACTERS = 64_000
_UNUSED = "the test took `device` and never used it, so it says nothing of this target"
_ONLY_ALLOCATED = "the test only allocated: it launched no kernel, and read no array back"


class OverACap(pytest.skip.Exception):  # type: ignore[misc,name-defined]
    """Skips the launches that a recording's caps left out."""


@dataclass
class Execution:
    """One run of one case."""

    evidence: Evidence = field(default_factory=Evidence)
    skip_reason: SkipReason | None = None
    #: Each exception, with the report of the phase or subtest that raised it.
    raised: list[tuple[BaseException, pytest.TestReport]] = field(default_factory=list)
    #: Of each phase and subtest, as they were made.
    seen: list[pytest.TestReport] = field(default_factory=list)
    #: Of set-up, call and teardown.
    reports: list[pytest.TestReport] = field(default_factory=list)
    #: Whether it is marked xfail(strict=True, raises=BuildError).
    must_not_build: bool = False
    #: Who skipped it once it had started, as `Case.kind` says it.
    skipped_by: str = ""

    def note(self, error: BaseException | None, report: pytest.TestReport) -> None:
        self.seen.append(report)
        if isinstance(error, OverACap):
            self.skipped_by = SKIPPED_BY_CAP
            if isinstance(report.longrepr, tuple):  # pytest puts the class's name first.
                report.longrepr = (*report.longrepr[:2], str(error))
        elif error and _is_a_markers(error):
            self.skipped_by = SKIPPED_BY_MARKER
        if error is None or isinstance(error, _SKIPS):
            error = _unraised_failure(report) or error
        # What a test does after catching its compile-only end rests on results it never got.
        if error and (not self.evidence.stopped_at or isinstance(error, BuildError)):
            self.raised.append((error, report))

    @property
    def subtests(self) -> list[pytest.TestReport]:
        return [each for each in self.seen if not any(each is phase for phase in self.reports)]


def _is_a_markers(error: BaseException) -> bool:
    """Whether pytest raised it for `skip`, `skipif` or `xfail(run=False)`."""
    if not isinstance(error, pytest.skip.Exception | pytest.xfail.Exception):
        return False
    frames = traceback.walk_tb(error.__traceback__)
    return any(
        frame.f_globals.get("__name__") == "_pytest.skipping" for frame, _ in list(frames)[-2:]
    )


def _unraised_failure(report: pytest.TestReport) -> AssertionError | None:
    """A plugin such as pytest-check changes the report, and raises nothing."""
    if report.skipped and hasattr(report, "wasxfail"):
        return AssertionError("a check failed; run it without its xfail marker to see which")
    if report.failed and not _passed_strict_xfail(report):
        return AssertionError(report.longreprtext)
    return None


def _passed_strict_xfail(report: pytest.TestReport) -> bool:
    return report.failed and report.longreprtext.startswith("[XPASS(strict)]")


def describe_execution(key: CaseKey, execution: Execution) -> Case:
    evidence = execution.evidence
    case = Case(
        key.id,
        key.target,
        duration=round(sum(report.duration for report in execution.reports), 6),
        accuracy=tuple(evidence.accuracy),
        built_late=tuple(dict.fromkeys(evidence.built_late)),
        launches=None if evidence.called and not evidence.launches else evidence.launches,
    )
    if skip_reason := execution.skip_reason:
        case = replace(
            case, message=skip_reason.message, gate=skip_reason.gate, kind=skip_reason.kind
        )
        return _judged(case, skip_reason.status, skip_reason.expectation)
    # It starts as not run, and each rule outranks those before it.
    result = case
    for rule in (_completed, _skipped, _failed, _faulted):
        result = rule(case, execution) or result
    return result


def _faulted(case: Case, execution: Execution) -> Case | None:
    fault = execution.evidence.fault
    return _failure(case, fault, execution, Expectation.NONE) if fault else None


def _failed(case: Case, execution: Execution) -> Case | None:
    failures = [each for each in execution.raised if not isinstance(each[0], _SKIPS)]
    for error, report in failures:
        if not hasattr(report, "wasxfail"):
            return _failure(case, error, execution, Expectation.NONE)
    if not failures:
        return None
    error, report = failures[0]
    if case.target is None or execution.evidence.used:
        failure = _failure(case, error, execution, Expectation.FAILURE)
        return replace(failure, known=report.wasxfail or "xfail")
    if isinstance(error, pytest.xfail.Exception):
        case = replace(case, message=XFAILED + report.wasxfail, kind=execution.skipped_by)
        return _judged(case, Status.SKIP)
    return _judged(replace(case, message=_UNUSED), Status.ERROR)


def _skipped(case: Case, execution: Execution) -> Case | None:
    if execution.evidence.stopped_at and not execution.raised:
        return None  # The end of a compile-only case looks like a skip to pytest.
    subtests = execution.subtests
    reports = execution.reports + (subtests if all(each.skipped for each in subtests) else [])
    reasons = [_skip_reason(report) for report in reports if report.skipped]
    if not reasons:
        return None
    return _judged(replace(case, message=reasons[0], kind=execution.skipped_by), Status.SKIP)


def _completed(case: Case, execution: Execution) -> Case:
    """A case passes only on evidence."""
    evidence = execution.evidence
    if not evidence.stopped_at and not any(report.when == "call" for report in execution.reports):
        return case
    expected_to_fail = any(map(_passed_strict_xfail, execution.reports))
    if case.target is not None and not evidence.used:
        return _judged(replace(case, message=_UNUSED), Status.ERROR)
    ran = evidence.launches or evidence.called or evidence.refused
    if evidence.compile_only or (evidence.built and not ran):
        return _unlaunched(case, evidence, expected_to_fail or execution.must_not_build)
    if case.target is not None and not (ran or evidence.read):
        return _judged(replace(case, message=_ONLY_ALLOCATED), Status.ERROR)
    if expected_to_fail:
        case = replace(case, message="it passed, but is marked xfail(strict=True)")
        return _judged(case, Status.PASS, Expectation.FAILURE)
    return _judged(replace(case, message=evidence.remark), Status.PASS)


def _unlaunched(case: Case, evidence: Evidence, expected_to_fail: bool) -> Case:
    count, stop = len(evidence.built), evidence.stopped_at
    if count:
        end = f"stopped before {stop}" if stop else "launched nothing"
        message = f"built {count} program{'s' * (count > 1)}, and {end}"
    elif stop:
        message = f"the target only compiles, and the test built no program before {stop}"
        return _judged(replace(case, message=message), Status.SKIP)
    elif evidence.sources:
        message = "the compiler refused its source, as the test expected"
    else:
        return _judged(replace(case, message=_ONLY_ALLOCATED), Status.ERROR)
    if expected_to_fail:
        case = replace(case, message="it compiles, but is marked xfail(strict=True)")
        return _judged(case, Status.COMPILED, Expectation.FAILURE)
    return _judged(replace(case, message=message), Status.COMPILED)


def describe_collection(key: CaseKey, report: pytest.CollectReport) -> Case:
    """A file or folder that failed, or skipped itself, stands for its tests."""
    case = Case(key.id, None)
    if report.skipped:
        return _judged(replace(case, message=_skip_reason(report)), Status.SKIP)
    log = report.longreprtext
    marked = [line[1:].strip() for line in log.splitlines() if line.startswith("E ")]
    cause = "\n".join(marked) or log
    message = _shortened(f"{NOT_COLLECTED}: {cause}")
    return _judged(replace(case, message=message, log=_shortened(log)), Status.ERROR)


def _judged(case: Case, status: Status, expectation: Expectation = Expectation.NONE) -> Case:
    return replace(case, status=status, verdict=verdict_of(status, expectation))


def _failure(case: Case, error: BaseException, execution: Execution, expected: Expectation) -> Case:
    error, *others = _leaves(error)
    others += [
        leaf
        for raised, report in execution.raised
        if not hasattr(report, "wasxfail")
        for leaf in _leaves(raised)
        if leaf not in others and error not in (leaf, leaf.__cause__, leaf.__context__)
    ]
    # Each is told, or a known first failure would hide the rest.
    further = [
        further_line(_classified(case, each)) for each in others if not isinstance(each, _SKIPS)
    ]
    case = _classified(case, error)
    status = case.status
    printed = dict(section for report in execution.reports for section in report.sections)
    log = [_stack(error), *(f"{title}:\n{text.rstrip()}" for title, text in printed.items())]
    evidence = execution.evidence
    wrong_values = isinstance(error, AssertionError) and (evidence.launches or evidence.called)
    note = evidence.failure_note if wrong_values else ""
    case = replace(
        case,
        message=_shortened("\n".join(filter(None, [case.message, note, *further]))),
        log=_shortened("\n\n".join(filter(None, log))),
        sources=tuple(evidence.sources),
        place=place_of(error, evidence),
    )
    return _judged(case, status, expected)


def _leaves(error: BaseException) -> list[BaseException]:
    if isinstance(error, BaseExceptionGroup):
        return [leaf for each in error.exceptions for leaf in _leaves(each)]
    return [error]


def _classified(case: Case, error: BaseException) -> Case:
    """With the status, kind and extent that the exception gives it."""
    status = next((status for kind, status in _STATUSES if isinstance(error, kind)), Status.ERROR)
    if isinstance(error, pytest.fail.Exception) and _is_pytests_own(error):
        status = Status.ERROR
    return replace(
        case,
        status=status,
        message=_explain(error),
        kind=kind_of_error(error) if status is Status.FAIL else "",
        worst_error=getattr(error, "worst_error", None),
        wrong_elements=getattr(error, "wrong_elements", None),
    )


def _is_pytests_own(error: BaseException) -> bool:
    """pytest also calls `fail` for a test that it cannot run, such as one with a wrong scope."""
    files = [frame.filename for frame in traceback.extract_tb(error.__traceback__)]
    return all(any(part in file for part in (*_MACHINERY, "/plugin/")) for file in files)


def _explain(error: BaseException) -> str:
    if isinstance(error, pytest.PytestUnhandledThreadExceptionWarning) and error.__cause__:
        return f"in a thread: {_explain(error.__cause__)}"
    if isinstance(error, pytest.FixtureLookupError):
        return error.msg or f"there is no fixture {error.argname!r}"
    if isinstance(error, KernelgateError | AssertionError | pytest.fail.Exception) and str(error):
        return "\n".join([str(error).strip(), *getattr(error, "__notes__", ())])
    return "".join(traceback.format_exception_only(error)).strip()


def _stack(error: BaseException) -> str:
    """Where the test stopped. Our own frames matter only if the fault may be ours."""
    explained = isinstance(error, KernelgateError | AssertionError)
    lines = []
    for frame in traceback.extract_tb(error.__traceback__):
        path = Path(frame.filename)
        ours = path.is_relative_to(_HARNESS) and not path.is_relative_to(_HARNESS / "suites")
        if not (explained and ours) and not any(each in frame.filename for each in _MACHINERY):
            lines.append(f"{frame.filename}:{frame.lineno}: in {frame.name}\n    {frame.line}")
    return "\n".join(lines)


def _skip_reason(report: pytest.TestReport | pytest.CollectReport) -> str:
    reason = report.longrepr[2] if isinstance(report.longrepr, tuple) else ""
    return reason.removeprefix("Skipped").removeprefix(": ") or "skipped with no reason given"


def _shortened(text: str) -> str:
    return shortened(text, _MOST_CHARACTERS).encode(errors="backslashreplace").decode()
