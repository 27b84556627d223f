"""Building the built-ins that came after OpenCL C 1.2, which a compiler hides by default."""

from pathlib import Path

from kernelgate import Device, Program
from kernelgate.testing import Scalar, group_size

from .each_type import type_macros


def newest_options(device: Device) -> list[str]:
    # A backend that translates has no version to choose.
    major = int(str(device.facts.get("opencl_c", 1)).split(".")[0])
    return [f"-cl-std=CL{min(major, 3)}.0"] if major >= 2 else []


def build_newest(device: Device, source: Path, scalar: Scalar, **defines: object) -> Program:
    """Build as the device's highest version of OpenCL C, with `T` and `GROUP` defined."""
    standard = {"T": scalar.name, "GROUP": group_size(device), **type_macros(device)}
    return device.build(source, {**standard, **defines}, options=newest_options(device))
