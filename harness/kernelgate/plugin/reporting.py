"""Reports and the exit code under plain pytest."""

import contextlib
import io
import signal
from pathlib import Path

import pytest
from rich.console import Console

from kernelgate.errors import ConfigError
from kernelgate.plugin.recorder import Recorder
from kernelgate.report.files import FORMATS, write_reports
from kernelgate.report.terminal import print_summary
from kernelgate.results.folder import DEFAULT_OUT, claim_folder, clear_reports
from kernelgate.results.model import Results
from kernelgate.results.outcome import outcome_of


class Reporting:
    def __init__(self, config: pytest.Config, recorder: Recorder) -> None:
        self._recorder = recorder
        self._out = config.invocation_params.dir / Path(config.option.kg_out or DEFAULT_OUT)
        self._results: Results | None = None
        try:
            stack = contextlib.ExitStack()
            config.add_cleanup(stack.close)
            stack.enter_context(claim_folder(self._out))
            for note in clear_reports(self._out, FORMATS):
                recorder.note(note)
        except ConfigError as error:
            raise pytest.UsageError(f"kernelgate: {error}") from None
        signal.signal(signal.SIGTERM, signal.default_int_handler)

    @pytest.hookimpl(trylast=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if session.exitstatus == pytest.ExitCode.USAGE_ERROR:
            return
        self._results = self._recorder.results()
        write_reports(self._results, self._out)
        if session.exitstatus in (pytest.ExitCode.OK, pytest.ExitCode.NO_TESTS_COLLECTED):
            session.exitstatus = int(outcome_of(self._results).exit_code)

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        if self._results:
            text = io.StringIO()
            print_summary(self._results, Console(file=text), self._out)
            terminalreporter.section("kernelgate")
            terminalreporter.write(text.getvalue())
