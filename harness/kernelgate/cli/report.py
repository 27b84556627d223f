"""`kernelgate report`."""

import os
import sys
from argparse import Namespace
from dataclasses import replace
from pathlib import Path

from kernelgate.backends import descriptors
from kernelgate.cli.common import open_console
from kernelgate.config.model import Target
from kernelgate.config.suites import bundled_suites
from kernelgate.errors import ConfigError
from kernelgate.matrix import load_matrix
from kernelgate.report.files import FORMATS, report_names, write_reports
from kernelgate.report.github import publish
from kernelgate.report.terminal import print_summary
from kernelgate.results.file import RESULTS_FILE, load_results
from kernelgate.results.folder import JOURNAL_FILE, claim_folder, clear_reports, set_aside
from kernelgate.results.merge import absent_targets, merge, owed_targets, require
from kernelgate.results.model import Results
from kernelgate.results.outcome import outcome_of


def main(arguments: Namespace) -> int:
    required = [] if arguments.config is None else _required_targets(Path(arguments.config))
    files = [_results_file(path) for path in arguments.runs]
    results = require(
        merge([load_results(file) for file in files]),
        {target.name: target.backend for target in required},
        to_run=[target.name for target in required if not target.compile_only],
    )
    if arguments.config is None:
        results = require(results, owed_targets(results))
        if absent := ", ".join(absent_targets(results)):
            why = "if a job was to run that, pass --config"
            print(f"kernelgate: the config also requires {absent}; {why}", file=sys.stderr)
    if arguments.coverage_fail_under is not None:
        policy = replace(results.run.policy, coverage_fail_under=arguments.coverage_fail_under)
        results = replace(results, run=replace(results.run, policy=policy))
    with claim_folder(arguments.out), open_console() as console:
        for note in _write(results, arguments.out, files):
            print(f"kernelgate: {note}", file=sys.stderr)
        taken = publish(results, os.environ, console.file)
        print_summary(results, console, arguments.out, verbose=arguments.verbose, rows_taken=taken)
    return outcome_of(results).exit_code


def _required_targets(config: Path) -> list[Target]:
    # Only the file's targets count. The machine that merges need not have the file's suites,
    # which naming a bundled one overrides, and its environment must not narrow the targets.
    suites = [bundled_suites()[0].name]
    matrix = load_matrix(config, descriptors(), suites=suites, environ={}, cwd=Path.cwd())
    return [target for target in matrix.targets if not target.optional]


def _results_file(path: Path) -> Path:
    file = path / RESULTS_FILE if path.is_dir() else path
    if not file.exists() and (path / JOURNAL_FILE).exists():
        raise ConfigError(f"{path} has no results: its run has not ended, or needs --resume")
    return file


def _write(results: Results, out: Path, inputs: list[Path]) -> list[str]:
    # An input is never removed, only replaced at once, so that a kill cannot lose it.
    read = {file.resolve() for file in inputs}
    notes = set_aside(out, report_names(results, out))
    notes += clear_reports(out, [name for name in FORMATS if (out / name).resolve() not in read])
    write_reports(results, out)
    return notes
