"""Conditions on a device's facts."""

import operator
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Protocol

from kernelgate.config.facts import FEATURES, Facts, FactValue

OPERATORS: Mapping[str, Callable[[Any, Any], bool]] = {
    ">=": operator.ge,
    "<=": operator.le,
    "==": operator.eq,
    "!=": operator.ne,
    ">": operator.gt,
    "<": operator.lt,
}
#: What a word processor makes of the operators and of quotes.
TYPESET_SIGNS = str.maketrans(
    {"\u2265": ">=", "\u2264": "<=", "\u2260": "!=", "\u201c": '"', "\u201d": '"'}
)


@dataclass(frozen=True)
class Judgement:
    #: None when a query failed, so that nobody knows.
    holds: bool | None
    #: The condition and the fact that decided it, such as "needs compute >= 8.0, has 7.5".
    reason: str


class Condition(Protocol):
    def judge(self, facts: Facts) -> Judgement: ...


@dataclass(frozen=True)
class Comparison:
    fact: str
    op: str
    value: FactValue

    def __str__(self) -> str:
        return f"{self.fact} {self.op} {_as_written(self.value)}"

    def judge(self, facts: Facts) -> Judgement:
        if self.fact not in facts.values:
            why = facts.failed.get(self.fact, "the device does not report it")
            return Judgement(None, f"needs {self}, but {self.fact} is unknown: {why}")
        actual = facts.values[self.fact]
        holds = OPERATORS[self.op](_comparable(actual), _comparable(self.value))
        cause = f" because of {facts.causes[self.fact]}" if self.fact in facts.causes else ""
        return Judgement(holds, f"needs {self}, has {_as_written(actual)}{cause}")


@dataclass(frozen=True)
class Feature:
    name: str

    def __str__(self) -> str:
        return self.name

    def judge(self, facts: Facts) -> Judgement:
        if self.name in facts.features:
            return Judgement(True, f"has {self}")
        if FEATURES in facts.failed:
            return Judgement(None, f"needs {self}, but the query failed: {facts.failed[FEATURES]}")
        return Judgement(False, f"the device lacks {self}")


@dataclass(frozen=True)
class Constant:
    value: bool
    #: Set when the target's own keys decide, whatever its device.
    reason: str = ""

    def __str__(self) -> str:
        return _as_written(self.value)

    def judge(self, facts: Facts) -> Judgement:
        return Judgement(self.value, self.reason or f"set to {self} for this backend")


def judge_all(conditions: Iterable[Condition], facts: Facts) -> Judgement:
    """One condition that fails decides; short of that, one that is unknown."""
    judgements = [condition.judge(facts) for condition in conditions]
    for holds in (False, None):
        if reasons := [each.reason for each in judgements if each.holds is holds]:
            under = f", under {facts.tool}" if facts.tool else ""
            return Judgement(holds, "; ".join(reasons) + under)
    return Judgement(True, "; ".join(each.reason for each in judgements))


def _comparable(value: FactValue) -> FactValue:
    return value.casefold() if isinstance(value, str) else value


def _as_written(value: FactValue) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)
