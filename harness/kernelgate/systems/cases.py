"""Makes cases from what a system's own test runner reported."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

from kernelgate.device.output import shortened
from kernelgate.results.attempts import after_retries
from kernelgate.results.model import AttemptRecord, Case, CaseKey, Status
from kernelgate.results.verdict import Expectation, verdict_of

#: Given the ids of a system's tests, it says which of them are wanted.
Choose = Callable[[Sequence[str]], Sequence[str]]
#: The longest message or log that is kept whole.
_MOST_CHARACTERS = 64_000


@dataclass(frozen=True)
class Report:
    """pytest's report of one phase, as the injected plugin sends it."""

    when: str
    outcome: str
    duration: float
    #: The reason, if the test is expected to fail.
    xfail: str | None
    message: str
    log: str
    subtest: bool = False

    @property
    def cause(self) -> str:
        marked = [line[1:].strip() for line in self.log.splitlines() if line.startswith("E ")]
        return self.message or "\n".join(marked) or self.log

    @property
    def skip_reason(self) -> str:
        reason = self.message.removeprefix("Skipped").removeprefix(": ")
        return reason or "skipped with no reason given"


def make_case(
    key: CaseKey,
    status: Status,
    message: str = "",
    log: str = "",
    duration: float = 0.0,
    expectation: Expectation = Expectation.NONE,
) -> Case:
    verdict = verdict_of(status, expectation)
    return Case(*key, status, verdict, round(duration, 6), _fit(message), log=_fit(log))


def numbered(names: Iterable[str]) -> list[str]:
    """A repeated name gets ` (2)`, since a later test must not replace an earlier one."""
    uses: dict[str, int] = {}
    for given in names:
        name = given
        while name in uses:
            uses[given] += 1
            name = f"{given} ({uses[given]})"
        uses[name] = 1
    return list(uses)


def describe_test(key: CaseKey, reports: Sequence[Report]) -> Case:
    """One case from a test's reports. If pytest counts the test twice, the worse outcome wins."""
    duration = round(sum(report.duration for report in reports), 6)
    # pytest-rerunfailures gives a failed attempt that it repeats the outcome "rerun".
    reruns = [index for index, report in enumerate(reports) if report.outcome == "rerun"]
    retries = [
        AttemptRecord(Status.FAIL if each.when == "call" else Status.ERROR, message=each.cause)
        for each in (reports[index] for index in reruns)
    ]
    # A failed subtest counts in whichever attempt it came, as it does in pytest's exit code.
    last = reruns[-1] if reruns else -1
    counted = [each for n, each in enumerate(reports) if n > last or each.outcome == "failed"]
    return after_own_retries(replace(_outcome(key, counted), duration=duration), retries)


def after_own_retries(case: Case, failures: Sequence[AttemptRecord]) -> Case:
    """A test that passed only when its own runner tried it again is flaky."""
    if not failures or case.status is not Status.PASS or case.verdict.red:
        return case
    failed = [make_case(case.key, each.status, each.message, case.log) for each in failures]
    return after_retries([*failed, case])


def describe_uncollected(key: CaseKey, report: Report) -> Case:
    if report.outcome == "skipped":
        return make_case(key, Status.SKIP, report.skip_reason)
    return make_case(key, Status.ERROR, f"it cannot be collected: {report.cause}", report.log)


def _outcome(key: CaseKey, reports: Sequence[Report]) -> Case:
    failed = [report for report in reports if report.outcome == "failed"]
    for report in failed:
        if report.log.startswith(("[XPASS(strict)]", "Unexpected success")):
            continue
        log = "\n\n".join(each.log for each in failed)
        if report.when == "call":
            return make_case(key, Status.FAIL, report.cause, log)
        return make_case(key, Status.ERROR, f"in {report.when}: {report.cause}", log)
    if failed:
        message = "it passed, but is marked as a strict xfail"
        return make_case(key, Status.PASS, message, expectation=Expectation.FAILURE)
    for report in reports:
        if report.outcome == "skipped" and report.xfail is not None:
            case = make_case(key, Status.FAIL, report.cause, report.log, 0, Expectation.FAILURE)
            return replace(case, known=_fit(report.xfail.removeprefix("reason: ")) or "xfail")
        if report.outcome == "skipped" and not report.subtest:
            return make_case(key, Status.SKIP, report.skip_reason)
    subtests = [report for report in reports if report.subtest]
    if subtests and all(report.outcome == "skipped" for report in subtests):
        return make_case(key, Status.SKIP, f"every subtest skipped: {subtests[0].skip_reason}")
    if any((report.when, report.outcome) == ("call", "passed") for report in reports):
        return make_case(key, Status.PASS)
    return make_case(key, Status.NOT_RUN, "pytest did not call it")


def _fit(text: str) -> str:
    return shortened(text, _MOST_CHARACTERS).strip().encode(errors="backslashreplace").decode()
