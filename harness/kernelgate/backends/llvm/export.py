"""An llvm program for a repro folder: the C++ that clang gets, and the headers that it needs."""

import shutil
from dataclasses import asdict
from pathlib import Path
from typing import Any

from kernelgate.backends.exporting import write_source
from kernelgate.backends.llvm import builder
from kernelgate.backends.llvm.cuda_builder import CUDA_PRELUDE, CUDA_RUNTIME, CudaBuilder
from kernelgate.backends.llvm.driver import FEATURES
from kernelgate.backends.llvm.program import KernelInfo
from kernelgate.backends.llvm.toolchain import find_toolchain
from kernelgate.backends.protocol import DeviceInfo
from kernelgate.config.model import Target
from kernelgate.toolchain.dialect.translate import INCLUDE_DIR, cpp_name, translate
from kernelgate.toolchain.source import Language, Source

NEEDS = "`pip install numpy`, and clang 15 or later (`pip install ziglang` has one), on x86-64"


def export(
    source: Source, target: Target, device: DeviceInfo, folder: Path, built: bool
) -> dict[str, Any]:
    toolchain = find_toolchain(target.options.compiler)
    common = builder.Builder(toolchain, FEATURES, target.sanitize)
    if source.language is Language.CUDA:
        text, runtime, particular = _cuda(source, CudaBuilder(common), built)
    else:
        text, runtime, particular = _portable(source, toolchain.clang)
    for headers in (builder.NATIVE, INCLUDE_DIR):
        shutil.copytree(headers, folder.parent / "include", dirs_exist_ok=True)
    flags = [each for each in common.flags if not each.startswith("-isystem")]
    return {
        "source": write_source(folder / f"{source.name}.cpp", text),
        "scheduler": write_source(folder / "runtime.cpp", runtime),
        "clang": toolchain.clang[0],
        "flags": [*flags, "-isystem../include"],
        "scheduler_options": builder.RUNTIME_FLAGS,
        "shuffled": target.sanitize,
        **particular,
    }


def _portable(source: Source, clang: tuple[str, ...]) -> tuple[str, str, dict[str, Any]]:
    translation = translate(source, clang, FEATURES)
    text = builder.PRELUDE + translation.text + builder.entry_points(translation.kernels)
    sizes = translation.required_group_sizes
    options = [
        f"-ffp-contract={'on' if translation.fp_contract else 'off'}",
        *builder.compiler_options(source),
    ]
    kernels = {
        name: asdict(KernelInfo(cpp_name(name), parameters, sizes.get(name)))
        for name, parameters in translation.kernels.items()
    }
    return text, builder.RUNTIME, {"options": options, "kernels": kernels}


def _cuda(source: Source, cuda: CudaBuilder, built: bool) -> tuple[str, str, dict[str, Any]]:
    text = CUDA_PRELUDE + cuda.host_text(source)[0]
    kernels = cuda.compiled(source)[1]["kernels"] if built else {}
    return text, CUDA_RUNTIME, {"options": cuda.options(source), "cuda_kernels": kernels}
