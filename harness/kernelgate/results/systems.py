"""What results say of their systems: what each still owes, and what it never launched."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from kernelgate.recording.replay_ids import is_replayed
from kernelgate.results.model import Case, Part, Results, Status, SystemOnTarget, TargetState

#: A system's name and a target's.
_Key = tuple[str, str]


@dataclass(frozen=True)
class Unlaunched:
    """The kernels that a system built on a target, and that none of its tests launched."""

    system: str
    target: str
    kernels: tuple[str, ...]


def own_cases(results: Results) -> list[Case]:
    """The cases of systems, without their replayed launches."""
    names = {system.name for system in results.run.systems}
    cases = results.cases if names else ()
    return [case for case in cases if case.suite in names and not is_replayed(case.id)]


def shortfalls(results: Results) -> Iterator[tuple[str | None, str]]:
    """Each with its target.

    An existing suite that cannot find its device is apt to skip its tests, or to pass them on the
    CPU, and exit 0.
    """
    cases = own_cases(results)
    passed = Counter((case.suite, case.target) for case in cases if case.status is Status.PASS)
    for (name, target), least in _passes_owed(results).items():
        if (count := passed[name, target]) >= least:
            continue
        if results.run.selection.command:  # It has no config, and so no `min_passed`.
            yield target, f"{name}: the command did not pass on {target}"
        else:
            yield target, f"{name}: {count} passed on {target}; min_passed is {least}"
    short: dict[str, dict[str, str]] = defaultdict(dict)
    for (name, target), records in _records(results).items():
        own = [case for case in cases if (case.suite, case.target) == (name, target)]
        if why := _too_few_launches(records, own):
            short[name][target] = why
    for name, reasons in short.items():
        remedy = "" if results.run.selection.command else _remedy(reasons)
        yield from ((target, f"{name}: {why}{remedy}") for target, why in reasons.items())
    yield from _unreplayed(results)


def unlaunched(results: Results) -> list[Unlaunched]:
    """One shard cannot tell, since another may launch them."""
    if results.run.shard and results.run.shard.count > 1:
        return []
    found = []
    for key, records in _records(results).items():
        built = {name for each in records for name in each.built}
        if kernels := built.difference(*(each.launched for each in records)):
            found.append(Unlaunched(*key, tuple(sorted(kernels))))
    return found


def _parts(results: Results) -> Sequence[Part]:
    return results.parts or [Part(results.run, results.targets)]


def _passes_owed(results: Results) -> dict[_Key, int]:
    owed: dict[_Key, int] = {}
    for part in _parts(results):
        ready = [t for t in part.targets if t.state is TargetState.READY and not t.compile_only]
        for system in part.run.systems:
            if system.targets is None:
                names = {target.name for target in ready if not target.sanitize}
            else:
                names = {each.target for each in system.targets}
            for key in ((system.name, target.name) for target in ready if target.name in names):
                owed[key] = max(system.min_passed, owed.get(key, 0))
    return owed


def _records(results: Results) -> dict[_Key, list[SystemOnTarget]]:
    records = defaultdict(list)
    for part in _parts(results):
        for system in part.run.systems:
            for each in system.targets or ():
                records[system.name, each.target].append(each)
    return records


def _too_few_launches(records: Sequence[SystemOnTarget], cases: Sequence[Case]) -> str:
    target, least = records[0].target, max(each.min_launches for each in records)
    count = sum(case.launches or 0 for case in cases) + sum(each.launches for each in records)
    # A failed build is a case of its own, which may be a known failure.
    if count >= least or any(case.status is Status.BUILD_ERROR for case in cases):
        return ""
    if why := next((each.uncounted for each in records if each.uncounted), ""):
        return f"its launches on {target} could not be counted: {why}"
    elsewhere = sum(each.elsewhere for each in records)
    others = f", and {elsewhere:,} on other devices" if elsewhere else ""
    return f"{count:,} launched on {target}{others}; min_launches is {least:,}"


def _remedy(targets: Iterable[str]) -> str:
    line = "min_launches: {" + "".join(f"{target}: 0, " for target in targets) + "default: 1}"
    return f". If it has its own CPU path there, add this to the system: {line}"


def _unreplayed(results: Results) -> Iterator[tuple[str | None, str]]:
    replayed = {
        (case.suite, case.target)
        for case in (results.cases if results.run.systems else ())
        if case.status.tried and is_replayed(case.id)
    }
    required = {t.name for t in results.targets if t.state is TargetState.READY and not t.optional}
    owed: dict[str, dict[str, None]] = defaultdict(dict)
    for system in results.run.systems:
        owed[system.name] |= dict.fromkeys(system.replay)
    for name, targets in owed.items():
        idle = [target for target in targets if (name, target) not in replayed]
        if idle and len(idle) == len(targets):
            yield None, f"{name}: no launch was replayed on {' or '.join(idle)}"
        else:
            yield from (
                (t, f"{name}: no launch was replayed on {t}") for t in idle if t in required
            )
