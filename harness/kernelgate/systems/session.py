"""Runs each system on its targets, and replays what it recorded.

They run one at a time, since two targets may share a build folder or a JUnit file.
"""

import tempfile
from dataclasses import replace
from pathlib import Path

from kernelgate.config.model import System, Target
from kernelgate.recording.format import Recording
from kernelgate.recording.replay_ids import is_replayed
from kernelgate.report.cases import cause_in_log, explanation_of
from kernelgate.results.model import Case, TargetRecord, names_in_system
from kernelgate.results.outcome import outcome_of
from kernelgate.run.recorder import Recorder
from kernelgate.run.session import replay_recording
from kernelgate.run.targets import probe_targets
from kernelgate.systems.job import Job


def run_systems(recorder: Recorder, workers: int) -> None:
    """`workers` run the replays."""
    plan = recorder.plan
    named = {Case(name, None).suite for name in plan.selection.cases}
    systems = [each for each in plan.matrix.systems if not named or each.name in named]
    recorder.expect_systems(systems)
    if not systems or recorder.interrupted:
        return
    recorder.expect_more([])  # Starts the progress lines, so that a long build is not silent.
    try:
        records = {record.name: record for record in probe_targets(plan.matrix.targets)}
        for record in records.values():
            recorder.meet(record)
        for system in systems:
            if not recorder.interrupted:
                _run_system(recorder, system, records, workers)
    except KeyboardInterrupt:
        recorder.interrupted = True


def _run_system(
    recorder: Recorder, system: System, records: dict[str, TargetRecord], workers: int
) -> None:
    targets = recorder.plan.matrix.targets
    source = _recording_target(recorder, system, records)
    replay = system.replay
    # It replays itself only where the config or `--case` asks for just that.
    if source and source.name not in system.targets and not _names_launches(recorder):
        replay = tuple(name for name in replay if name != source.name)
    recorder.expect_replay(system.name, replay)
    if source and not replay:
        recorder.note(
            f"{system.name} was not replayed: the run has no other target for that."
            " llvm's checks for races and bad accesses have not seen its kernels."
        )
    # Only its owner can open the folder, which holds the user's data until the replay has ended.
    with tempfile.TemporaryDirectory(prefix="kernelgate-", ignore_cleanup_errors=True) as scratch:
        folder, recording = Path(scratch, "recording") if replay else None, None
        for target in targets:
            if target == source or target.name in system.targets:
                record_in = folder if target == source else None
                job = Job(recorder, system, target, records[target.name], record_in)
                job.run()
                recording = recording or job.recording
        if source and folder and source not in targets:
            recording = _record_aside(recorder, system, source, records[source.name], folder)
        if source and recording and (recording.launches or recording.omissions):
            _replay(recorder, replace(system, replay=replay), recording, source, workers)


def _names_launches(recorder: Recorder) -> bool:
    return any(map(is_replayed, recorder.plan.selection.cases))


def _recording_target(
    recorder: Recorder, system: System, records: dict[str, TargetRecord]
) -> Target | None:
    candidates = list(system.record_on)
    if _names_launches(recorder):  # A rerun names only the target that replayed.
        candidates.sort(key=lambda target: (target.sanitize, target.name in system.replay))
    # The run's own copy of a target differs from the config's under `--coverage`.
    selected = {target.name: target for target in recorder.plan.matrix.targets}
    for target in (selected.get(each.name, each) for each in candidates):
        if target.name not in records:
            [records[target.name]] = probe_targets([target])
        if records[target.name].device:
            return target
    if candidates:
        reasons = "".join(f"\n{each.name}: {records[each.name].reason}" for each in candidates)
        recorder.add_problem(f"{system.name}: no OpenCL target is available to record on{reasons}")
    return None


def _record_aside(
    recorder: Recorder, system: System, target: Target, record: TargetRecord, folder: Path
) -> Recording | None:
    """On a target that was not selected. Its cases belong to the run that selects it."""
    plan = recorder.plan
    matrix = replace(plan.matrix, targets=(target,), suites=())
    aside = Recorder(replace(plan, matrix=matrix, done=frozenset()))
    aside.meet(record)
    aside.expect_systems([system])
    job = Job(aside, system, target, record, folder)
    job.run()
    results = aside.results()
    recorder.note_features({case.id: case.features for case in results.cases})
    recorder.note(f"{system.name} ran on {target.name} only to be recorded.")
    for problem in results.run.problems:
        recorder.add_problem(problem)
    for case in outcome_of(results).red_cases[:1]:
        why = f"{explanation_of(case)}\n{cause_in_log(case)}".strip()
        recorder.add_problem(f"{case.id} failed as it was recorded on {target.name}: {why}")
    return job.recording


def _replay(
    recorder: Recorder, system: System, recording: Recording, source: Target, workers: int
) -> None:
    plan = recorder.plan
    if named := set(plan.selection.cases):
        # In a system, `--case` also takes a folder's id or the system's name.
        tests = {each.test for each in recording.launches} | {o.test for o in recording.omissions}
        named |= {test for test in tests if not named.isdisjoint(names_in_system(test))}
        recorder.plan = replace(plan, selection=replace(plan.selection, cases=tuple(sorted(named))))
    try:
        replay_recording(
            recorder, system.name, recording.folder, source.name, system.replay, workers
        )
    finally:
        recorder.plan = plan
