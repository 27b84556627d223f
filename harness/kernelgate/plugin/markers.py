"""What a test's markers say about running it on a target."""

from collections.abc import Iterable
from functools import cache

import pytest

from kernelgate.backends import descriptors
from kernelgate.backends.protocol import Check
from kernelgate.config import limits
from kernelgate.config.features import TITLES, features_of_gates
from kernelgate.config.spelling import find, name_key, nearest, suggest
from kernelgate.results.model import SKIPPED_BY_MARKER, Level, Status, TargetRecord, TargetState
from kernelgate.results.verdict import Expectation
from kernelgate.run.selection import SkipReason, closed_gate

_OURS = ("gate", "level", "only_on", "not_on", "case_timeout")
_NEED_A_TARGET = {
    "gate": "a gate",
    "only_on": "`only_on`",
    "not_on": "`not_on`",
    "unchecked": "`unchecked`",
}
_LEVELS = tuple(Level)


class _MarkerError(Exception):
    pass


def level_of(marks: Iterable[pytest.Mark]) -> Level:
    """A marker that names no level selects its test, so that `skip_reason_of` can report it."""
    try:
        return _level(marks)
    except _MarkerError:
        return Level.QUICK


def case_timeout_of(item: pytest.Item) -> float | None:
    """None also for a wrong marker, which `skip_reason_of` reports."""
    mark = item.get_closest_marker("case_timeout")
    match mark.args if mark and not mark.kwargs else ():
        case [int() | float() as seconds] if 0 < seconds <= limits.TIMEOUT_SECONDS:
            return seconds
    return None


def unchecked_of(item: pytest.Item) -> dict[Check, str]:
    """Why each check is off. Empty for a wrong marker, which `skip_reason_of` reports."""
    try:
        return _unchecked(item)
    except _MarkerError:
        return {}


def features_of(
    marks: Iterable[pytest.Mark], gate_names: frozenset[str], bundled: bool
) -> tuple[str, ...]:
    """Its gates, and what its `feature` markers name.

    A bundled case's other gates, such as `strict_math`, are only what it needs to be judged.
    A `feature` marker that names no row is left alone, since a project may have one of its own.
    """
    gates: set[str] = set()
    named: set[str] = set()
    for mark in marks:
        if mark.name == "feature":
            named.update(map(str, mark.args))
        elif mark.name == "gate" and mark.kwargs.get("feature", True):
            gates.update(name_key(str(name)) for name in mark.args)
    rows = (gates | named) & TITLES.keys()
    return features_of_gates(rows if bundled else rows | (gates & gate_names))


def skip_reason_of(
    item: pytest.Item, target: TargetRecord | None, gate_names: frozenset[str]
) -> SkipReason | None:
    if item.get_closest_marker("case_timeout") and not case_timeout_of(item):
        why = f"the case_timeout marker takes seconds, above 0 and up to {limits.TIMEOUT_SECONDS:,}"
        return SkipReason(Status.ERROR, why)
    if target is None:
        for mark in item.own_markers:
            if what := _NEED_A_TARGET.get(mark.name):
                why = f"the test has {what}, but takes no `device` to judge it on"
                return SkipReason(Status.ERROR, why)
        return None
    if target.state is TargetState.UNAVAILABLE:
        return SkipReason(
            Status.NOT_RUN, f"{target.name} is unavailable", expectation=Expectation.UNAVAILABLE
        )
    try:
        _check_spelling(item)
        _level(item.iter_markers())
        _unchecked(item)
        wanted = [_gate(name, gate_names) for name in _words(item.iter_markers(), "gate")]
        return _wrong_backend(item, target) or closed_gate(wanted, target)
    except _MarkerError as error:
        return SkipReason(Status.ERROR, str(error))


def _check_spelling(item: pytest.Item) -> None:
    for name in {mark.name for mark in item.iter_markers()}.difference(_OURS):
        if meant := _meant_by(name):
            raise _MarkerError(f"unknown marker {name!r}; did you mean {meant!r}?")


@cache
def _meant_by(marker: str) -> str | None:
    return nearest(marker, _OURS, 0.85)


def _words(marks: Iterable[pytest.Mark], name: str) -> list[str]:
    return [word for mark in marks if mark.name == name for word in _arguments(mark)]


def _arguments(mark: pytest.Mark) -> tuple[str, ...]:
    if not mark.args or not all(isinstance(each, str) for each in mark.args):
        raise _MarkerError(f"the {mark.name} marker takes names, not {mark.args!r}")
    return mark.args


def _level(marks: Iterable[pytest.Mark]) -> Level:
    words = _words(marks, "level")
    for word in words:
        if word not in _LEVELS:
            raise _MarkerError(f"unknown level {word!r}{suggest(word, map(str, _LEVELS))}")
    return max(map(Level, words), key=_LEVELS.index, default=Level.QUICK)


def _gate(name: str, gate_names: frozenset[str]) -> str:
    if name_key(name) not in gate_names:
        raise _MarkerError(f"unknown gate {name!r}{suggest(name, gate_names)}")
    return name_key(name)


def _unchecked(item: pytest.Item) -> dict[Check, str]:
    reasons: dict[Check, str] = {}
    for mark in item.iter_markers("unchecked"):
        checks, reason = [_check(word) for word in _arguments(mark)], _reason(mark)
        if not isinstance(reason, str) or not reason.strip():
            raise _MarkerError('the unchecked marker needs reason="why the kernel is right"')
        for check in checks:
            reasons.setdefault(check, " ".join(reason.split()))  # The closest marker comes first.
    return reasons


def _check(word: str) -> Check:
    names = [check.value for check in Check]
    if name := find(word.lower().replace("initialized", "initialised"), names):
        return Check(name)
    if " " in word.strip() and not nearest(word, names):
        raise _MarkerError(f"{word!r} is no check; if it is the reason, write reason={word!r}")
    raise _MarkerError(f"unknown check {word!r}{suggest(word, names)}")


def _wrong_backend(item: pytest.Item, target: TargetRecord) -> SkipReason | None:
    own = {target.backend, descriptors()[target.backend].family}
    for marker, must_match in (("only_on", True), ("not_on", False)):
        for mark in item.iter_markers(marker):
            named = [_backend(word) for word in _arguments(mark)]
            reason = _reason(mark)
            if own.isdisjoint(named) == must_match:
                rule = f"{marker.replace('_', ' ')} {', '.join(named)}"
                why = f"{rule}: {reason}" if reason else rule
                return SkipReason(Status.SKIP, why, kind=SKIPPED_BY_MARKER)
    return None


def _reason(mark: pytest.Mark) -> object:
    if odd := sorted(set(mark.kwargs) - {"reason"}):
        raise _MarkerError(f"the {mark.name} marker takes reason=, not {odd[0]}=")
    return mark.kwargs.get("reason")


def _backend(word: str) -> str:
    if name := find(word, descriptors()):
        return name
    if " " in word.strip():
        raise _MarkerError(f"{word!r} is no backend; if it is the reason, write reason={word!r}")
    raise _MarkerError(f"unknown backend {word!r}{suggest(word, descriptors())}")
