"""Which of the driver's devices a target takes."""

from collections.abc import Sequence

from kernelgate.backends.cuda import Options
from kernelgate.backends.cuda.libnvrtc import USE_NVRTC_12
from kernelgate.backends.protocol import DeviceInfo, Discovery, RejectedDevice
from kernelgate.config.conditions import judge_all
from kernelgate.config.facts import Version
from kernelgate.config.model import Target


def choose(
    devices: Sequence[DeviceInfo], target: Target, computes: Sequence[Version]
) -> tuple[int | None, Discovery]:
    """The index of the first device that will do. NVRTC compiles for `computes`."""
    options: Options = target.options or Options()
    labels = [f"{index}: {device.name}" for index, device in enumerate(devices)]
    named = [i for i, device in enumerate(devices) if _matches(options.device, i, device.name)]
    if not named:
        return None, Discovery(
            None,
            f"no CUDA device matches {options.device!r}; the devices are {', '.join(labels)}",
            "set `device` or CUDA_DEVICE to one of these indices, or to part of a name",
        )
    objections = {i: found for i in named if (found := _objection(devices[i], target, computes))}
    rejected = tuple(RejectedDevice(labels[i], reason) for i, (reason, _) in objections.items())
    for index in named:
        if index not in objections:
            return index, Discovery(devices[index], rejected=rejected)
    reasons = ", ".join(f"{each.name} ({each.reason})" for each in rejected)
    _, remedy = objections[named[0]]
    return None, Discovery(None, f"no CUDA device will do: {reasons}", remedy, rejected)


def _matches(wanted: int | str | None, index: int, name: str) -> bool:
    if isinstance(wanted, str):
        return wanted.casefold() in name.casefold()
    return wanted in (None, index)


def _objection(
    device: DeviceInfo, target: Target, computes: Sequence[Version]
) -> tuple[str, str] | None:
    """Why this device cannot be taken, and the remedy."""
    for part in (target.options or Options()).exclude:
        if part.casefold() in device.name.casefold():
            return f"excluded by {part!r}", "change the target's `exclude`"
    judgement = judge_all(target.requires, device.facts)
    if not judgement.holds:
        return judgement.reason, "change the target's `requires`, or use another GPU"
    compute = device.facts.values["compute"]
    assert isinstance(compute, Version)
    if compute not in computes:
        return (
            f"has compute {compute}, which this NVRTC does not compile for",
            USE_NVRTC_12 if compute < computes[0] else "pip install --upgrade nvidia-cuda-nvrtc",
        )
    return None
