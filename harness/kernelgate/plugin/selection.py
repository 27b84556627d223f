"""Narrowing the case list: the level, `-k`, `--case` and `--shard`."""

import hashlib
from collections.abc import Iterable
from pathlib import Path

import pytest

from kernelgate.plugin.markers import level_of
from kernelgate.pytest_private import reruns_last_failed
from kernelgate.results.model import CaseKey, Level, names_of
from kernelgate.run.plan import Plan
from kernelgate.run.selection import compile_keyword, shard_of

_RANKS = {level: rank for rank, level in enumerate(Level)}


class CaseFilter:
    def __init__(self, plan: Plan, use_keyword: bool) -> None:
        self._level = plan.level
        self._shard = plan.shard
        self._of_all_shards: set[str] = set()
        self._named = set(plan.selection.cases)
        keyword = plan.selection.keyword if use_keyword else ""
        self._matches = compile_keyword(keyword) if keyword else None

    def is_deeper(self, item: pytest.Item) -> bool:
        return self.are_deeper(item.iter_markers("level"))

    def are_deeper(self, marks: Iterable[pytest.Mark]) -> bool:
        return _RANKS[level_of(marks)] > _RANKS[self._level]

    @property
    def names_cases(self) -> bool:
        """A case that is named runs whatever its level."""
        return bool(self._named)

    def in_shard(self, key: CaseKey) -> bool:
        if not self._shard:
            return True
        self._of_all_shards.add(key.id)
        return shard_of(key.id, self._shard.count) == self._shard.index

    @property
    def case_list_hash(self) -> str:
        """Shards that listed different tests would lose some, and merge without a gap."""
        ids = ascii(sorted(self._of_all_shards)).encode()
        return hashlib.sha256(ids).hexdigest()[:16] if self._shard else ""

    def selects(self, item: pytest.Item, key: CaseKey) -> bool:
        if self._named and self._named.isdisjoint(names_of(key.id)):
            return False
        if self.is_deeper(item) and key.id not in self._named:
            return False
        if self._matches is None:
            return True
        gates = [str(name) for mark in item.iter_markers("gate") for name in mark.args]
        return self._matches(" ".join([key.id, key.target or "", *gates]).casefold())


class NodeIds:
    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        parts = (argument.partition("::") for argument in config.args)
        self._named: set[tuple[Path, str]] = {
            ((config.invocation_params.dir / path).resolve(), test)
            for path, _, test in parts
            if test
        }

    def names(self, item: pytest.Item, key: CaseKey) -> bool:
        """Whether a node id names this very case, with or without its target."""
        tests = (item.nodeid.partition("::")[2], key.id.partition("::")[2])
        return bool(self._named) and any((item.path.resolve(), t) in self._named for t in tests)

    def means(self) -> tuple[str, ...]:
        by_lf = reruns_last_failed(self._config)
        return (*(["node id"] if self._named else []), *(["--lf"] if by_lf else []))
