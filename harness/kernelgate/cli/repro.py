"""`kernelgate repro`."""

import os
import shlex
import subprocess
import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import chdir
from dataclasses import replace
from pathlib import Path

from kernelgate.backends import descriptors
from kernelgate.config.spelling import nearest
from kernelgate.errors import ConfigError, ToolchainError
from kernelgate.matrix import load_matrix
from kernelgate.recording.replay_ids import is_replayed
from kernelgate.repro.capture import capturing
from kernelgate.repro.folder import SCRIPT, require_empty, write_folder
from kernelgate.repro.replay import CANNOT_RUN, FAULT, NO_FAULT
from kernelgate.results.failure import FAILURES
from kernelgate.results.file import load_results
from kernelgate.results.model import Case, Results, Run, Status, names_of
from kernelgate.run.plan import Plan
from kernelgate.run.recorder import Recorder
from kernelgate.run.session import run_suites, stopping_on_signals
from kernelgate.systems.session import run_systems


def main(arguments: Namespace) -> int:
    stored = load_results(arguments.run)
    wanted = _find_case(stored, arguments.case, arguments.target)
    out = arguments.out.absolute()
    require_empty(out)
    run = stored.part_of(wanted).run
    of_system = any(system.name == wanted.suite for system in run.systems)
    if of_system and not is_replayed(wanted.id):
        raise ConfigError(
            f"{wanted.id} is of a system, and cannot be traced; with `replay`, its launches can"
        )
    moved = arguments.config or not os.path.isdir(run.directory)  # noqa: PTH112
    home = Path.cwd() if moved else Path(run.directory)
    plan = _plan(run, wanted, arguments, home)
    with chdir(home), stopping_on_signals():
        with capturing() as trace:
            recorder = Recorder(plan)
            (run_systems if of_system else run_suites)(recorder, 0)
        if recorder.interrupted:
            raise KeyboardInterrupt
        rerun = recorder.results()
        case = _rerun_case(rerun, wanted)
        notes = list(_differences(stored, wanted, rerun, case))
        target = next(each for each in plan.matrix.targets if each.name == case.target)
        notes += write_folder(out, case, target, trace, notes)
    print(f"Wrote {arguments.out}. Run it with: python {shlex.quote(str(arguments.out / SCRIPT))}")
    for note in notes:
        print(f"Note: {note}")
    return _try_script(out, case)


def _find_case(results: Results, name: str, target: str | None) -> Case:
    cases = [case for case in results.cases if case.id == name]
    cases = cases or [case for case in results.cases if name in names_of(case.id)]
    if not cases:
        meant = nearest(name, sorted({case.id for case in results.cases}))
        hint = f"; did you mean {meant!r}?" if meant else ""
        raise ConfigError(f"the run has no case {name!r}{hint}")
    targets = sorted({case.target for case in cases if case.target})
    if not targets:
        raise ConfigError(f"{name} uses no device, so there is nothing to replay")
    if target and target not in targets:
        raise ConfigError(f"the run has {name} on {', '.join(targets)}, and not on {target}")
    cases = [case for case in cases if case.target and target in (None, case.target)]
    cases = [case for case in cases if case.status in FAILURES] or cases
    if len(cases) > 1:
        listed = "".join(f"\n  {case.id} --target {case.target}" for case in cases[:10])
        raise ConfigError(f"{len(cases)} cases match; name one, with its target:{listed}")
    return cases[0]


def _plan(run: Run, case: Case, arguments: Namespace, home: Path) -> Plan:
    assert case.target
    config = arguments.config or run.config
    given = [str(Path(s).absolute()) if Path(s).exists() else s for s in arguments.suite]
    suites = tuple(given) or run.selection.suites
    try:
        matrix = load_matrix(
            Path(config) if config else None,
            descriptors(),
            targets=[case.target],
            suites=suites,
            command=run.selection.command,
            build=run.selection.build,
            environ=os.environ,
            cwd=home,
        )
    except ConfigError as error:
        raise ConfigError(f"{error}\nTo rerun the case here, give --config or --suite.") from None
    selection = replace(
        run.selection, targets=(case.target,), suites=suites, keyword="", cases=(case.id,)
    )
    return Plan(matrix, config=config, selection=selection, level=run.level, seed=run.seed)


def _rerun_case(rerun: Results, wanted: Case) -> Case:
    case = next((each for each in rerun.cases if each.key == wanted.key), None)
    if case is None:
        errors = "".join(f"\n{each.message}" for each in rerun.cases if each.message)
        raise ConfigError(f"the suites here have no {wanted.id}; give --config or --suite{errors}")
    if case.status is Status.NOT_RUN:
        why = next((t.reason for t in rerun.targets if t.name == case.target), "") or case.message
        raise ToolchainError(
            f"the case must run again to be traced, and {case.target} cannot: {why}"
        )
    if case.status not in (*FAILURES, Status.PASS):
        raise ConfigError(
            f"the case ends as {case.status}, which is no fault of a driver:\n{case.message}"
        )
    return case


def _device_of(case: Case, results: Results) -> str:
    device = next((each.device for each in results.targets if each.name == case.target), None)
    return f"{device.name} ({device.driver})" if device else ""


def _differences(stored: Results, before: Case, rerun: Results, now: Case) -> Iterator[str]:
    if stored.part_of(before).run.suites_hash != rerun.run.suites_hash:
        yield "The suites' source has changed since the run. This is the case as it is now."
    old, new = _device_of(now, stored), _device_of(now, rerun)
    if old and old != new:
        yield f"The run was on {old}. This was traced on {new}."
    if now.status is Status.PASS:
        gist = "no longer fails" if before.status in FAILURES else "does not fail"
        yield f"The case {gist}: it passed when it was traced."
    elif now.status is not before.status:
        yield f"The case was a {before.status} in the run, and a {now.status} when it was traced."


def _try_script(out: Path, case: Case) -> int:
    """Run the script once, so that nobody sends a folder that does not show the fault."""
    if case.status is Status.TIMEOUT:
        print("The script was not tried, since it would hang the device again.")
        return 0
    command = [sys.executable, "-B", str(out / SCRIPT)]
    tried = subprocess.run(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, errors="replace", check=False
    )
    lines = tried.stdout.splitlines()
    gist = [line for line in lines if line.startswith(("FAULT", "NO FAULT", "CANNOT RUN"))]
    print(f"Tried here, it exits {tried.returncode}: {(gist or lines or [''])[-1]}")
    if tried.returncode == (NO_FAULT if case.status is Status.PASS else FAULT):
        return 0
    hint = "" if tried.returncode == CANNOT_RUN else " A race may show only now and then."
    print(f"That differs from the case, a {case.status}.{hint}")
    return 1
