"""Narrowing the case list: the level, `-k` and `--case`."""

from collections.abc import Callable

import pytest
from _pytest.mark.expression import Expression

from kernelgate.errors import ConfigError
from kernelgate.plugin.markers import level_of
from kernelgate.plugin.plan import Plan
from kernelgate.results.model import CaseKey, Level, names_of

_RANKS = {level: rank for rank, level in enumerate(Level)}


def compile_keyword(text: str) -> Callable[[str], bool]:
    """pytest's own `-k` also looks at the folders above a suite, which differ between machines."""
    if not text.strip():
        return lambda words: True
    try:
        expression = Expression.compile(text)
    except SyntaxError as error:
        raise ConfigError(f"-k {text!r}: at column {error.offset}: {error.msg}") from None
    return lambda words: expression.evaluate(lambda name, /, **_: name.casefold() in words)


class Chooser:
    def __init__(self, plan: Plan, use_keyword: bool) -> None:
        self._level = plan.level
        self._named = set(plan.selection.cases)
        keyword = plan.selection.keyword if use_keyword else ""
        self._matches = compile_keyword(keyword) if keyword else None

    def wants(self, item: pytest.Item, key: CaseKey) -> bool:
        if self._named and self._named.isdisjoint(names_of(key.id)):
            return False
        if _RANKS[level_of(item)] > _RANKS[self._level] and key.id not in self._named:
            return False
        if self._matches is None:
            return True
        gates = [str(name) for mark in item.iter_markers("gate") for name in mark.args]
        return self._matches(" ".join([key.id, key.target or "", *gates]).casefold())
