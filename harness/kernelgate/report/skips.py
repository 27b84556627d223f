"""Skipped cases, grouped by who skipped them and why."""

import re
from collections import Counter
from dataclasses import dataclass, field, replace

from kernelgate.recording.replay_ids import is_replayed
from kernelgate.report.cases import Mark, explanation_of, mark_of, without_own_file
from kernelgate.report.text import gist
from kernelgate.results.model import SKIPPED_BY_CAP, SKIPPED_BY_MARKER, Case, Results

_REPLAY, _BUILD = "replay", "build"
#: In the order in which reports list them, after the gates.
_TITLES = {
    SKIPPED_BY_MARKER: "by a marker",
    SKIPPED_BY_CAP: "by a replay's caps",
    _REPLAY: "not replayable",
    _BUILD: "by the build",
    "": "by the test itself",
}
_LEFT_OUT = re.compile(r"(?:^|(?<=; ))(\d[\d,]*) launch(?:es)? (?=over a cap: |not recorded: )")
_MARKERS_RULE = re.compile(r"(?:only|not) on [\w, -]+(?::|$)")


@dataclass(frozen=True)
class Skips:
    """The cases that were skipped for one reason."""

    #: Empty if no gate skipped them.
    gate: str
    reason: str
    targets: Counter[str | None]
    #: Who skipped them, if no gate did.
    kind: str = ""
    #: By target, the launches that they stand for, if a recording lacks those.
    launches: Counter[str | None] = field(default_factory=Counter)
    cases: list[Case] = field(default_factory=list)

    @property
    def title(self) -> str:
        """Such as "gate fp16" or "by a marker"."""
        return f"gate {self.gate}" if self.gate else _TITLES[self.kind]

    @property
    def most_launches(self) -> int:
        """Each target that replays a recording lacks the same launches, so they do not add up."""
        return max(self.launches.values(), default=0)

    @property
    def why(self) -> str:
        count = self.most_launches
        return f"{count:,} launch{'es' * (count != 1)} {self.reason}" if count else self.reason


def group_skips(results: Results) -> list[Skips]:
    closing_facts: dict[tuple[str | None, str], str] = {
        (target.name, gate.name): gate.reason
        for target in results.targets
        for gate in target.gates
        if not gate.open
    }
    groups: dict[tuple[str, str, str], Skips] = {}
    for case in results.cases:
        if mark_of(case) is not Mark.SKIPPED:
            continue
        reason = closing_facts.get((case.target, case.gate)) or gist(explanation_of(case))
        kind = "" if case.gate else _kind_of(case, older=results.conformance is None)
        counts = _LEFT_OUT.findall(reason) if kind in (SKIPPED_BY_CAP, _REPLAY) else []
        reason = _LEFT_OUT.sub("", reason) if counts else reason
        key = case.gate, kind, reason if case.gate else without_own_file(reason, case)
        if key not in groups:
            groups[key] = Skips(case.gate, reason, Counter(), kind)
        elif groups[key].reason not in (reason, key[2]):
            groups[key] = replace(groups[key], reason=key[2])
        groups[key].targets[case.target] += 1
        groups[key].cases.append(case)
        for count in counts:
            groups[key].launches[case.target] += int(count.replace(",", ""))
    order = list(_TITLES)
    return sorted(groups.values(), key=lambda it: (not it.gate, it.gate, order.index(it.kind)))


def _kind_of(case: Case, older: bool) -> str:
    """In `older` results, only the message tells."""
    if case.kind and case.kind in _TITLES:
        return case.kind
    if is_replayed(case.id):
        capped = " over a cap: " in case.message and " not recorded: " not in case.message
        return SKIPPED_BY_CAP if capped else _REPLAY
    if older and _MARKERS_RULE.match(case.message):
        return SKIPPED_BY_MARKER
    return _BUILD if case.builds_a_file else ""
