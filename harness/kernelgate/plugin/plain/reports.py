"""Reports and the exit code under plain pytest."""

import contextlib
import io
import signal
from pathlib import Path

import pytest
from rich.console import Console

from kernelgate.errors import ConfigError
from kernelgate.known.matching import Baseline
from kernelgate.plugin.plain.omissions import tell_early_stop, tell_omissions
from kernelgate.report.files import FORMATS, write_after_run
from kernelgate.report.terminal import print_summary
from kernelgate.results.folder import DEFAULT_OUT, claim_folder, clear_reports
from kernelgate.results.model import Results
from kernelgate.results.outcome import outcome_of
from kernelgate.run.messages import Listing
from kernelgate.run.recorder import Recorder


class Reporting:
    def __init__(self, config: pytest.Config, recorder: Recorder) -> None:
        self._recorder = recorder
        self._out = config.invocation_params.dir / Path(config.option.kg_out or DEFAULT_OUT)
        self._results: Results | None = None
        self._written: Path | None = None
        self._picked_by: tuple[str, ...] = ()
        try:
            stack = contextlib.ExitStack()
            config.add_cleanup(stack.close)
            stack.enter_context(claim_folder(self._out))
            for note in clear_reports(self._out, FORMATS):
                recorder.note(note)
        except ConfigError as error:
            message = str(error).replace("another --out", "another --kg-out")
            raise pytest.UsageError(f"kernelgate: {message}") from None
        signal.signal(signal.SIGTERM, signal.default_int_handler)

    def expect(self, listing: Listing) -> None:
        self._picked_by = listing.picked_by
        self._recorder.expect(listing)

    @pytest.hookimpl(trylast=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if session.exitstatus == pytest.ExitCode.USAGE_ERROR:
            return
        config = session.config
        recorded = self._recorder.results()
        told = tell_omissions(recorded, config, self._picked_by)
        baseline = Baseline(self._recorder.plan.matrix.known)
        self._results = baseline.judge_files(told, filtered=told.run.notes != recorded.run.notes)
        if why := session.shouldfail or session.shouldstop:
            self._results = tell_early_stop(self._results, str(why))
        self._results, self._written = write_after_run(self._results, self._out)
        if session.exitstatus in (pytest.ExitCode.OK, pytest.ExitCode.NO_TESTS_COLLECTED):
            session.exitstatus = int(outcome_of(self._results).exit_code)
            terminal = config.pluginmanager.get_plugin("terminalreporter")
            if session.exitstatus and terminal and terminal.no_summary:
                # PyCharm passes --no-summary, and nothing else would explain the exit code.
                self.pytest_terminal_summary(terminal)

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        if self._results:
            text = io.StringIO()
            verbose = terminalreporter.verbosity > 0
            print_summary(self._results, Console(file=text), self._written, verbose=verbose)
            terminalreporter.section("kernelgate")
            terminalreporter.write(text.getvalue())
