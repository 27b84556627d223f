"""A CUDA program for a repro folder: the text and options that NVRTC gets."""

import shutil
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NoReturn

from kernelgate.backends.cuda import nvrtc
from kernelgate.backends.exporting import copy_includes, write_source
from kernelgate.backends.protocol import DeviceInfo
from kernelgate.config.facts import Version
from kernelgate.config.model import Target
from kernelgate.toolchain.dialect.translate import INCLUDE_DIR
from kernelgate.toolchain.source import Language, Source

NEEDS = "`pip install numpy cuda-bindings`, NVRTC with CUDA's headers and, to launch, a driver"


def how_to_see(target: Target) -> str:
    (tool,) = target.options.tools
    advice = (
        f"Only compute-sanitizer sees this fault. Run `compute-sanitizer --tool {tool}"
        " --target-processes all python repro.py`, and read what the tool prints."
    )
    if tool in ("memcheck", "initcheck"):
        advice += " The script's guard zones and poison may hide the fault from it."
    return advice


class _Intercepted(Exception):
    pass


class _Interceptor(nvrtc.Builder):
    """Stops where NVRTC would start, since it may be NVRTC that crashes or hangs."""

    def _compile(self, text: str, options: Sequence[str]) -> NoReturn:
        self.text, self.options = text, options
        raise _Intercepted


def export(
    source: Source, target: Target, device: DeviceInfo, folder: Path, built: bool
) -> dict[str, Any]:
    compute = device.facts.values["compute"]
    assert isinstance(compute, Version)
    arch = device.name if target.compile_only else f"sm_{compute.major}{compute.minor}"
    request = _Interceptor(source, arch)
    with suppress(_Intercepted):
        request.build()
    shutil.copytree(nvrtc.NATIVE_DIR, folder.parent / "include", dirs_exist_ok=True)
    if portable := source.language is Language.OPENCL:
        shutil.copytree(INCLUDE_DIR, folder.parent / "include", dirs_exist_ok=True)
    searched = [Path(each[2:]) for each in request.options if each.startswith("-I")]
    included = [] if portable else copy_includes(source, searched, folder)
    kernels = nvrtc.compile_source(source, arch).kernels if built else {}
    return {
        "source": write_source(folder / f"{source.name.removesuffix('.cu')}.cu", request.text),
        "include": [*included, "../include"],
        "options": [each for each in request.options if not each.startswith("-I")],
        "portable": portable,
        "kernels": {
            name: {"symbol": each.symbol, "required_group_size": each.required_group_size}
            for name, each in kernels.items()
        },
    }
