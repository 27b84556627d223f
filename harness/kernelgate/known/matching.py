"""Known failures applied to cases."""

import re
import sys
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

from kernelgate.config.regexes import search
from kernelgate.config.spelling import name_key
from kernelgate.known.entry import DeviceFilter, Exclusion, KnownFailure
from kernelgate.known.patterns import PatternIndex
from kernelgate.piglit.names import case_names, file_names
from kernelgate.results.failure import (
    DEPARTS,
    GRAVE,
    FailureKind,
    first_failure,
    further_failures,
    is_stray_write,
    kind_of_failure,
    symptom_of,
    wrong_elements_of,
)
from kernelgate.results.model import Case, CaseKey, Results, Status, TargetRecord, Verdict
from kernelgate.results.verdict import Expectation, verdict_of

_FIXED = "so it is no longer the known failure at "
_FIXED_PREFIX = re.compile(f"it (?:passes|compiles), {_FIXED}")
#: A longer `message` is easier to read in its file, whose line the reader is given.
_LONGEST_QUOTE = 40
_STRAY_WRITE_WORDS = ("outside", "damage", "past the end", "before the start")


class Baseline:
    def __init__(self, entries: Sequence[KnownFailure]) -> None:
        self._entries = entries
        self._index = PatternIndex(
            (pattern, (number, place))
            for number, entry in enumerate(entries)
            for place, pattern in enumerate(entry.patterns)
            if not entry.by_piglit_name
        )
        self._by_piglit_name: dict[str, list[int]] = defaultdict(list)
        for number, entry in enumerate(entries):
            if entry.by_piglit_name:
                self._by_piglit_name[entry.patterns[0].text].append(number)

    def judge(self, case: Case, target: TargetRecord | None, *, bundled: bool = False) -> Case:
        """Gives the case its verdict under the entries. It comes with the one it has without.

        `bundled` says that its test is one of Kernelgate's own. Bundled entries are for no other.
        """
        if not case.status.tried or case.verdict is Verdict.FIXED:
            return case
        entries = [self._entries[number] for number in self.listing(case.id, target)]
        entries = [entry for entry in entries if bundled or not entry.bundled]
        if case.status is Status.COMPILED:  # It says nothing of failures that need a launch.
            entries = [entry for entry in entries if is_build_error(entry)]
        if not entries:
            return case
        if case.status in (Status.PASS, Status.COMPILED):
            strict = [e for e in entries if not (e.may_pass or _is_for_whole_file(e, case))]
            if not strict:
                return _under(case, entries[0], Expectation.INTERMITTENT)
            return _fixed(case, strict)
        departures = []
        for entry in entries:
            if not (how := departure(case, entry)):
                return _under(case, entry, Expectation.FAILURE)
            departures.append((entry, how))
        entry, how = next((d for d in departures if case.status in d[0].statuses), departures[0])
        # Last, since reports take a message's first line for its cause.
        why = f"{DEPARTS}{entry.origin}: {how}"
        message = f"{case.message}\n{why}".lstrip("\n")
        return _under(replace(case, message=message), entry, Expectation.NONE)

    def judge_files(self, results: Results, *, filtered: bool = False) -> Results:
        """An entry for a piglit file is fixed only if all the file's cases ran, and none failed.

        `filtered` says that cases were left out in a way that the results do not record.
        """
        if not self._by_piglit_name:
            return results
        run = results.run
        whole = not (filtered or run.selection.narrowed or (run.shard and run.shard.count > 1))
        files = defaultdict(list)
        for case in results.cases:
            if case.status is not Status.SKIP:
                files[case.id.partition("::")[0], case.target].append(case)
        changed: dict[CaseKey, Case] = {}
        for own in files.values():
            listed = [self._entries[n] for n in self._named(file_names(own[0].id))]
            entries = [e for e in listed if not e.may_pass and _is_for_whole_file(e, own[0])]
            passes = [c for c in own if c.status is Status.PASS and c.verdict is Verdict.OK]
            if entries and len(passes) < len(own):
                changed |= {case.key: replace(case, known="", link="") for case in passes}
            elif entries and whole:
                changed |= {case.key: _fixed(case, entries) for case in passes}
        return replace(results, cases=tuple(changed.get(c.key, c) for c in results.cases))

    def listing(self, case_id: str, target: TargetRecord | None) -> list[int]:
        """The indices of the entries that list a case."""
        return sorted({number for number, _ in self._hits(case_id, target)})

    def unmatched(self, cases: Iterable[Case], targets: Iterable[TargetRecord]) -> tuple[str, ...]:
        """Each id or pattern of the user's that is for one of `targets`, and matches no case."""
        records = {target.name: target for target in targets}
        matched = {
            hit for case in cases for hit in self._hits(case.id, records.get(case.target or ""))
        }
        present = [None, *(target for target in records.values() if target.device)]
        unmatched = (
            f"{entry.origin}: {pattern.text}"
            for number, entry in enumerate(self._entries)
            if not entry.bundled and any(covers(entry.scope, target) for target in present)
            for place, pattern in enumerate(entry.patterns)
            if (number, place) not in matched
        )
        return tuple(dict.fromkeys(unmatched))

    def _named(self, names: set[str]) -> list[int]:
        return sorted(n for name in names for n in self._by_piglit_name.get(name, ()))

    def _hits(self, case_id: str, target: TargetRecord | None) -> list[tuple[int, int]]:
        hits = self._index.find(case_id)
        if self._by_piglit_name:
            hits += [(n, 0) for n in self._named(case_names(case_id) | file_names(case_id))]
        return [
            (number, place)
            for number, place in hits
            if covers(self._entries[number].scope, target)
            and not _excludes(self._entries[number], case_id, target)
        ]


