"""`kernelgate mutate`."""

import os
import time
from argparse import Namespace
from dataclasses import replace
from pathlib import Path

from kernelgate.cli.common import matrix_from, open_console, usable_cores
from kernelgate.mutation import stryker, terminal
from kernelgate.mutation.mutants import Mutant, find_mutants
from kernelgate.mutation.selection import MutantSelection, find_commit
from kernelgate.mutation.session import MutationRun, mutable_part, summarise
from kernelgate.report.console import Printer
from kernelgate.report.files import FORMATS, write_after_run
from kernelgate.report.github import publish
from kernelgate.report.progress import Progress
from kernelgate.report.terminal import print_summary
from kernelgate.results.coverage import project_root
from kernelgate.results.file import replace_file
from kernelgate.results.folder import DEFAULT_OUT, claim_folder, clear_reports, set_aside
from kernelgate.results.model import Level, Policy, Selection
from kernelgate.results.outcome import ExitCode, outcome_of
from kernelgate.run.plan import Plan
from kernelgate.run.session import (
    check_runnable,
    finish_undisturbed,
    run_suites,
    stopping_on_signals,
)


def main(arguments: Namespace) -> int:
    plan = _plan(arguments)
    check_runnable(plan)
    out, root = arguments.out or DEFAULT_OUT, project_root(plan.root)
    earlier = arguments.survivors
    if earlier and earlier.is_dir():
        earlier /= stryker.MUTANTS_FILE
    selection = MutantSelection(
        root,
        arguments.file,
        None if arguments.since is None else find_commit(root, arguments.since),
        stryker.read_unnoticed(earlier) if earlier else None,
    )
    workers = usable_cores() if arguments.workers is None else arguments.workers
    with claim_folder(out), stopping_on_signals(), open_console() as console:
        notes = _clear(out, earlier)
        with Progress(console) as progress:
            run = MutationRun(plan, progress)
            for note in notes:
                run.note(note)
            run_suites(run, workers)
        printer, started = Printer(console), time.monotonic()
        if mutants := _choose(run, selection):
            with terminal.progress(printer, len(mutants)) as advance:
                run.judge(mutants, max(workers, 1), arguments.budget, advance)
        finish_undisturbed()
        results = run.results()
        if mutants:
            terminal.print_survivors(printer, run.judged, time.monotonic() - started)
            replace_file(out / stryker.MUTANTS_FILE, stryker.render(run.judged, root))
            mutation = replace(summarise(run.judged), fail_under=arguments.fail_under or 0.0)
            results = replace(results, mutation=mutation)
        results, folder = write_after_run(results, out)
        taken = publish(results, os.environ, console.file)
        print_summary(results, console, folder, verbose=arguments.verbose, rows_taken=taken)
    return outcome_of(results).exit_code


def _plan(arguments: Namespace) -> Plan:
    return Plan(
        mutable_part(matrix_from(arguments)),
        config=arguments.config or "",
        selection=Selection(tuple(arguments.target), tuple(arguments.suite), arguments.keyword),
        level=Level(arguments.level),
        seed=arguments.seed,
        policy=Policy(known=tuple(arguments.known)),
    )


def _clear(out: Path, earlier: Path | None) -> list[str]:
    """The list that `--survivors` reads stays until a new one replaces it."""
    file = out / stryker.MUTANTS_FILE
    if not stryker.is_ours(file):
        return clear_reports(out, FORMATS) + set_aside(out, [file.name])
    if not (earlier and earlier.samefile(file)):
        file.unlink()
    return clear_reports(out, FORMATS)


def _choose(run: MutationRun, selection: MutantSelection) -> list[Mutant]:
    """If there are none, the run is told why."""
    results = run.results()
    if outcome_of(results).exit_code is not ExitCode.GREEN:
        run.note("No mutant was tried, because the unmutated suite is not green.")
        return []
    files = run.kernel_files(results.coverage.files if results.coverage else ())
    for name in selection.unmatched(files):
        run.add_problem(f"--file {name!r} matches no file that the tests build")
    found = find_mutants(files)
    if not (chosen := selection.choose(found)):
        why = f"none of the {len(found):,} was selected" if found else "the kernels offer none"
        run.add_problem(f"no mutant was judged: {why}")
    return chosen
