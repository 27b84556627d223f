"""Tables become pytest parameters, each with the gates and the level of its rows."""

import itertools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import TypeVar

import pytest

from kernelgate.errors import ArgumentError


@dataclass(frozen=True, kw_only=True)
class Choice:
    """A value of a test's parameter. Its `str` is its part of the case's id."""

    gates: tuple[str, ...] = ()
    level: str = "quick"
    #: Rows of the conformance table that it counts in, beside those of its gates.
    features: tuple[str, ...] = ()
    #: Names a slow program that its cases share, so that they start early and on one worker.
    group: str = ""


ChoiceT = TypeVar("ChoiceT", bound=Choice)


def full(*choices: ChoiceT) -> tuple[ChoiceT, ...]:
    """The same choices, left out below `--level full`."""
    return tuple(replace(choice, level="full") for choice in choices)


def cases(**parameters: Iterable[object]) -> pytest.MarkDecorator:
    """Run a test for every combination. A case has the gates and levels of all its choices."""
    return parametrize(list(parameters), itertools.product(*parameters.values()))


def parametrize(names: Sequence[str], rows: Iterable[Sequence[object]]) -> pytest.MarkDecorator:
    by_id = {}
    for row in rows:
        name = "-".join(map(str, row))
        # pytest would number them, and the ids would then shift when a row is added.
        if name in by_id:
            raise ArgumentError(f"two cases have the id {name!r}")
        by_id[name] = pytest.param(*row, id=name, marks=_marks(row))
    if not by_id:  # pytest would skip the test.
        raise ArgumentError(f"there are no cases: one of {', '.join(names)} has no values")
    return pytest.mark.parametrize(names, list(by_id.values()))


def _marks(row: Sequence[object]) -> list[pytest.MarkDecorator]:
    choices = [value for value in row if isinstance(value, Choice)]
    values = {
        "gate": {gate for choice in choices for gate in choice.gates},
        "level": {choice.level for choice in choices} - {"quick"},
        "feature": {feature for choice in choices for feature in choice.features},
        "xdist_group": {choice.group for choice in choices if choice.group},
    }
    return [_mark(name, value) for name, some in values.items() for value in sorted(some)]


@cache  # Every worker makes the marks of every case before the first one starts.
def _mark(name: str, value: str) -> pytest.MarkDecorator:
    mark: pytest.MarkDecorator = getattr(pytest.mark, name)(value)
    return mark
