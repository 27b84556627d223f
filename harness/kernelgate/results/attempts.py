"""`--repeat` and `--retries`, for suites and systems alike."""

from collections.abc import Sequence
from dataclasses import replace

from kernelgate.results.model import AttemptRecord, Case, Policy, Status, Verdict
from kernelgate.results.verdict import Expectation, verdict_of


class Attempts:
    """One case's runs. An attempt is up to `repeat` runs, and ends at its first regression."""

    def __init__(self, policy: Policy) -> None:
        self._policy = policy
        self._runs = 0
        #: The present attempt's runs, each with its number among all runs.
        self._repeats: list[tuple[int, Case]] = []
        #: For each finished attempt, the run that speaks for it.
        self._attempts: list[tuple[int, Case]] = []

    def add(self, case: Case) -> bool:
        """Take a run that has its verdict, and say whether the case must run again."""
        repeats, policy = self._repeats, self._policy
        if repeats and case.status not in (Status.PASS, Status.COMPILED):
            case = noted(case, f"That was repetition {len(repeats) + 1} of {policy.repeat}.")
        repeats.append((self._runs, case))
        self._runs += 1
        failed = case.verdict is Verdict.REGRESSION
        if not failed and case.status.tried and len(repeats) < policy.repeat:
            return True
        # Short of a regression, a known failure speaks for the passes.
        telling = (Verdict.REGRESSION, Verdict.KNOWN, Verdict.FLAKY)
        number, chosen = next((r for r in repeats[::-1] if r[1].verdict in telling), repeats[0])
        duration = round(sum(each.duration for _, each in repeats), 6)
        self._attempts.append((number, replace(chosen, duration=duration)))
        repeats.clear()
        return failed and len(self._attempts) <= policy.retries

    @property
    def retrying(self) -> bool:
        """Whether the next run starts a new attempt."""
        return bool(self._attempts) and not self._repeats

    @property
    def result(self) -> Case | None:
        """None until an attempt is finished."""
        return after_retries([case for _, case in self._attempts]) if self._attempts else None

    @property
    def shown_run(self) -> int:
        """The number of the run whose outcome the result has."""
        flaky = self.result and self.result.verdict is Verdict.FLAKY
        return self._attempts[-1 if flaky else 0][0]


def after_retries(attempts: Sequence[Case]) -> Case:
    """All but the last failed. The first failure is the one that is reported."""
    first, last = attempts[0], attempts[-1]
    if len(attempts) == 1:
        return first
    whole = replace(
        first,
        duration=sum(case.duration for case in attempts),
        attempts=tuple(
            AttemptRecord(each.status, each.duration, each.message) for each in attempts
        ),
    )
    if last.verdict.red or last.status not in (Status.PASS, Status.COMPILED):
        return whole
    return replace(whole, status=last.status, verdict=verdict_of(last.status, Expectation.RETRY))


def noted(case: Case, note: str) -> Case:
    return replace(case, message=f"{case.message}\n{note}")
