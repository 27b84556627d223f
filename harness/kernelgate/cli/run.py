"""`kernelgate run`."""

import gc
from argparse import Namespace

from kernelgate.cli.console import open_console
from kernelgate.cli.cores import usable_cores
from kernelgate.cli.inputs import matrix_from
from kernelgate.plugin.plan import Plan
from kernelgate.plugin.recorder import Recorder
from kernelgate.plugin.session import run_session, stopping_on_signals
from kernelgate.report.files import write_reports
from kernelgate.report.progress import Progress
from kernelgate.report.terminal import print_summary
from kernelgate.results.folder import DEFAULT_OUT, claim_folder
from kernelgate.results.model import Level, Selection
from kernelgate.results.outcome import outcome_of


def main(arguments: Namespace) -> int:
    plan = _plan(arguments)
    gc.freeze()  # Spares every later collection, the one at exit too, the imported modules.
    out = arguments.out or DEFAULT_OUT
    workers = usable_cores() if arguments.workers is None else arguments.workers
    with claim_folder(out), stopping_on_signals(), open_console() as console:
        with Progress(console) as progress:
            recorder = Recorder(plan, progress)
            run_session(recorder, workers)
        results = recorder.results()
        write_reports(results, out)
        print_summary(results, console, out)
    return outcome_of(results).exit_code


def _plan(arguments: Namespace) -> Plan:
    selection = Selection(
        tuple(arguments.target), tuple(arguments.suite), arguments.keyword, tuple(arguments.case)
    )
    return Plan(
        matrix_from(arguments),
        config=arguments.config or "",
        selection=selection,
        level=Level(arguments.level),
        seed=arguments.seed,
    )
