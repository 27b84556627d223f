"""The changes to a file of known failures that make a run green."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from kernelgate.config.spelling import name_key
from kernelgate.config.yamltext import UNPRINTABLE
from kernelgate.known.entry import UNEXPLAINED, Exclusion, KnownFailure
from kernelgate.known.file import to_entry
from kernelgate.known.matching import (
    Baseline,
    covers,
    departure,
    files_expecting_failure,
    is_build_error,
    message_mismatch,
)
from kernelgate.known.patterns import Pattern, escape
from kernelgate.known.schema import EntrySection, ExceptSection
from kernelgate.results.failure import (
    FAILURES,
    first_failure,
    kind_of_failure,
    symptom_of,
    wrong_elements_of,
)
from kernelgate.results.model import Case, Results, Status, TargetRecord, Verdict
from kernelgate.results.systems import shortfalls


def obstacles(results: Results, file: Path) -> Iterator[str]:
    """The reasons why no change to `file` can make the run green."""
    if results.run.interrupted:
        yield "the run was interrupted"
    yield from results.run.problems
    for target in results.targets:
        if not (target.device or target.optional):
            yield f"the required target {target.name} is unavailable, so its cases are not-run"
        yield from (f"{target.name}: {problem}" for problem in target.problems)
    if not results.run.shard and not any(case.status.tried for case in results.cases):
        yield "no case ran"
    if not results.run.shard or results.run.shard.count == 1:
        yield from (message for _, message in shortfalls(results))
    for case in results.cases:
        name = f"{case.id} on {case.target}" if case.target else case.id
        if case.status is Status.ERROR or case.verdict is Verdict.MISSING:
            yield f"{name} has the status {case.status}, which says nothing of the device"
        elif case.verdict is Verdict.FIXED:
            # Only the files' names are compared, as the run may come from another machine.
            files = files_expecting_failure(case) or ["its xfail marker"]
            if others := [each for each in files if Path(each).name != file.name]:
                does = "passes" if case.status is Status.PASS else "compiles"
                yield f"{name} {does}, but is expected to fail by {others[0]}"


@dataclass(frozen=True)
class Update:
    #: What became of each old entry: itself or less of it, then its cases that got worse.
    kept: list[list[EntrySection]]
    added: list[EntrySection]
    new: int
    worse: int
    fixed: int


def update_for(results: Results, sections: Sequence[EntrySection]) -> Update:
    entries = [to_entry(section, "") for section in sections]
    baseline = Baseline(entries)
    targets = {target.name: target for target in results.targets}
    outdated: dict[int, list[Case]] = defaultdict(list)
    # The failures are keyed by the entry that listed them, if any.
    failures: dict[int | None, list[Case]] = defaultdict(list)
    fixed = 0
    for case in results.cases:
        listing = baseline.listing(case.id, targets.get(case.target or ""))
        strict = [number for number in listing if not entries[number].intermittent]
        if case.status is Status.COMPILED:
            strict = [number for number in strict if is_build_error(entries[number])]
        if case.status in (Status.PASS, Status.COMPILED):
            fixed += bool(strict)
        elif case.status not in FAILURES or any(not departure(case, entries[n]) for n in listing):
            continue
        for number in strict:
            outdated[number].append(case)
        if case.status in FAILURES and (listing or case.verdict.red):
            failures[listing[0] if listing else None].append(case)
        elif case.verdict is Verdict.FLAKY and results.run.policy.fail_on_flaky:
            flake = _as_it_failed(case)
            tolerated = (
                entries[n].intermittent and not departure(flake, entries[n]) for n in listing
            )
            if flake.status in FAILURES and not any(tolerated):
                failures[None].append(case)
    kept = [
        [*_narrowed(section, entry, outdated[n], results), *_entries(failures[n], section)]
        for n, (section, entry) in enumerate(zip(sections, entries, strict=True))
    ]
    new = failures.pop(None, [])
    return Update(kept, _entries(new, None), len(new), sum(map(len, failures.values())), fixed)


def _as_it_failed(case: Case) -> Case:
    """A flaky case has the status of its last attempt, and all else of its first."""
    flaky = case.verdict is Verdict.FLAKY and case.attempts
    return replace(case, status=case.attempts[0].status) if flaky else case


def _entries(cases: list[Case], old: EntrySection | None) -> list[EntrySection]:
    """Cases that fail alike on a target share an entry."""
    alike: dict[str, list[Case]] = defaultdict(list)
    for case in sorted(cases, key=lambda each: (each.target or "", each.id)):
        alike[repr(_description(case, old))].append(case)
    return [
        EntrySection.model_validate(
            _description(group[0], old)
            | {
                "case": [case.id for case in group if _can_hold(case.id)],
                "pattern": [escape(case.id) for case in group if not _can_hold(case.id)],
            }
        )
        for group in alike.values()
    ]


def _description(case: Case, old: EntrySection | None) -> dict[str, object]:
    first_line = case.message.strip().partition("\n")[0][:120]
    # A regression carries the reason of the entry that it departed from, which is not its own.
    known, link = ("", "") if case.verdict is Verdict.REGRESSION else (case.known, case.link)
    reason = known.strip() or f"{UNEXPLAINED}: {first_line or case.status}"
    fields: dict[str, object] = {
        "reason": UNPRINTABLE.sub("?", reason),
        "link": UNPRINTABLE.sub("?", link),
    }
    if old:
        kept = {"reason", "link", "backend", "platform", "device", "driver", "driver_version"}
        fields = old.model_dump(include={*kept, "intermittent"}, exclude_defaults=True)
    if case.target:
        fields["target"] = case.target
    if case.status not in FAILURES:
        fields["intermittent"] = True
    case = _as_it_failed(case)
    if old and old.message and not message_mismatch(old.message, first_failure(case)):
        fields["message"] = old.message
    if case.status is Status.FAIL:
        measures = {
            "kind": kind_of_failure(case) or None,
            "worst_error": case.worst_error,
            "wrong_elements": wrong_elements_of(case),
        }
        fields |= {key: value for key, value in measures.items() if value is not None}
    return fields | {"status": case.status.value, "symptom": symptom_of(case)}


def _can_hold(text: str) -> bool:
    """Whether a value in a file can be this text, if only with escapes."""
    return not UNPRINTABLE.search(text)


def _narrowed(
    section: EntrySection, entry: KnownFailure, outdated: list[Case], results: Results
) -> list[EntrySection]:
    """The entry without those cases, but still for every target and driver that was not tried."""
    if not outdated:
        return [section]
    by_id: dict[str, list[Case]] = defaultdict(list)
    for case in outdated:
        by_id[case.id].append(case)
    gone = {case_id for case_id, cases in by_id.items() if _everywhere(entry, cases, results)}
    narrow = section.model_copy(
        update={
            "case": [each for each in section.case if each not in gone],
            "pattern": [each for each in section.pattern if not _only(each, gone)],
            "excluded": [each for each in section.excluded if each.case not in gone],
        }
    )
    if not (narrow.case or narrow.pattern):
        return []
    rest = Baseline([replace(to_entry(narrow, ""), excluded=())])
    targets = {target.name: target for target in results.targets}
    for case_id, cases in sorted(by_id.items()):
        if case_id not in gone:
            # One that got worse may stay: a failure is known if any entry describes it.
            passed = (targets[c.target] for c in cases if c.target and c.status is Status.PASS)
            narrow.excluded.extend(_exception(case_id, entry, target) for target in passed)
        elif rest.listing(case_id, targets.get(cases[0].target or "")):
            narrow.excluded.append(_exception(case_id, entry, None))
    return [narrow]


def _only(pattern: str, ids: set[str]) -> bool:
    return all(len(each) == 1 and each[0] in ids for each in Pattern.parse(pattern).alternatives)


def _everywhere(entry: KnownFailure, cases: list[Case], results: Results) -> bool:
    """Whether `cases`, which have one id, are on all the targets that the entry is for."""
    if cases[0].target is None:
        return True
    scope = entry.scope
    if scope.names_device or (results.run.selection.targets and not scope.targets):
        return False
    names = scope.targets or [name_key(t.name) for t in results.targets if covers(scope, t)]
    untried = set(names) - {name_key(case.target or "") for case in cases}
    return all(entry.excludes(Exclusion(cases[0].id, name)) for name in untried)


def _exception(case_id: str, entry: KnownFailure, target: TargetRecord | None) -> ExceptSection:
    fields = {"case": case_id} if _can_hold(case_id) else {"pattern": escape(case_id)}
    if target:
        fields["target"] = target.name
        if target.device and entry.scope.names_device:
            fields["driver"] = target.device.driver
    return ExceptSection.model_validate(fields)
