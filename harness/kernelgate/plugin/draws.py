"""Tests that make a new input for each number."""

import re
from typing import Any

import pytest

from kernelgate.results.model import Level
from kernelgate.run.plan import Plan

PARAMETER = "draw"


def add_draws(metafunc: pytest.Metafunc, plan: Plan) -> None:
    if not (mark := metafunc.definition.get_closest_marker("draws")):
        return
    counts = _counts(mark, metafunc)
    levels: dict[int, Level] = {}
    if plan.round:
        levels = {counts[Level.QUICK] + draw: Level.QUICK for draw in plan.round.draws}
    else:
        for level in [Level.QUICK] if plan.policy.budget else reversed(Level):
            levels |= dict.fromkeys(range(counts.get(level, 0)), level)
        # `--case` may name a draw that only a budget reached.
        own_id = re.compile(rf".*::{metafunc.definition.name}\[(?:.*-)?(0|[1-9][0-9]{{0,17}})\]")
        for match in filter(None, map(own_id.fullmatch, plan.selection.cases)):
            levels.setdefault(int(match[1]), Level.EXHAUSTIVE)
    marks = {level: [pytest.mark.level(level.value)] for level in Level}
    marks[Level.QUICK].clear()  # Making an item is quicker without one.
    metafunc.parametrize(
        PARAMETER, [pytest.param(draw, marks=marks[levels[draw]]) for draw in sorted(levels)]
    )


def draw_of(item: pytest.Item) -> int | None:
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
