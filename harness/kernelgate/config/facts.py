"""What a device says about itself."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple


class Version(NamedTuple):
    """Compares as a version: 1.10 is above 1.9."""

    major: int
    minor: int = 0
    patch: int = 0

    def __str__(self) -> str:
        return f"{self.major}.{self.minor}" + (f".{self.patch}" if self.patch else "")


FactValue = Version | int | str | bool


class FactKind(StrEnum):
    VERSION = "version"
    NUMBER = "number"
    TEXT = "text"
    FLAG = "flag"


#: Facts that every backend reports, so that suites can rely on them.
COMMON_FACTS: Mapping[str, FactKind] = {
    "name": FactKind.TEXT,
    "type": FactKind.TEXT,  # "gpu", "cpu", "accelerator" or "other"
    "vendor": FactKind.TEXT,
    "max_group_size": FactKind.NUMBER,  # work-items
    "local_memory": FactKind.NUMBER,  # bytes for one group
    "max_allocation": FactKind.NUMBER,  # bytes in one buffer
    "denormals": FactKind.FLAG,  # float32 arithmetic keeps subnormal numbers
    "half_denormals": FactKind.FLAG,  # halves keep them
}

#: The key in `Facts.failed` for the query behind `Facts.features`.
FEATURES = "features"


@dataclass(frozen=True)
class Facts:
    values: Mapping[str, FactValue] = field(default_factory=dict)
    #: Extension and feature names.
    features: frozenset[str] = frozenset()
    #: Why each failed query failed, by fact. A failed query is never taken for "no".
    failed: Mapping[str, str] = field(default_factory=dict)
