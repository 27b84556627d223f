"""Finding DPC++ and its runtime, and choosing among the runtime's devices."""

import os
import shutil
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from kernelgate.backends.common_gates import SUBSET_EXTENSIONS
from kernelgate.backends.protocol import DeviceInfo, Discovery, RejectedDevice
from kernelgate.config.conditions import judge_all
from kernelgate.config.facts import Facts, FactValue, Version
from kernelgate.config.model import Target
from kernelgate.errors import MissingTool
from kernelgate.toolchain.compiler import (
    ask_version,
    file_identity,
    find_compiler,
)

#: The aspects that native/runtime.cpp asks about.
ASPECTS = {
    name: f"aspect_{name}"
    for name in (
        *("cpu", "gpu", "accelerator", "emulated", "fp16", "fp64", "atomic64"),
        *(f"usm_{kind}_allocations" for kind in ("device", "host", "shared", "system")),
    )
}
#: Each extension of portable kernels, and the aspect that brings it. None is every device.
EXTENSIONS = {
    **dict.fromkeys(SUBSET_EXTENSIONS),
    "cl_khr_fp16": "fp16",
    "cl_khr_fp64": "fp64",
    "cl_khr_int64_base_atomics": "atomic64",
    "cl_khr_int64_extended_atomics": "atomic64",
}
_PREFERENCE = ("gpu", "accelerator", "other", "cpu")
_NUMBERS = ("max_group_size", "local_memory", "max_allocation", "compute_units")
_INSTALL_DRIVER = (
    "install the GPU's Level Zero or OpenCL driver, or intel-opencl-rt for the CPU; "
    "sycl-ls shows what the runtime finds"
)

INSTALL_DPCPP = (
    "micromamba create -p PREFIX -c conda-forge dpcpp_linux-64 intel-opencl-rt ocl-icd, "
    "and set `compiler:` or KERNELGATE_SYCL to PREFIX/bin/icpx"
)
_NAMES = ("icpx", "dpcpp")


@dataclass(frozen=True)
class Toolchain:
    compiler: str
    version: Version
    #: Text that changes when the compiler does.
    identity: str


def find_dpcpp(named: str | None, env: Mapping[str, str] | None = None) -> str:
    """The compiler for a target with this `compiler` and `env`. It is not run."""
    environ = {**os.environ, **(env or {})}
    path = environ.get("PATH")
    if named := named or environ.get("KERNELGATE_SYCL"):
        return find_compiler(named, INSTALL_DPCPP, path, "SYCL compiler")
    for name in _NAMES:
        if found := shutil.which(name, path=path):
            return found
    raise MissingTool(f"no SYCL compiler: PATH has no {' or '.join(_NAMES)}", INSTALL_DPCPP)


def runtime_folder(compiler: str) -> Path | None:
    folders = (each / "lib" for each in Path(compiler).resolve().parents[1:3])
    return next((each for each in folders if (each / "libsycl.so").exists()), None)


def find_toolchain(named: str | None) -> Toolchain:
    """Raises `ToolchainError` or `DeviceCrash`."""
    compiler = find_dpcpp(named)
    version, banner = ask_version([compiler], "DPC++", r"DPC\+\+/C\+\+ Compiler|clang version")
    return Toolchain(compiler, version, f"{banner}\n{file_identity(compiler)}")


def features_of(aspects: Collection[str]) -> frozenset[str]:
    extensions = [name for name, aspect in EXTENSIONS.items() if aspect in (None, *aspects)]
    return frozenset([*(ASPECTS[name] for name in aspects), *extensions])


@dataclass(frozen=True)
class Device:
    info: DeviceInfo
    takes_spirv: bool


def parse_device(said: Mapping[str, str], compiler: Version) -> Device:
    """`said` is what `describe` in native/runtime.cpp wrote."""
    aspects = said["aspects"].split()
    name, kind = said["name"], next((k for k in _PREFERENCE if k in aspects), "other")
    values: dict[str, FactValue] = {
        "name": name,
        "type": kind,
        "vendor": said["vendor"],
        "dpcpp": compiler,
        **{key: int(said[key]) for key in _NUMBERS},
        **{key: said[key] == "1" for key in ("denormals", "half_denormals")},
    }
    driver = f"DPC++ {compiler}, {said['backend']} {said['driver']}"
    facts = Facts(values, features_of(aspects))
    info = DeviceInfo(name, kind, driver, said["platform"], said["driver"], facts)
    return Device(info, said["spirv"] == "1")


def choose(devices: Sequence[Device | str], target: Target) -> tuple[int | None, Discovery]:
    """The index of the best device that will do. Text stands for one whose queries failed."""
    if not devices:
        return None, Discovery(None, "the SYCL runtime finds no device", _INSTALL_DRIVER)
    labels = [f"{index}: {_label(each)}" for index, each in enumerate(devices)]
    wanted = target.options.device
    named = [i for i, each in enumerate(devices) if _matches(wanted, i, _label(each))]
    if not named:
        reason = f"no SYCL device matches {wanted!r}; the devices are {', '.join(labels)}"
        return None, Discovery(None, reason, "set `device` to an index, or to part of a name")

    reasons = {i: f"not device {wanted!r}" for i in range(len(devices)) if i not in named}
    remedies, suitable = [], {}
    for index in named:
        device = devices[index]
        if objection := _objection(device, target):
            reasons[index] = objection[0]
            remedies.append(objection[1])
        elif isinstance(device, Device):
            suitable[index] = device.info
    best = min(suitable, key=lambda i: _PREFERENCE.index(suitable[i].type), default=None)
    if best is not None:
        reasons |= {i: f"{labels[best]} comes first" for i in suitable if i != best}
    rejected = tuple(RejectedDevice(labels[i], reasons[i]) for i in sorted(reasons))
    if best is None:
        details = "; ".join(f"{labels[i]}: {reasons[i]}" for i in named)
        return None, Discovery(None, f"no SYCL device will do: {details}", remedies[0], rejected)
    warnings = []
    if suitable[best].type == "cpu" and wanted is None:
        warnings.append(f"{target.name} has no GPU, and runs on the CPU: {suitable[best].name}")
    return best, Discovery(suitable[best], rejected=rejected, warnings=tuple(warnings))


def _label(device: Device | str) -> str:
    if isinstance(device, str):
        return "a broken device"
    return f"{device.info.name} on {device.info.platform}"


def _matches(wanted: int | str | None, index: int, label: str) -> bool:
    if isinstance(wanted, str):
        return wanted.casefold() in label.casefold()
    return wanted in (None, index)


def _objection(device: Device | str, target: Target) -> tuple[str, str] | None:
    """Why this device cannot be taken, and the remedy."""
    if isinstance(device, str):
        return f"a query failed: {device}", _INSTALL_DRIVER
    for part in target.options.exclude:
        if part.casefold() in _label(device).casefold():
            return f"excluded by {part!r}", "change the target's `exclude`"
    if device.info.type == "cpu" and not target.fallback:
        remedy = "install a GPU driver; or, to run on the CPU, add `fallback: true` to the target"
        return "a CPU, and `fallback` is off", remedy
    if not device.takes_spirv:
        return "does not take SPIR-V", _INSTALL_DRIVER
    if "aspect_usm_device_allocations" not in device.info.facts.features:
        return "lacks the aspect usm_device_allocations", _INSTALL_DRIVER
    judgement = judge_all(target.requires, device.info.facts)
    if not judgement.holds:
        return judgement.reason, "change the target's `requires`, or use another device"
    return None
