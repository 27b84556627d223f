"""A sycl program for a repro folder: the C++ that DPC++ gets, and the headers that it needs."""

import shutil
from pathlib import Path
from typing import Any

from kernelgate.backends.exporting import write_source
from kernelgate.backends.protocol import DeviceInfo
from kernelgate.backends.sycl import Options, builder
from kernelgate.backends.sycl.toolchain import find_compiler
from kernelgate.config.model import Target
from kernelgate.toolchain.dialect.translate import INCLUDE_DIR
from kernelgate.toolchain.source import Source

NEEDS = "`pip install numpy`, DPC++ 2025.3 or later, and the device's driver"


def export(
    source: Source, target: Target, device: DeviceInfo, folder: Path, built: bool
) -> dict[str, Any]:
    compiler = find_compiler((target.options or Options()).compiler, target.env)
    translation = builder.translated(source, compiler, device.facts.features)
    for headers in (builder.NATIVE, INCLUDE_DIR):
        shutil.copytree(headers, folder.parent / "include", dirs_exist_ok=True)
    flags = builder.kernel_flags(source, translation)
    sizes = translation.required_group_sizes
    return {
        "source": write_source(folder / f"{source.name}.cpp", builder.program_text(translation)),
        "compiler": compiler,
        "flags": [*flags, "-isystem../include"],
        "kernels": [
            {"name": name, "required_group_size": sizes.get(name)} for name in translation.kernels
        ],
    }
