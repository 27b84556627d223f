"""Tests that make a new input for each number, and the time budget that runs more of them.

xdist needs the whole case list at the start. So a budget lists more draws than can fit, as extra
cases: they run last, and one that has not begun when the time is up is no case of the run.
"""

import re
import time
from dataclasses import dataclass
from typing import Any, Self

import pytest

from kernelgate.results.model import Level

PARAMETER = "draw"
#: A draw builds a program, and no compiler does as many in a second.
_DRAWS_A_WORKER_SECOND = 20
#: Listing them takes each worker some seconds, and memory.
_MOST_EXTRA_CASES = 100_000


@dataclass(frozen=True)
class Budget:
    #: By the wall clock, which workers share with the controller.
    deadline: float
    #: How many extra draws each test has on each target.
    draws: int

    @classmethod
    def starting_now(cls, seconds: float, workers: int, targets: int) -> Self:
        cases = min(int(seconds * max(workers, 1) * _DRAWS_A_WORKER_SECOND), _MOST_EXTRA_CASES)
        return cls(time.time() + seconds, cases // targets + 1)

    @property
    def spent(self) -> bool:
        return time.time() >= self.deadline


def add_draws(metafunc: pytest.Metafunc, budget: Budget | None, named: tuple[str, ...]) -> None:
    """`named` are the ids that `--case` gave, which may be of draws that only a budget reached."""
    if not (mark := metafunc.definition.get_closest_marker("draws")):
        return
    counts = _counts(mark, metafunc)
    levels: dict[int, Level] = {}
    for level in reversed(Level):
        levels |= dict.fromkeys(range(counts.get(level, 0)), level)
    if budget:
        levels = dict.fromkeys(range(counts[Level.QUICK] + budget.draws), Level.QUICK)
    own_id = re.compile(rf".*::{metafunc.definition.name}\[(?:.*-)?(0|[1-9][0-9]{{0,17}})\]")
    for match in filter(None, map(own_id.fullmatch, named)):
        levels.setdefault(int(match[1]), Level.EXHAUSTIVE)
    marks = {level: [pytest.mark.level(level.value)] for level in Level}
    marks[Level.QUICK].clear()  # Making an item is quicker without one.
    metafunc.parametrize(
        PARAMETER, [pytest.param(draw, marks=marks[levels[draw]]) for draw in sorted(levels)]
    )


def is_draw(item: pytest.Item) -> bool:
    return _draw_of(item) is not None


def extra_draw(item: pytest.Item) -> int | None:
    """Its number, if under a budget it runs only when there is time."""
    draw = _draw_of(item)
    if draw is not None and draw >= next(item.iter_markers("draws")).kwargs[Level.QUICK]:
        return draw
    return None


def _draw_of(item: pytest.Item) -> int | None:
    params: dict[str, Any] = getattr(getattr(item, "callspec", None), "params", {})
    return params[PARAMETER] if PARAMETER in params and item.get_closest_marker("draws") else None


def _counts(mark: pytest.Mark, metafunc: pytest.Metafunc) -> dict[str, int]:
    counts = dict(mark.kwargs)
    whole = all(type(count) is int and count > 0 for count in counts.values())
    if mark.args or Level.QUICK not in counts or not whole or not set(counts) <= set(Level):
        problem = "takes counts above 0, as in draws(quick=4, full=200)"
    elif PARAMETER not in metafunc.fixturenames:
        problem = f"needs the test to take `{PARAMETER}`"
    else:
        return counts
    pytest.fail(f"{metafunc.definition.name}: the draws marker {problem}", pytrace=False)
