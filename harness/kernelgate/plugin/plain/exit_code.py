"""The exit code of a pytest that got none of our options, and so writes no reports."""

import pytest

from kernelgate.plugin.plain.omissions import tell_omissions
from kernelgate.results.model import Case, Results, Run, Selection, TargetRecord
from kernelgate.results.outcome import Problem, outcome_of
from kernelgate.run.messages import FinishedCase
from kernelgate.run.plan import Matrix
from kernelgate.run.targets import probe_targets


class BareExitCode:
    """Skips alone must not exit 0."""

    def __init__(self, matrix: Matrix) -> None:
        self._matrix = matrix
        self._cases: list[Case] = []
        self._targets: dict[str, TargetRecord] = {}
        self._problems: tuple[Problem, ...] = ()

    def add(self, report: pytest.TestReport) -> None:
        if message := FinishedCase.on(report):
            self._cases.append(message.case)
            if message.target:
                self._targets.setdefault(message.target.name, message.target)

    @pytest.hookimpl(trylast=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if session.exitstatus != pytest.ExitCode.OK:
            return
        config = session.config
        unmet = [t for t in self._matrix.targets if not (t.optional or t.name in self._targets)]
        targets = (*self._targets.values(), *probe_targets(unmet))
        run = Run(selection=Selection(keyword=config.option.keyword))
        picked = config.getoption("lf", False) or any("::" in each for each in config.args)
        results = Results(targets, tuple(self._cases), run)
        outcome = outcome_of(tell_omissions(results, config, ["pytest"] if picked else []))
        session.exitstatus, self._problems = int(outcome.exit_code), outcome.problems

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        for problem in self._problems:
            terminalreporter.write_line(f"kernelgate: {problem.message}", red=True)
