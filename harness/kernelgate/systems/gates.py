"""The patterns under a system's `gates`."""

from collections.abc import Sequence

from kernelgate.config.model import System
from kernelgate.known.patterns import Pattern, PatternIndex


def inner_id(system: System, case_id: str) -> str:
    """Without the system's name, which a pattern may leave out."""
    return case_id.removeprefix(system.name).lstrip("/:")


def idle_patterns(system: System, target: str, ids: Sequence[str]) -> list[str]:
    """A note on each that gates none of these. No error: a system's tests can vary by target."""
    if not (system.gates and ids):
        return []
    index = PatternIndex((Pattern.parse(text), text) for text, _ in system.gates)
    names = (name for each in ids for name in (each, inner_id(system, each)))
    used = {text for name in names for text in index.find(name)}
    return [
        f"{system.name} on {target}: the `gates` pattern {text!r} matches no test;"
        f" an id looks like {ids[0]!r}."
        for text in dict.fromkeys(text for text, _ in system.gates)
        if text not in used
    ]
