"""What a device says about itself."""

import re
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


def driver_release(text: str) -> tuple[int, ...]:
    """The numbers by which a driver's free-form version sorts: (3, 1) for "3.1+debian"."""
    match = re.search(r"[0-9]+(?:\.[0-9]+)+", text) or re.search(r"[0-9]+", text)
    return tuple(map(int, match[0].split("."))) if match else ()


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
    # A driver need not give these five. They hold unless it or a build option says otherwise.
    "double_denormals": FactKind.FLAG,
    "nonfinite": FactKind.FLAG,  # NaNs and infinities have a meaning
    "signed_zeros": FactKind.FLAG,
    "strict_math": FactKind.FLAG,  # the usual error bounds and edge cases hold
    "math_bounds": FactKind.FLAG,  # float's math functions have bounds, if only looser ones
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
    #: What set a fact in the device's place, such as a build option.
    causes: Mapping[str, str] = field(default_factory=dict)
    #: The sanitizer whose limits these are, if it stands in for the device. Closed gates name it.
    tool: str = ""
