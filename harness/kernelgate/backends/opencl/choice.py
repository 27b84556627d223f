"""Which device a target takes: a pure function of the target and of what the drivers reported."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from platform import machine
from typing import TypeVar

from kernelgate.backends.opencl import CPU_ONLY
from kernelgate.backends.opencl.options import CTX, Options, VariableOptions
from kernelgate.backends.protocol import DeviceInfo, Discovery, RejectedDevice
from kernelgate.config.conditions import judge_all
from kernelgate.config.facts import Facts, driver_release
from kernelgate.config.model import Target

POCL_PLATFORM = "Portable Computing Language"
_PREFERENCE = ("gpu", "accelerator", "other", "cpu")
# pip has PoCL for x86-64 only.
_INSTALL_CPU = (
    "pip install 'kernelgate[cpu]'" if machine() == "x86_64" else "apt install pocl-opencl-icd"
)
_USE_CPU = "or, to run on the CPU, add `fallback: true` to the target or use `opencl-cpu`"
_INSTALL_GPU = "install the GPU's OpenCL driver, or point OCL_ICD_VENDORS at its .icd file"
_Item = TypeVar("_Item")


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


_Record = TypeVar("_Record", PlatformRecord, DeviceRecord)


@dataclass(frozen=True)
class Choice:
    discovery: Discovery
    candidate: Candidate | None = None


class _Unavailable(Exception):
    def __init__(self, reason: str, remedy: str) -> None:
        self.reason, self.remedy = reason, remedy


def choose(platforms: Sequence[PlatformRecord], target: Target) -> Choice:
    """`platforms` is in the loader's order."""
    search = _Search(platforms, target)
    try:
        chosen = search.run()
    except _Unavailable as why:
        return Choice(Discovery(None, why.reason, why.remedy, tuple(search.rejected)))
    device = chosen.device
    info = DeviceInfo(
        device.name,
        device.type,
        chosen.driver,
        chosen.platform.name,
        device.driver_version,
        device.facts,
    )
    rejected, warnings = tuple(search.rejected), tuple(search.warnings)
    return Choice(Discovery(info, rejected=rejected, warnings=warnings), chosen)


def stable_order(platforms: Sequence[PlatformRecord]) -> list[PlatformRecord]:
    """The order that a config's indices count in. It does not depend on the loader's."""

    def kind(platform: PlatformRecord) -> tuple[bool, list[tuple[int, bool]], str]:
        best = sorted(map(_preference, platform.devices))[:1]
        return not platform.devices, best, platform.name.casefold()

    def release(platform: PlatformRecord) -> tuple[list[tuple[int, ...]], str, list[str]]:
        newest = sorted(driver_release(each.driver_version) for each in platform.devices)[-1:]
        return newest, platform.version, [each.name for each in platform.devices]

    return sorted(sorted(platforms, key=release, reverse=True), key=kind)


def _preference(device: DeviceRecord) -> tuple[int, bool]:
    return _PREFERENCE.index(device.type), device.simulated


