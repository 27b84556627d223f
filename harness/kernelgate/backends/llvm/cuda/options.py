"""The options of nvcc and NVRTC, in clang's terms."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from kernelgate.backends.llvm.gpu import Gpu
from kernelgate.errors import ArgumentError, BuildError
from kernelgate.toolchain import build_options
from kernelgate.toolchain.source import Source

# Each permits an approximation, asks for what is so, or is for a tool that llvm does not run.
_SWITCH = re.compile(
    r"--?(?:use_fast_math|lineinfo|generate-line-info|restrict|dc|device-c|dw|device-w|m64|g"
    r"|(?:expt-)?(?:relaxed-constexpr|extended-lambda)|extra-device-vectorization|device-int128"
    r"|res-usage|resource-usage|Wno-deprecated-gpu-targets|forward-unknown-to-host-compiler)"
)
_IGNORED = {
    *("fmad", "ftz", "prec-div", "prec-sqrt", "maxrregcount", "rdc", "relocatable-device-code"),
    *("Xptxas", "ptxas-options", "Xcompiler", "compiler-options", "Xcudafe", "diag-suppress"),
    *("dopt", "threads", "ccbin", "compiler-bindir"),
}
_ARCHITECTURE = {"arch", "gpu-architecture", "code", "gpu-code", "gencode", "generate-code"}
_WITH_VALUE = re.compile(rf"--?({'|'.join([*_IGNORED, *_ARCHITECTURE, 'std'])})(?:[= ](.*))?")
_MEANINGS = {
    **dict.fromkeys(("-cl-opt-disable", "-G", "--device-debug"), ("-O0",)),
    "--disable-warnings": ("-w",),
}


def clang_options(source: Source, gpu: Gpu | None) -> list[str]:
    """All but the preprocessor's. Raises `BuildError` or `ArgumentError`."""
    others = build_options.split_preprocessor_options(source.options)[1]
    known = replace(source, options=tuple(_translated(others, gpu)))
    return ["-ffp-contract=off", *build_options.compiler_options(known, _MEANINGS)]


def standard(name: str) -> list[str]:
    """Our headers need C++17, which is the default and takes the code of the earlier ones."""
    name = re.sub(r"^c\+", "gnu+", name)
    return [] if re.fullmatch(r"gnu\+\+(?:98|03|0x|11|14|17)", name) else [f"-std={name}"]


def _translated(options: Sequence[str], gpu: Gpu | None) -> Iterator[str]:
    remaining = iter(options)
    for option in remaining:
        if not (found := _WITH_VALUE.fullmatch(option)):
            yield from [] if _SWITCH.fullmatch(option) else [option]
            continue
        name, value = found[1], found[2] or next(remaining, "")
        if name == "std":
            yield from standard(value)
        elif name in _ARCHITECTURE:
            _keep_architecture(f"-{name}={value}", gpu)
        elif name in ("Xcompiler", "compiler-options") and re.search(r"(?:^|[, ])-[DUI]", value):
            raise BuildError(f"the build option {option} hides -D, -U or -I: give them directly")


def _keep_architecture(option: str, gpu: Gpu | None) -> None:
    own = gpu.name.removeprefix("sm_") if gpu else None
    if set(re.findall(r"(?:sm|compute)_(\w+)", option)) != {own}:
        raise ArgumentError(
            f"the build option {option} would change the architecture; "
            "on llvm, name it in the target's `arch` instead"
        )
