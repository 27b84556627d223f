"""A known failure, as workers get it. `file` reads these, and `matching` applies them."""

import re
from bisect import bisect_left
from dataclasses import dataclass
from typing import NamedTuple

from kernelgate.config.conditions import OPERATORS, TYPESET_SIGNS
from kernelgate.config.facts import driver_release
from kernelgate.known.patterns import Pattern

#: Starts the reason of an entry that nobody has given one.
UNEXPLAINED = "Not yet explained"

_BOUND = re.compile(r"(>=|<=|==|!=|>|<|) *v?([0-9]{1,9}(?:\.[0-9]{1,9})*)")


@dataclass(frozen=True)
class VersionRange:
    """Driver versions. A bound compares as many numbers as it has, so `<= 3.1` holds for 3.1.4."""

    bounds: tuple[tuple[str, tuple[int, ...]], ...]

    @classmethod
    def parse(cls, text: str) -> "VersionRange":
        plain = re.sub(
            r"^(\S+) +to +(\S+)$", r">= \1, <= \2", text.translate(TYPESET_SIGNS).strip()
        )
        bounds = []
        for part in re.split(r",| and ", plain):
            if not (match := _BOUND.fullmatch(part.strip())):
                raise ValueError(
                    f"{text!r} is not a range of versions; write '3.1', '3.0 to 3.1'"
                    " or '>= 3.0, < 4'"
                )
            bounds.append((match[1] or "==", tuple(map(int, match[2].split(".")))))
        if len(bounds) > 1 and any(op == "==" for op, _ in bounds):
            raise ValueError(f"every part of {text!r} must hold; for either, write a list: [A, B]")
        return cls(tuple(bounds))

    def holds(self, version: str) -> bool:
        release = driver_release(version)
        return bool(release) and all(
            OPERATORS[op]((release + (0,) * len(bound))[: len(bound)], bound)
            for op, bound in self.bounds
        )


class Exclusion(NamedTuple):
    """A case that an entry leaves out: everywhere, or on one target or driver."""

    case: str
    target: str = ""
    driver: str = ""


@dataclass(frozen=True)
class DeviceFilter:
    """Where an entry applies. Each field that is set must hold, for one of its values."""

    targets: tuple[str, ...] = ()
    backends: tuple[str, ...] = ()
    platforms: tuple[str, ...] = ()
    devices: tuple[str, ...] = ()
    drivers: tuple[str, ...] = ()
    versions: tuple[VersionRange, ...] = ()

    @property
    def names_device(self) -> bool:
        return bool(self.platforms or self.devices or self.drivers or self.versions)


@dataclass(frozen=True)
class KnownFailure:
    patterns: tuple[Pattern, ...]
    statuses: tuple[str, ...]
    reason: str
    #: FILE:LINE.
    origin: str
    scope: DeviceFilter = DeviceFilter()
    #: Sorted, and not a set, so that an entry's repr is the same in every process.
    excluded: tuple[Exclusion, ...] = ()
    link: str = ""
    #: A regular expression that the failure's message must hold.
    message: str = ""
    kinds: tuple[str, ...] = ()
    #: What `results.failure.symptom_of` must give.
    symptom: str = ""
    worst_error: float | None = None
    wrong_elements: int | None = None
    intermittent: bool = False
    bundled: bool = False
    #: Whether its pattern is what piglit calls a file or a subtest, and not an id.
    by_piglit_name: bool = False

    def excludes(self, exclusion: Exclusion) -> bool:
        at = bisect_left(self.excluded, exclusion)
        return self.excluded[at : at + 1] == (exclusion,)

    @property
    def may_pass(self) -> bool:
        return self.intermittent or self.bundled