class _Search:
    """Narrows the devices step by step, and notes why each one dropped out."""

    def __init__(self, platforms: Sequence[PlatformRecord], target: Target) -> None:
        self.loader_order = platforms
        self.platforms = stable_order(platforms)
        self.target = target
        self.options: Options = target.options or Options()
        self.cpu_only = target.backend == CPU_ONLY.name or target.sanitize
        self.left = [Candidate(p, device) for p in self.platforms for device in p.devices]
        self.warnings: list[str] = []
        self.rejected = [
            RejectedDevice(each.name, f"the platform {_emptiness(each)}")
            for each in self.platforms
            if not each.devices
        ]

    def run(self) -> Candidate:
        if not self.left:
            found = "; ".join(f"{each.name} {_emptiness(each)}" for each in self.platforms)
            raise _Unavailable(
                f"no OpenCL device was found: {found}" if found else "no OpenCL platform was found",
                _INSTALL_CPU if self.cpu_only else _INSTALL_GPU,
            )
        if isinstance(self.options, VariableOptions) and self._follow_variable(self.options):
            self._keep_suitable()
            chosen = self._take_position(self.options)
        else:
            self._follow_options()
            self._keep_suitable()
            chosen = self._take_best()
        if chosen.device.type == "cpu" and not self.cpu_only:
            self.warnings.append(f"{self.target.name} has no GPU, and runs on the CPU: {chosen}")
        return chosen

    def _drop(self, objection: Callable[[Candidate], str], lack: str, remedy: str) -> None:
        """Drops each device to which there is an objection. Raises if none is left."""
        verdicts = [(each, objection(each)) for each in self.left]
        dropped = [RejectedDevice(str(each), why) for each, why in verdicts if why]
        self.rejected += dropped
        self.left = [each for each, why in verdicts if not why]
        if not self.left:
            details = "; ".join(f"{each.name}: {each.reason}" for each in dropped)
            raise _Unavailable(f"{lack}: {details}", remedy)

    def _keep(self, kept: Sequence[Candidate], why: str) -> None:
        self.rejected += [RejectedDevice(str(each), why) for each in self.left if each not in kept]
        self.left = list(kept)

    def _follow_options(self) -> None:
        options = self.options
        if options.platform is not None:
            platforms = _select("platform", options.platform, self.platforms, _platform_label)
            kept = [each for each in self.left if each.platform in platforms]
            self._keep(kept, f"not on platform {options.platform!r}")
            if not kept:
                raise _empty(platforms[0], "change the target's `platform`")
        if options.driver is not None:
            drivers = list(dict.fromkeys(each.driver for each in self.left))
            drivers = _select("driver", options.driver, drivers, str)
            kept = [each for each in self.left if each.driver in drivers]
            self._keep(kept, f"not driver {options.driver!r}")
        if options.device is not None:
            kept = _select("device", options.device, self.left, str, lambda c: c.device.name)
            self._keep(kept, f"not device {options.device!r}")

    def _follow_variable(self, options: VariableOptions) -> bool:
        """False if the variable is meant for another target."""
        named: list[Candidate] = []
        for selector in options.named:
            platform = _find("platform", selector.platform, self.loader_order, options)
            if not platform.devices:
                raise _empty(platform, f"change or unset {options.variable}")
            devices = platform.devices
            if selector.device is not None:
                devices = (_find("device", selector.device, devices, options),)
            named += [c for device in devices if (c := Candidate(platform, device)) not in named]
        if self.cpu_only and options.position == 0 and all(c.device.type != "cpu" for c in named):
            self.warnings.append(
                f"{options.variable}={options.value} names no CPU, so {self.target.name} ignores it"
            )
            return False
        self._keep(named, f"not named by {options.variable}")
        return True

    def _keep_suitable(self) -> None:
        def excluded(each: Candidate) -> str:
            names = f"{_platform_label(each.platform)}\n{each.device.name}".casefold()
            words = [word for word in self.options.exclude if word.casefold() in names]
            return f"excluded by {words[0]!r}" if words else ""

        def not_cpu(each: Candidate) -> str:
            return _type_unknown(each) or ("" if each.device.type == "cpu" else "not a CPU")

        def cpu(each: Candidate) -> str:
            is_cpu = each.device.type == "cpu"
            return _type_unknown(each) or ("a CPU, and `fallback` is off" if is_cpu else "")

        def unmet(each: Candidate) -> str:
            judgement = judge_all(self.target.requires, each.device.facts)
            return "" if judgement.holds else judgement.reason

        self._drop(excluded, "every device is excluded", "change the target's `exclude`")
        if self.cpu_only:
            self._drop(not_cpu, "no OpenCL CPU device", _INSTALL_CPU)
        elif not self.target.fallback:
            self._drop(cpu, "no OpenCL GPU", f"{_INSTALL_GPU}; {_USE_CPU}")
        self._drop(unmet, "no device meets `requires`", "update the driver, or change `requires`")

    def _take_best(self) -> Candidate:
        first = min(self.left, key=lambda each: _preference(each.device)).device
        # Platforms of different names can offer the same hardware.
        equals = [
            c for c in self.left if (c.device.name, c.device.type) == (first.name, first.type)
        ]
        best = max(equals, key=lambda each: driver_release(each.device.driver_version))
        self._keep([best], f"{best} comes first")
        return best

    def _take_position(self, options: VariableOptions) -> Candidate:
        named = sorted(self.left, key=lambda each: _preference(each.device))
        if options.position >= len(named):
            raise _Unavailable(
                f"each suitable device that {options.variable} names has a target already",
                f"name fewer devices in {options.variable}, or unset it",
            )
        # A bare platform can hold more devices than config made targets for.
        if options.position == 0 and (spare := named[len(options.named) :]):
            self.warnings.append(
                f"{options.variable}={options.value} also names {'; '.join(map(str, spare))}, "
                "where nothing runs: list each device, as in PLATFORM:0,1"
            )
        self._keep([named[options.position]], f"{options.variable} gives this target another")
        return self.left[0]


def _emptiness(platform: PlatformRecord) -> str:
    return f"is broken: {platform.error}" if platform.error else "has no devices"


def _empty(platform: PlatformRecord, remedy: str) -> _Unavailable:
    return _Unavailable(f"the platform {platform.name} {_emptiness(platform)}", remedy)


def _type_unknown(candidate: Candidate) -> str:
    why = candidate.device.facts.failed.get("type")
    return f"its type is unknown: {why}" if why else ""


def _platform_label(platform: PlatformRecord) -> str:
    return f"{platform.name} (PoCL)" if platform.is_pocl else platform.name


def _select(
    key: str,
    wanted: int | str,
    items: Sequence[_Item],
    label: Callable[[_Item], str],
    name: Callable[[_Item], str] | None = None,
) -> list[_Item]:
    """The items that a config's index or part of a name stands for."""
    if isinstance(wanted, int):
        found = [items[wanted]] if 0 <= wanted < len(items) else []
    else:
        found = [each for each in items if wanted.casefold() in (name or label)(each).casefold()]
    if not found:
        raise _Unavailable(
            _no_match(key, wanted, [label(each) for each in items]), f"change the target's `{key}`"
        )
    return found


def _find(key: str, wanted: str, records: Sequence[_Record], options: VariableOptions) -> _Record:
    """The record that PyOpenCL would take. Its two variables have different rules."""
    try:
        index = int(wanted)
    except ValueError:
        index = None
    if options.variable == CTX:
        if index is not None and 0 <= index < len(records):
            return records[index]
        found = [each for each in records if wanted.lower() in each.name.lower()]
        if key == "platform":
            found.reverse()
    elif index is not None:
        found = [records[index]] if -len(records) <= index < len(records) else []
    else:
        found = [each for each in records if wanted.lower() in f"{each.name} {each.vendor}".lower()]
    if not found:
        problem = _no_match(key, wanted if index is None else index, [r.name for r in records])
        raise _Unavailable(
            f"{options.variable}={options.value}: {problem}", f"change or unset {options.variable}"
        )
    return found[0]


def _no_match(key: str, wanted: int | str, labels: Sequence[str]) -> str:
    valid = "; ".join(f"{index}: {label}" for index, label in enumerate(labels))
    if isinstance(wanted, int):
        return f"there is no {key} {wanted}. The valid ones are {valid}"
    return f"no {key} matches {wanted!r}. The valid ones are {valid}"
