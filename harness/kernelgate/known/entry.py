"""A known failure, as workers get it. `known_file` reads these; `results.known` applies them."""

from bisect import bisect_left
from dataclasses import dataclass
from typing import NamedTuple

from kernelgate.config.versions import VersionRange
from kernelgate.known.patterns import Pattern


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

    def excludes(self, exclusion: Exclusion) -> bool:
        at = bisect_left(self.excluded, exclusion)
        return self.excluded[at : at + 1] == (exclusion,)

    @property
    def may_pass(self) -> bool:
        return self.intermittent or self.bundled
