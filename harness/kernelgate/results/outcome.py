"""What a whole run means: its exit code, and the reasons for it."""

from dataclasses import dataclass
from enum import IntEnum

from kernelgate.results.coverage import Coverage, Mutation
from kernelgate.results.model import (
    Case,
    Results,
    Run,
    Status,
    TargetRecord,
    TargetState,
    Verdict,
    names_in_system,
    names_of,
)
from kernelgate.results.systems import shortfalls


class ExitCode(IntEnum):
    GREEN = 0
    RED = 1
    USAGE = 2
    ENVIRONMENT = 3


@dataclass(frozen=True)
class Problem:
    """A fault that belongs to no case, and keeps the run from being green."""

    target: str | None
    message: str
    #: Whether the tests are at fault, and not the environment.
    red: bool = False


@dataclass(frozen=True)
class Outcome:
    red_cases: tuple[Case, ...]
    problems: tuple[Problem, ...]

    @property
    def exit_code(self) -> ExitCode:
        if self.red_cases or any(problem.red for problem in self.problems):
            return ExitCode.RED
        return ExitCode.ENVIRONMENT if self.problems else ExitCode.GREEN


def outcome_of(results: Results) -> Outcome:
    red_cases = tuple(case for case in results.cases if is_red(case, results.run))
    return Outcome(red_cases, tuple(_problems(results)))


def is_red(case: Case, run: Run) -> bool:
    return case.verdict.red or (run.policy.fail_on_flaky and case.verdict is Verdict.FLAKY)


def target_problems(target: TargetRecord) -> list[str]:
    """The faults of the environment that show before any case runs."""
    messages = [f"{target.name}: {problem}" for problem in target.problems]
    if not target.optional and target.state is TargetState.UNAVAILABLE:
        messages.append(f"required target {target.name} is unavailable: {target.reason}")
    return messages


def _unmatched_cases(results: Results) -> list[str]:
    if not (asked := results.run.selection.cases):
        return []
    systems = {system.name for system in results.run.systems}
    found: set[str] = set()
    for case in results.cases:
        found.update(names_in_system(case.id) if case.suite in systems else names_of(case.id))
    return [f"--case {name!r} matches no case" for name in asked if name not in found]


def _problems(results: Results) -> list[Problem]:
    run = results.run
    problems = [Problem(None, message) for message in run.problems]
    for target in results.targets:
        problems += [Problem(target.name, message) for message in target_problems(target)]
    # What one shard lacks may be in another, so the merge is judged on that.
    whole = run.shard is None or run.shard.count == 1
    if whole:
        problems += [Problem(*each) for each in shortfalls(results)] + _absences(results)
    if run.interrupted:
        problems.append(Problem(None, "the run was interrupted"))
    if whole:
        problems += _too_little_coverage(results, complete=not problems)
    if results.mutation:
        problems += _too_few_killed(results.mutation)
    return problems


def _too_few_killed(mutation: Mutation) -> list[Problem]:
    score, floor = mutation.score, mutation.fail_under
    if not score.total:
        return [Problem(None, "no mutant was judged")]
    if score.percent >= floor:
        return []
    killed = f"{score} of the mutants were killed ({score.hit:,} of {score.total:,})"
    return [Problem(None, f"{killed}, which is below --fail-under {floor:g}", red=True)]


def _too_little_coverage(results: Results, complete: bool) -> list[Problem]:
    """An incomplete run might have reached more, so it is not red for this."""
    if (floor := results.run.policy.coverage_fail_under) is None:
        return []
    lines, flag = (results.coverage or Coverage()).line_tally, f"--coverage-fail-under {floor:g}"
    if not lines.total:
        why = "it takes --coverage, and a kernel that is built on an llvm target"
        return [Problem(None, f"{flag} has no coverage to judge: {why}")]
    if lines.percent >= floor:
        return []
    reached = f"{lines} of the kernels' lines were reached ({lines.hit:,} of {lines.total:,})"
    return [Problem(None, f"{reached}, which is below {flag}", red=complete)]


def _absences(results: Results) -> list[Problem]:
    compilers = {target.name for target in results.targets if target.compile_only}
    # Where a target has tests, building files does not stand in for running them.
    compilers |= {case.target for case in results.cases if case.target} - {
        case.target for case in results.cases if not case.builds_a_file
    }
    exercised = {
        case.target
        for case in results.cases
        if case.target and (case.status.tried if case.target in compilers else case.status.ran)
    }
    problems = [
        Problem(target.name, f"required target {target.name} ran no case")
        for target in results.targets
        if not target.optional and target.state is TargetState.READY
        if exercised and target.name not in exercised
        if not _had_no_file_to_build([case for case in results.cases if case.target == target.name])
    ]
    problems += [Problem(None, message) for message in _unmatched_cases(results)]
    if not results.run.selection.narrowed:
        # A system that launches nothing is judged by its `min_launches`.
        systems = {system.name for system in results.run.systems}
        cases = [c for c in results.cases if c.launches != 0 or c.suite not in systems]
        problems += [
            Problem(target.name, f"required target {target.name} launched no kernel")
            for target in results.targets
            if target.name in exercised and not (target.optional or target.name in compilers)
            if _launched_none([case for case in cases if case.target == target.name])
        ]
    if not (exercised or _names_only_host_tests(results)):
        selected = results.cases or results.run.systems
        why = "on any target" if selected else "because none was selected"
        problems.append(Problem(None, f"no case ran {why}"))
    return problems


def _had_no_file_to_build(cases: list[Case]) -> bool:
    """As an OpenCL target has in a folder of CUDA files."""
    return bool(cases) and all(
        case.builds_a_file and case.status is Status.SKIP and not case.known for case in cases
    )


def _launched_none(cases: list[Case]) -> bool:
    """Tests that all pass by copying arrays have no kernel to launch, and left none out."""
    counted = all(case.launches == 0 for case in cases if case.status.ran)
    return counted and not all(case.status is Status.PASS for case in cases)


def _names_only_host_tests(results: Results) -> bool:
    """As the rerun command of a test without `device` does."""
    passed = any(case.status is Status.PASS for case in results.cases)
    return passed and bool(results.run.selection.cases) and not any(c.target for c in results.cases)
