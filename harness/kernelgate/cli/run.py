"""`kernelgate run`."""

import os
import time
from argparse import Namespace
from dataclasses import replace

from kernelgate.cli.common import matrix_from, open_console, usable_cores
from kernelgate.errors import ConfigError
from kernelgate.known.matching import Baseline
from kernelgate.report.files import FORMATS, write_after_run
from kernelgate.report.github import publish
from kernelgate.report.progress import Progress
from kernelgate.report.terminal import print_summary
from kernelgate.results.folder import (
    DEFAULT_OUT,
    JOURNAL_FILE,
    claim_folder,
    clear_reports,
    last_durations,
    set_aside,
)
from kernelgate.results.model import Level, Policy, Selection, Shard
from kernelgate.results.outcome import outcome_of
from kernelgate.run.journal import Journal
from kernelgate.run.plan import Plan
from kernelgate.run.recorder import Recorder
from kernelgate.run.session import (
    check_runnable,
    finish_undisturbed,
    run_suites,
    stopping_on_signals,
)
from kernelgate.systems.session import run_systems


def main(arguments: Namespace) -> int:
    if arguments.tx and arguments.workers is not None:
        raise ConfigError("--tx names the workers, so -n has no meaning; write --tx '4*popen'")
    plan = _plan(arguments)
    check_runnable(plan, arguments.tx)
    out = arguments.out or DEFAULT_OUT
    workers = usable_cores() if arguments.workers is None else arguments.workers
    deadline = time.time() + plan.policy.budget
    with claim_folder(out), stopping_on_signals(), open_console() as console:
        journal = Journal(out, plan)
        resumed = journal.read() if arguments.resume else []
        durations = last_durations(out)
        notes = clear_reports(out, FORMATS) + set_aside(out, [JOURNAL_FILE])
        journal.begin(resumed)
        if arguments.resume:
            notes.append(f"--resume found {len(resumed):,} finished cases in {out}.")
        plan = replace(plan, done=frozenset(message.case.key for message in resumed))
        with Progress(console, with_systems=bool(plan.matrix.systems)) as progress:
            recorder = Recorder(plan, progress, journal, resumed)
            recorder.last_durations = durations
            for note in notes:
                recorder.note(note)
            run_suites(recorder, workers, arguments.tx, deadline)
            run_systems(recorder, workers)
            finish_undisturbed()
        results = Baseline(plan.matrix.known).judge_files(recorder.results())
        results, folder = write_after_run(results, out)
        taken = publish(results, os.environ, console.file)
        print_summary(results, console, folder, verbose=arguments.verbose, rows_taken=taken)
    return outcome_of(results).exit_code


def _plan(arguments: Namespace) -> Plan:
    selection = Selection(
        targets=tuple(arguments.target),
        suites=tuple(arguments.suite),
        keyword=arguments.keyword,
        cases=tuple(arguments.case),
        command=arguments.program,
        build=arguments.build,
    )
    policy = Policy(
        known=tuple(arguments.known),
        no_known=arguments.no_known,
        retries=arguments.retries,
        repeat=arguments.repeat,
        fail_on_flaky=arguments.fail_on_flaky,
        give_up_after=arguments.give_up_after,
        budget=arguments.budget,
        coverage_fail_under=arguments.coverage_fail_under,
    )
    matrix = matrix_from(arguments)
    measured = arguments.coverage or arguments.coverage_fail_under is not None
    return Plan(
        matrix.with_coverage() if measured else matrix,
        config=arguments.config or "",
        selection=selection,
        level=Level(arguments.level),
        seed=arguments.seed,
        shard=Shard(*arguments.shard) if arguments.shard else None,
        policy=policy,
    )
