"""What a whole run means: its exit code, and the reasons for it."""

from dataclasses import dataclass
from enum import IntEnum

from kernelgate.results.model import Case, Results, TargetState


class ExitCode(IntEnum):
    GREEN = 0
    RED = 1
    USAGE = 2
    ENVIRONMENT = 3


@dataclass(frozen=True)
class Problem:
    """A fault of the environment. It belongs to no case, and keeps the run from being green."""

    target: str | None
    message: str


@dataclass(frozen=True)
class Outcome:
    red_cases: tuple[Case, ...]
    problems: tuple[Problem, ...]

    @property
    def exit_code(self) -> ExitCode:
        if self.red_cases:
            return ExitCode.RED
        return ExitCode.ENVIRONMENT if self.problems else ExitCode.GREEN


def outcome_of(results: Results) -> Outcome:
    red_cases = tuple(case for case in results.cases if case.verdict.red)
    return Outcome(red_cases, tuple(_problems(results)))


def _problems(results: Results) -> list[Problem]:
    exercised = {case.target for case in results.cases if case.target and case.status.ran}
    problems = []
    for target in results.targets:
        messages = [f"{target.name}: {problem}" for problem in target.problems]
        if not target.optional and target.state is TargetState.UNAVAILABLE:
            messages.append(f"required target {target.name} is unavailable: {target.reason}")
        elif not target.optional and exercised and target.name not in exercised:
            messages.append(f"required target {target.name} ran no case")
        problems += [Problem(target.name, message) for message in messages]
    if not exercised:
        why = "on any target" if results.cases else "because none was selected"
        problems.append(Problem(None, f"no case ran {why}"))
    if results.run.interrupted:
        problems.append(Problem(None, "the run was interrupted"))
    return problems
