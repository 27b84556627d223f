"""A program for a repro folder: the text and options that hipcc's clang gets."""

import shutil
from pathlib import Path
from typing import Any

from kernelgate.backends.exporting import copy_includes, write_source
from kernelgate.backends.hip.request import make_request
from kernelgate.backends.protocol import DeviceInfo
from kernelgate.config.model import Target
from kernelgate.toolchain.compiler import find_preprocessor
from kernelgate.toolchain.source import Source

NEEDS = "`pip install numpy`, and hipcc"


def export(
    source: Source, target: Target, device: DeviceInfo, folder: Path, built: bool
) -> dict[str, Any]:
    request = make_request(source, find_preprocessor(), device.facts.features)
    for each in request.our_folders:
        shutil.copytree(each, folder / "system", dirs_exist_ok=True)
    name = f"{source.name.removesuffix('.hip')}.hip"
    return {
        "source": write_source(folder / name, request.prelude + request.text),
        "include": [] if request.translation else copy_includes(source, request.folders, folder),
        "options": request.flags,
    }
