"""What platforms and devices say about themselves, as plain data."""

import re
from dataclasses import dataclass, field

from kernelgate.config.facts import Facts, Version

POCL_PLATFORM = "Portable Computing Language"


@dataclass(frozen=True)
class DeviceRecord:
    name: str
    #: "gpu", "cpu", "accelerator" or "other".
    type: str
    vendor: str = ""
    driver_version: str = ""
    facts: Facts = field(default_factory=Facts)
    #: It claims to be several types at once, as Oclgrind does.
    simulated: bool = False
    #: Its place in the driver's list of the platform's devices.
    index: int = 0


@dataclass(frozen=True)
class PlatformRecord:
    name: str
    vendor: str = ""
    version: str = ""
    devices: tuple[DeviceRecord, ...] = ()
    #: Why its devices could not be listed.
    error: str = ""
    #: Its place in the loader's list, which differs from machine to machine.
    index: int = 0

    @property
    def is_pocl(self) -> bool:
        return self.name == POCL_PLATFORM


@dataclass(frozen=True)
class Candidate:
    platform: PlatformRecord
    device: DeviceRecord

    @property
    def driver(self) -> str:
        """The driver with its version, for people."""
        name = "PoCL" if self.platform.is_pocl else self.platform.name
        version = self.device.driver_version
        return version if version.startswith(name) else f"{name} {version}".strip()

    def __str__(self) -> str:
        version = self.device.facts.values.get("opencl", "version unknown")
        return f"{self.device.name} ({self.driver}, OpenCL {version})"


def parse_version(text: str) -> Version | None:
    """Reads a platform's, a device's or a language's version string. None if it is unparsable."""
    match = re.match(r"\s*OpenCL\s+(?:C\s+)?([0-9]{1,4})\.([0-9]{1,4})(?![0-9])", text)
    return Version(int(match[1]), int(match[2])) if match else None
