"""Making pytest's own output agree with a case's verdict."""

import copy

import pytest

from kernelgate.results.model import Case, Status, TargetRecord, Verdict
from kernelgate.results.outcome import target_problems


def show_verdict(
    case: Case,
    target: TargetRecord | None,
    reports: list[pytest.TestReport],
    exit_code_is_ours: bool,
) -> None:
    """Where the exit code is pytest's, a fault of the environment must fail the cases."""
    main = reports[-2]  # The call, or the set-up if there was none.
    failed = [report for report in reports if report.failed]
    if target and not exit_code_is_ours and (problems := target_problems(target)):
        _fail(reports, "\n".join(problems))
    elif target and case.verdict is Verdict.UNAVAILABLE:
        _skip(main, f"{case.message}: {target.reason}")
    elif case.verdict.red and failed:
        if "\n" in case.message and case.message not in failed[0].longreprtext:
            failed[0].sections.append(("Kernelgate", case.message))
    elif case.verdict.red:
        _fail(reports, case.message)
    elif case.verdict is Verdict.KNOWN:
        for report in failed:
            report.outcome, report.wasxfail = "skipped", case.known
    elif case.status is Status.COMPILED or (case.status is Status.SKIP and not main.skipped):
        for report in reports:  # Whatever pytest saw, it neither passed nor failed.
            if report.failed or report.skipped:
                report.outcome, report.longrepr = "passed", None
        compiled = "compiled, not run: " if case.status is Status.COMPILED else ""
        _skip(main, compiled + case.message)


def _skip(report: pytest.TestReport, reason: str) -> None:
    file, line, _ = report.location
    report.outcome, report.longrepr = "skipped", (file, (line or 0) + 1, reason)
    vars(report).pop("wasxfail", None)


def _fail(reports: list[pytest.TestReport], message: str) -> None:
    report = reports[-2]
    if report.when == "setup" and not report.failed:
        # VS Code shows no result for a set-up that failed without an exception.
        setup, report = report, copy.copy(report)
        setup.outcome, setup.longrepr = "passed", None
        vars(setup).pop("wasxfail", None)
        report.when, report.duration = "call", 0
        reports.insert(-1, report)
    report.outcome, report.longrepr = "failed", message
    vars(report).pop("wasxfail", None)
