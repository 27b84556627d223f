"""What a run's cases say of each feature on each target."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace

from kernelgate.config.features import TITLES
from kernelgate.results.failure import FAILURES, failing_attempt, without_numbers
from kernelgate.results.merge_checks import lacks_a_shard, ready_targets
from kernelgate.results.model import (
    NOT_COLLECTED,
    XFAILED,
    Case,
    Defect,
    FeatureCell,
    FeatureState,
    Results,
    Status,
    TargetRecord,
    TargetState,
    Verdict,
)

_REASON_LENGTH = 200


def with_conformance(results: Results) -> Results:
    """A target that ran in an older part of a merge gets no cells: its cases name no features."""
    older = {name for p in results.parts if not p.conformance for name in ready_targets(p)}
    if results.parts and not any(part.conformance for part in results.parts):
        return replace(results, conformance=None)
    cases: dict[tuple[str, str | None], list[Case]] = defaultdict(list)
    for case in results.cases:
        for feature in case.features:
            cases[feature, case.target].append(case)
    named = {feature for feature, _ in cases}
    named.update(feature for system in results.run.systems for feature in system.features)
    features = [name for name in TITLES if results.run.bundled or name in named]
    features += sorted(named.difference(TITLES))
    targets = [target for target in results.targets if target.name not in older]
    if features and not targets:
        return replace(results, conformance=None)
    gaps, idle = _gaps(results, features), _idleness(results)
    cells = (
        _cell(feature, each, cases[feature, each.name], idle, gaps.get((feature, each.name), ""))
        for feature in features
        for each in targets
    )
    return replace(results, conformance=tuple(cells))


def _cell(
    feature: str,
    target: TargetRecord,
    cases: Sequence[Case],
    idle: Callable[[Case], bool],
    gap: str,
) -> FeatureCell:
    failed = [c for c in cases if c.status in FAILURES or c.verdict is Verdict.FLAKY]
    counts = Counter(case.status for case in cases if case.verdict is not Verdict.FLAKY)
    passed = sum(
        case.status is Status.PASS and case.verdict is not Verdict.FLAKY and not idle(case)
        for case in cases
    )
    losses = {
        "did not run": counts[Status.NOT_RUN],
        "ended in an error": counts[Status.ERROR],
        "did not run because of an xfail": sum(map(_is_unrun_xfail, cases)),
    }
    lost = sum(losses.values())
    gate = next((gate for gate in target.gates if gate.name == feature), None)
    state, reason = FeatureState.UNTESTED, gap
    if target.state is TargetState.UNAVAILABLE:
        reason = "the target is unavailable"
    elif gate and gate.open is False:
        state, reason = FeatureState.UNSUPPORTED, gate.reason
    elif lost:
        reason = " and ".join(f"{n:,} of its cases {what}" for what, n in losses.items() if n)
    elif passed and not gap:
        state = FeatureState.PASSES
    elif not (gap or failed):
        reason = _why_no_evidence(cases, counts)
    return FeatureCell(
        target.name,
        feature,
        FeatureState.DEFECTS if failed else state,
        reason,
        cases=len(cases),
        passed=passed,
        failed=len(failed),
        lost=lost,
        defects=_defects(failed),
    )


def _is_unrun_xfail(case: Case) -> bool:
    """Such a skip says that the case fails, so the cases beside it cannot vouch for the feature."""
    return case.status is Status.SKIP and case.message.startswith(XFAILED)


def _why_no_evidence(cases: Sequence[Case], counts: Counter[Status]) -> str:
    if counts[Status.PASS]:
        return "the cases that passed launched no kernel"
    if counts[Status.COMPILED]:
        return "its cases were only compiled"
    if not cases:
        return "the run has no case of it"
    [(commonest, _)] = Counter(case.message for case in cases).most_common(1)
    return f"its cases were skipped: {_headline(commonest)}"


def _defects(failed: Sequence[Case]) -> tuple[Defect, ...]:
    """One for each known failure, and first one for each test and status of the others."""
    groups = defaultdict(list)
    for case in failed:
        known = case.verdict is Verdict.KNOWN
        cause = (case.known, case.link) if known else (case.id.partition("[")[0], "")
        groups[known, case.verdict, cause, None if known else case.status].append(case)
    defects = [
        Defect(text if known else _symptoms(cases), link, len(cases), verdict, cases[0].id)
        for (known, verdict, (text, link), _), cases in groups.items()
    ]
    return tuple(sorted(defects, key=lambda d: (d.verdict is Verdict.KNOWN, -d.count, d.reason)))


def _symptoms(cases: Sequence[Case]) -> str:
    """The first case's, which must not seem to speak for those that differ beyond their numbers."""
    shapes = [without_numbers(_symptom(case)) for case in cases]
    others = len(shapes) - shapes.count(shapes[0])
    return _symptom(cases[0]) + (f" (and {others:,} with another message)" if others else "")


def _symptom(case: Case) -> str:
    failure = failing_attempt(case)
    return f"{failure.status}: {_headline(failure.message)}".removesuffix(": ")


def _headline(message: str) -> str:
    line = message.strip().partition("\n")[0]
    return line if len(line) <= _REASON_LENGTH else f"{line[:_REASON_LENGTH]}..."


def _idleness(results: Results) -> Callable[[Case], bool]:
    """Whether a pass says nothing of the device. Only a system's can: a suite's needs evidence."""
    launched: dict[tuple[str, str | None], bool] = defaultdict(bool)
    for system in results.run.systems:
        for ran in system.targets or ():
            launched[system.name, ran.target] |= bool(ran.uncounted or ran.launches or ran.launched)
    systems = {system.name for system in results.run.systems}

    def idle(case: Case) -> bool:
        if case.launches or case.suite not in systems:
            return False
        return case.launches == 0 or not launched.get((case.suite, case.target), True)

    return idle


def _gaps(results: Results, features: Sequence[str]) -> dict[tuple[str, str], str]:
    """By feature and target, why the results may lack cases that they should have had."""
    names = [target.name for target in results.targets]
    of_system = {system.name: system.features for system in results.run.systems}
    gaps: dict[tuple[str, str], str] = {}

    def add(some: Sequence[str], targets: Sequence[str], why: str) -> None:
        gaps.update(((feature, name), why) for feature in some for name in targets)

    for system, gated in of_system.items():
        if results.run.interrupted:
            add(gated, names, f"the run was interrupted, so {system} may lack cases")
        for name in names:
            if any(each.startswith(f"{system} on {name}: ") for each in results.run.problems):
                add(gated, [name], f"{system} had a problem, and may lack cases")
    for case in results.cases:
        if case.verdict is Verdict.OK or case.features or not _stands_for_tests(case):
            continue
        why = f"{case.id} failed as a whole, and may hold cases of it"
        if case.target:
            add(of_system.get(case.suite, ()), [case.target], why)
        else:
            add(features, names, why)
    add(features, [n for n in names if lacks_a_shard(n, results.parts)], "a shard is missing")
    return gaps


def _stands_for_tests(case: Case) -> bool:
    """Whether it is a system, a file or a class, whose tests were never listed."""
    return "::" not in case.id or case.message.startswith(NOT_COLLECTED)
