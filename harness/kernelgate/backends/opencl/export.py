"""An OpenCL program for a repro folder."""

from pathlib import Path
from typing import Any

from kernelgate.backends.exporting import copy_includes, write_source
from kernelgate.backends.opencl.request import prepare
from kernelgate.backends.protocol import DeviceInfo
from kernelgate.config.facts import Version
from kernelgate.config.model import Target
from kernelgate.toolchain.source import Source

NEEDS = "`pip install numpy pyopencl`, and the OpenCL driver"


def export(
    source: Source, target: Target, device: DeviceInfo, folder: Path, built: bool
) -> dict[str, Any]:
    request = prepare(source)
    version = device.facts.values.get("opencl")
    arg_info = isinstance(version, Version) and version >= Version(1, 2)
    return {
        "source": write_source((folder / source.name).with_suffix(".cl"), request.text),
        "include": copy_includes(source, request.folders, folder),
        "options": [*request.options, *(["-cl-kernel-arg-info"] if arg_info else [])],
    }
