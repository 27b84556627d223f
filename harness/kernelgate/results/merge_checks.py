"""Whether the parts of a merge add up to one run.

Each target is judged by itself, on the parts in which it was ready: they must be one whole run, or
each shard of one run once. So different targets may come from different configs.
"""

import os
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import PurePath

from kernelgate.results.model import Part, Shard, TargetState

_WHOLE = Shard(1, 1)
_MAX_NAMED = 20


def mismatches(parts: Sequence[Part]) -> list[str]:
    """A message for each missing, repeated or foreign part."""
    ready = dict.fromkeys(name for part in parts for name in ready_targets(part))
    targets_by_fault = defaultdict(list)
    for name in ready:
        group = [part for part in parts if name in ready_targets(part)]
        for fault in dict.fromkeys(
            [*_gaps(name, group, parts), *_repeats(group), *_outliers(group)]
        ):
            targets_by_fault[fault].append(name)
    faults = [f"{', '.join(names)}: {fault}" for fault, names in targets_by_fault.items()]
    faults += _other_sources(parts)
    # Another source of the suites is reason enough, and would name its files a second time.
    return faults + ([] if any("suite source" in each for each in faults) else _other_files(parts))


def ready_targets(part: Part) -> list[str]:
    return [target.name for target in part.targets if target.state is TargetState.READY]


def lacks_a_shard(target: str, parts: Sequence[Part]) -> bool:
    group = [part for part in parts if target in ready_targets(part)]
    return bool(group) and any(_gaps(target, group, parts))


def _shard(part: Part) -> Shard:
    return part.run.shard or _WHOLE


def _title(part: Part) -> str:
    return f"shard {part.run.shard}" if part.run.shard else "an unsharded run"


def _gaps(target: str, group: Sequence[Part], parts: Sequence[Part]) -> Iterator[str]:
    present = {_shard(part) for part in group}
    elsewhere = {_shard(part): part for part in parts}
    counts = sorted({shard.count for shard in present})
    if len(counts) > 1:
        yield f"split in different ways: {', '.join(dict.fromkeys(map(_title, group)))}"
        return
    every = (Shard(index, counts[0]) for index in range(1, counts[0] + 1))
    for shard in islice((each for each in every if each not in present), _MAX_NAMED):
        if not (other := elsewhere.get(shard)):
            yield f"shard {shard} is missing"
        elif any(each.name == target for each in other.targets):
            yield f"shard {shard} is missing, since the target was unavailable where it ran"
        else:
            yield f"shard {shard} is missing; the one given is from another config or selection"
    if (more := counts[0] - len(present) - _MAX_NAMED) > 0:
        yield f"{more:,} more shards are missing"


def _repeats(group: Sequence[Part]) -> Iterator[str]:
    for shard, count in Counter(map(_shard, group)).items():
        if count > 1 and shard == _WHOLE:
            yield f"repeated in {count} runs; give each machine its own targets, or use --shard"
        elif count > 1:
            yield f"shard {shard} is repeated ({count} times)"


def _outliers(group: Sequence[Part]) -> Iterator[str]:
    """A message for each part whose settings differ from those of most of the others."""
    identities = [_identity(part) for part in group]
    for aspect in identities[0]:
        [(usual, _)] = Counter(identity[aspect] for identity in identities).most_common(1)
        model = group[[identity[aspect] for identity in identities].index(usual)]
        for part, identity in zip(group, identities, strict=True):
            if identity[aspect] != usual:
                yield (
                    f"{_title(part)} is from another {aspect} ({identity[aspect]})"
                    f" than {_title(model)} ({usual})"
                )


def _identity(part: Part) -> dict[str, str]:
    run, selection = part.run, part.run.selection
    # Where a suite lies differs between machines. The hash says whether it is the same one.
    suites = {PurePath(os.path.normpath(f"{run.directory}/{s}")).name for s in selection.suites}
    flags = [
        *(f"--target {name}" for name in sorted(set(selection.targets))),
        *(f"--suite {name}" for name in sorted(suites)),
        *([f"-k {selection.keyword!r}"] if selection.keyword else []),
        *(f"--case {name}" for name in sorted(set(selection.cases))),
        *(["build", *(f"-D{each}" for each in selection.build.defines)] if selection.build else []),
        *(["--", *selection.command] if selection.command else []),
    ]
    return {
        "config": run.config_hash,
        "seed": str(run.seed),
        "level": run.level.value,
        "selection": " ".join(flags) or "everything",
        "suite source": run.suites_hash,
        "list of tests": run.case_list_hash,
        "set of known failures": run.known_hash,
        "--repeat": str(run.policy.repeat),
        "--coverage": "on" if part.coverage else "off",
        "Kernelgate version": run.kernelgate,
    }


def _other_sources(parts: Sequence[Part]) -> Iterator[str]:
    """Different targets may run different suites, but not two versions of the same ones."""
    suites: dict[str, set[str]] = defaultdict(set)
    targets: dict[str, set[str]] = defaultdict(set)
    for part in parts:
        suites[part.run.suites_hash].update(part.suites)
        targets[part.run.suites_hash].update(ready_targets(part))
    first_with: dict[frozenset[str], str] = {}
    for source, names in suites.items():
        first = first_with.setdefault(frozenset(names), source)
        if targets[source] and targets[first] and targets[source].isdisjoint(targets[first]):
            yield (
                f"{', '.join(sorted(targets[source]))}: from another suite source ({source})"
                f" than {', '.join(sorted(targets[first]))} ({first})"
            )


def _other_files(parts: Sequence[Part]) -> list[str]:
    """A message for each project file that the parts saw with different contents."""
    seen: dict[str, dict[str, Part]] = defaultdict(dict)
    for part in parts:
        for name, content in part.run.files.items():
            seen[name].setdefault(content, part)
    faults = [
        f"{name} differs between the runs: "
        + "; ".join(
            f"{content} in {_title(part)} on {', '.join(ready_targets(part))}"
            for content, part in versions.items()
        )
        for name, versions in sorted(seen.items())
        if len(versions) > 1
    ]
    more = len(faults) - _MAX_NAMED
    return faults[:_MAX_NAMED] + [f"{more:,} more files differ between the runs"] * (more > 0)
