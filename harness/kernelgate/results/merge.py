"""Shards, and runs of different targets, as one run.

A merge keeps its parts and works all else out from them, so neither the order of the inputs nor
merging in steps changes it.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

from kernelgate.results.conformance import with_conformance
from kernelgate.results.coverage import merge_coverage, merge_mutations
from kernelgate.results.file import to_json
from kernelgate.results.merge_checks import mismatches, ready_targets
from kernelgate.results.model import (
    Case,
    CaseKey,
    Part,
    Results,
    Run,
    Selection,
    TargetRecord,
    TargetState,
    Verdict,
)
from kernelgate.results.resources import pool_kernels

#: Of two records of one case the later in this list is kept, so no red one is lost.
_SEVERITY = (
    Verdict.UNAVAILABLE,
    Verdict.OK,
    Verdict.KNOWN,
    Verdict.FLAKY,
    Verdict.MISSING,
    Verdict.FIXED,
    Verdict.REGRESSION,
)
_DIGITS = re.compile(r"[0-9]+")

T = TypeVar("T")


def merge(inputs: Sequence[Results]) -> Results:
    if len(inputs) == 1 and inputs[0].run.shard is None:
        return inputs[0]
    parts = sorted((part for results in inputs for part in _parts_of(results)), key=_part_order)
    chosen = _worst_cases(inputs, parts)
    targets = _targets(parts, [target for results in inputs for target in results.targets])
    column: dict[str | None, int] = {target.name: number for number, target in enumerate(targets)}
    keys = sorted(chosen, key=lambda key: (_natural(key.id), key.id, column.get(key.target, -1)))
    cases = tuple(chosen[key][0] for key in keys)
    sources = {key: source for results in inputs for key, source in results.sources.items()}
    problems = (*mismatches(parts), *_never_run(cases, parts))
    measured = [results.coverage for results in inputs if results.coverage]
    mutations = [results.mutation for results in inputs if results.mutation]
    # Not the parts' own, since `report` may have given an earlier merge another.
    floors = [n for each in inputs if (n := each.run.policy.coverage_fail_under) is not None]
    merged = Results(
        targets,
        cases,
        _run([part.run for part in parts], problems, max(floors, default=None)),
        {key: sources[key] for case in cases for key in case.sources if key in sources},
        parts=tuple(parts),
        origins={str(key): chosen[key][1] for key in keys if _may_need_rerun(chosen[key][0])},
        kernels=pool_kernels(kernel for results in inputs for kernel in results.kernels),
        coverage=merge_coverage(f for each in measured for f in each.files) if measured else None,
        mutation=merge_mutations(mutations) if mutations else None,
    )
    return with_conformance(merged)


def require(results: Results, backends: Mapping[str, str], to_run: Collection[str] = ()) -> Results:
    """Make these targets, given by name with their backends, required.

    Those in `to_run` must have run kernels, so a compile-only target cannot stand in for one.
    """
    targets = {target.name: target for target in results.targets}
    for name, backend in backends.items():
        absent = TargetRecord(name, backend, TargetState.UNAVAILABLE, "no merged run has it")
        targets[name] = replace(targets.get(name, absent), optional=False)
        if name in to_run and (found := targets[name]).compile_only:
            problem = "the config has it run kernels, but in these results it only compiled"
            targets[name] = replace(found, problems=_union([found.problems, [problem]]))
    added = len(targets) > len(results.targets)
    results = replace(results, targets=tuple(targets.values()))
    return with_conformance(results) if added and results.conformance else results


def owed_targets(results: Results) -> dict[str, str]:
    """When runs divide a config's targets among them, the required ones that none of them took."""
    splits = defaultdict(list)
    for part in results.parts:
        splits[part.run.config_hash].append(part.run.left_out)
    return {
        name: backend
        for first, *others in splits.values()
        if any(each != first for each in others)
        for name, backend in first.items()
        if all(name in each for each in others)
    }


def absent_targets(results: Results) -> list[str]:
    """The targets that a run's config requires, and that no run has."""
    left_out = {name for part in _parts_of(results) for name in part.run.left_out}
    return sorted(left_out - {target.name for target in results.targets})


def _parts_of(results: Results) -> tuple[Part, ...]:
    suites = tuple(sorted({case.suite for case in results.cases}))
    measured, judged = bool(results.coverage), results.conformance is not None
    return results.parts or (Part(results.run, results.targets, suites, measured, judged),)


def _part_order(part: Part) -> tuple[int, list[str], str]:
    return part.run.shard.index if part.run.shard else 0, ready_targets(part), to_json(part)