def covers(scope: DeviceFilter, target: TargetRecord | None) -> bool:
    if target is None:
        return scope == DeviceFilter()
    if scope.targets and name_key(target.name) not in scope.targets:
        return False
    if scope.backends and name_key(target.backend) not in scope.backends:
        return False
    if (device := target.device) is None or not scope.names_device:
        return not scope.names_device
    return (
        _has_part(device.platform, scope.platforms)
        and _has_part(device.name, scope.devices)
        and _has_part(device.driver, scope.drivers)
        and (not scope.versions or any(v.holds(device.driver_version) for v in scope.versions))
    )


def departure(case: Case, entry: KnownFailure) -> str:
    """How a failure differs from the known one. Empty if it does not."""
    if how := _departure(first_failure(case), entry):
        return how
    if entry.symptom:  # It covers the further failures too.
        symptom = symptom_of(case)
        return "" if symptom == entry.symptom else f"the symptom is now: {symptom}"
    for further in further_failures(case):
        if how := _departure(further, entry):
            return f"in a further failure, {how}"
    return ""


def _departure(case: Case, entry: KnownFailure) -> str:
    if case.status not in entry.statuses:
        return f"the status is {case.status}, not {' or '.join(entry.statuses)}"
    if entry.message and (mismatch := message_mismatch(entry.message, case)):
        return mismatch
    if case.status is not Status.FAIL:
        return ""
    return _other_kind(case, entry) or _greater_extent(case, entry)


def _other_kind(case: Case, entry: KnownFailure) -> str:
    kind = kind_of_failure(case)
    if FailureKind.STRAY_WRITE in entry.kinds and is_stray_write(case):
        return ""
    if entry.kinds:
        # A grave kind shows in the message, so a failure of no stated kind is one of the others.
        fits = kind in entry.kinds if kind else any(each not in GRAVE for each in entry.kinds)
        return "" if fits else f"the kind is {kind or 'another'}, not {' or '.join(entry.kinds)}"
    if entry.symptom or _may_go_unnamed(kind, case, entry.message.casefold()):
        return ""
    return f"the kind is {kind}, which an entry excuses only if it says `kind: {kind}`"


def _may_go_unnamed(kind: str, case: Case, regex: str) -> bool:
    """Whether the kind is an ordinary one, or the entry's `message` speaks of it."""
    if kind == FailureKind.STRAY_WRITE:
        return any(words in regex for words in _STRAY_WRITE_WORDS)
    if kind == FailureKind.SANITIZER_FINDING:
        finding = case.message.partition("\n")[0].partition(" in kernel ")[0]
        return any(word in regex for word in re.findall(r"[a-z]{4,}", finding.casefold()))
    # On a GPU, a stray access is what most often loses the device.
    return kind != FailureKind.DEVICE_LOST or bool(regex)


def _greater_extent(case: Case, entry: KnownFailure) -> str:
    if entry.worst_error is not None:
        if case.worst_error is None:
            return f"the error has no size, and at most {entry.worst_error!r} is allowed"
        # Results store an infinite error as the largest double, and `accept` copies that.
        if not min(case.worst_error, sys.float_info.max) <= entry.worst_error:
            return f"the worst error is {case.worst_error!r}, over {entry.worst_error!r}"
    if (most := entry.wrong_elements) is not None:
        if (count := wrong_elements_of(case)) is None:
            return f"the wrong elements are not counted, and at most {most:,} are allowed"
        if count > most:
            return f"{count:,} elements are wrong, over {most:,}"
    return ""


def message_mismatch(regex: str, case: Case) -> str:
    """Empty if the case's message holds the regular expression."""
    quoted = repr(regex)
    shown = quoted if len(quoted) <= _LONGEST_QUOTE else "the entry's regular expression"
    try:
        return "" if search(regex, case.message) else f"the message does not match {shown}"
    except TimeoutError as slow:
        return f"{shown} {slow}"


def is_build_error(entry: KnownFailure) -> bool:
    """Whether compiling alone shows that its failure is gone."""
    return set(entry.statuses) == {Status.BUILD_ERROR}


def files_expecting_failure(case: Case) -> list[str]:
    """The files whose entries made a case `fixed`. Empty if pytest's xfail did."""
    if not (prefix := _FIXED_PREFIX.match(case.message)):
        return []
    return re.findall(r"(.+?):[0-9]+(?:, |$)", case.message[prefix.end() :])


def _is_for_whole_file(entry: KnownFailure, case: Case) -> bool:
    """Whether an entry that lists the case says only that some test of its piglit file fails."""
    return entry.by_piglit_name and entry.patterns[0].text not in case_names(case.id)


def _fixed(case: Case, entries: Sequence[KnownFailure]) -> Case:
    does = "passes" if case.status is Status.PASS else "compiles"
    message = f"it {does}, {_FIXED}" + ", ".join(entry.origin for entry in entries)
    return _under(replace(case, message=message), entries[0], Expectation.FAILURE)


def _under(case: Case, entry: KnownFailure, expectation: Expectation) -> Case:
    verdict = verdict_of(case.status, expectation)
    return replace(case, verdict=verdict, known=entry.reason, link=entry.link)


def _has_part(name: str, parts: Sequence[str]) -> bool:
    return not parts or any(part.casefold() in name.casefold() for part in parts)


def _excludes(entry: KnownFailure, case_id: str, target: TargetRecord | None) -> bool:
    if not entry.excluded:
        return False
    names = ("", name_key(target.name) if target else "")
    drivers = ("", target.device.driver if target and target.device else "")
    return any(entry.excludes(Exclusion(case_id, n, d)) for n in names for d in drivers)