def _natural(text: str) -> str:
    """Sorts `test[9]` before `test[10]`."""
    return _DIGITS.sub(lambda digits: digits.group().zfill(12), text)


def _may_need_rerun(case: Case) -> bool:
    return case.verdict not in (Verdict.OK, Verdict.UNAVAILABLE)


def _worst_cases(inputs: Sequence[Results], parts: list[Part]) -> dict[CaseKey, tuple[Case, int]]:
    """Each case once, with the index of its part."""
    chosen: dict[CaseKey, tuple[Case, int]] = {}
    for results in inputs:
        indices = [parts.index(part) for part in _parts_of(results)]
        renumbered = dict(enumerate(indices))
        for case in results.cases:
            found = case, renumbered.get(results.origins.get(str(case.key), 0), indices[0])
            earlier = chosen.get(case.key)
            chosen[case.key] = max(earlier, found, key=_badness) if earlier else found
    return chosen


def _badness(found: tuple[Case, int]) -> tuple[int, bool, str, int]:
    case, index = found
    return _SEVERITY.index(case.verdict), case.status.tried, to_json(case), -index


def _targets(parts: Sequence[Part], given: Sequence[TargetRecord]) -> tuple[TargetRecord, ...]:
    """`given` also has what `require` did to an earlier merge."""
    records = defaultdict(list)
    own = [target for part in parts for target in part.targets]
    for target in own:
        records[target.name].append(target)
    for target in sorted(given, key=lambda each: each.name):
        records.setdefault(target.name, [target])
    required = {target.name for target in given if not target.optional}
    return tuple(_target(each, name in required) for name, each in records.items())


def _target(records: Sequence[TargetRecord], required: bool) -> TargetRecord:
    records = [each for each in records if each.state is TargetState.READY] or records
    warnings = _union(each.warnings for each in records)
    devices = _union([f"{r.device.name} ({r.device.driver})"] for r in records if r.device)
    if len(devices) > 1:
        warnings += (f"its cases ran on different devices: {'; '.join(devices)}",)
    problems = _union(each.problems for each in records)
    return replace(records[0], optional=not required, warnings=warnings, problems=problems)


def _never_run(cases: Sequence[Case], parts: Sequence[Part]) -> list[str]:
    """A target that ran elsewhere makes up for its absence only if it ran the same cases."""
    ready = {name for part in parts for name in ready_targets(part)}
    owed = {
        target.name
        for part in parts
        for target in part.targets
        if target.state is TargetState.UNAVAILABLE and not target.optional
    }
    counts = Counter(case.target for case in cases if case.verdict is Verdict.UNAVAILABLE)
    return [
        f"{name}: required where it was unavailable, and no run has {counts[name]:,} of its cases"
        for name in sorted(owed & ready)
        if counts[name]
    ]


def _run(runs: Sequence[Run], problems: tuple[str, ...], floor: float | None) -> Run:
    selection = Selection(
        targets=_union(run.selection.targets for run in runs),
        suites=_union(run.selection.suites for run in runs),
        keyword=" or ".join(_union([r.selection.keyword] for r in runs if r.selection.keyword)),
        cases=_union(run.selection.cases for run in runs),
        command=next((run.selection.command for run in runs if run.selection.command), ()),
        build=runs[0].selection.build,
    )
    fail_on_flaky = any(run.policy.fail_on_flaky for run in runs)
    return replace(
        runs[0],
        started=min(run.started for run in runs),
        duration=round(sum(run.duration for run in runs), 3),
        selection=selection,
        interrupted=any(run.interrupted for run in runs),
        notes=_union(run.notes for run in runs),
        shard=None,
        files={},
        left_out={},
        bundled=any(run.bundled for run in runs),
        policy=replace(
            runs[0].policy,
            fail_on_flaky=fail_on_flaky,
            coverage_fail_under=floor,
        ),
        unmatched_known=_unmatched_known(runs),
        systems=_union(run.systems for run in runs),
        problems=_union([problems, *(run.problems for run in runs)]),
    )


def _unmatched_known(runs: Sequence[Run]) -> tuple[str, ...]:
    """The entries that matched in none of the runs that read them."""
    common: dict[object, list[str]] = {}
    for run in runs:
        files = run.config_hash, frozenset(name.rpartition("/")[2] for name in run.policy.known)
        so_far = common.get(files, run.unmatched_known)
        common[files] = [entry for entry in so_far if entry in run.unmatched_known]
    return _union(common.values())


def _union(groups: Iterable[Iterable[T]]) -> tuple[T, ...]:
    return tuple(dict.fromkeys(item for group in groups for item in group))
