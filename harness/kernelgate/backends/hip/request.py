"""What the compiler gets for a portable, CUDA or HIP source."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from kernelgate.toolchain.build_options import (
    compiler_options,
    macro_lines,
    split_forced_includes,
    split_preprocessor_options,
)
from kernelgate.toolchain.dialect.translate import INCLUDE_DIR, Translation, cpp_name, translate
from kernelgate.toolchain.global_functions import entry_point
from kernelgate.toolchain.source import Language, Source

_NATIVE = Path(__file__).with_name("native")
#: It comes before the test's macros: a macro `T` would break it.
RUNTIME_PRELUDE = "#include <hip/hip_runtime.h>\n"

_FLAGS = ("-std=c++17", "-fno-color-diagnostics", "-fno-crash-diagnostics", "-Qunused-arguments")
_PORTABLE_FLAGS = (
    "-nogpuinc",
    "-nostdinc",
    # What OpenCL C means, where C++ would take liberties.
    "-fno-strict-aliasing",
    "-fsigned-char",
    "-fwrapv",
    "-fno-finite-loops",
    "-fno-strict-return",
    "-Wno-register",
)
_OPTION_MEANINGS = {
    "-cl-opt-disable": ("-O0",),
    "-cl-denorms-are-zero": ("-fgpu-flush-denormals-to-zero",),
    "-cl-fast-relaxed-math": ("-ffast-math",),
}


@dataclass(frozen=True)
class Request:
    #: The same for many programs. It includes from `our_folders`, and comes before `text`.
    prelude: str
    text: str
    flags: tuple[str, ...]
    our_folders: tuple[Path, ...]
    #: Where `text` includes from.
    folders: tuple[Path, ...] = ()
    #: None for a CUDA or HIP source.
    translation: Translation | None = None


def make_request(source: Source, preprocessor: Sequence[str], features: frozenset[str]) -> Request:
    if source.language is Language.OPENCL:
        return _portable(source, translate(source, preprocessor, features))
    return _native(source)


def entry_symbol(kernel: str) -> str:
    return f"kernelgate_entry_{kernel}"


def _portable(source: Source, translation: Translation) -> Request:
    options = compiler_options(source, _OPTION_MEANINGS)
    contraction = f"-ffp-contract={'on' if translation.fp_contract else 'off'}"
    lines = [
        "#pragma clang force_cuda_host_device begin",
        translation.text,
        "#pragma clang force_cuda_host_device end",
        '#line 1 "entry points"',
        *(
            entry_point(entry_symbol(name), f"kg::user::{cpp_name(name)}", parameters)
            for name, parameters in translation.kernels.items()
        ),
    ]
    flags = (*_FLAGS, *_PORTABLE_FLAGS, contraction, *options)
    prelude = "#include <platform.hpp>\n"
    return Request(prelude, "\n".join(lines), flags, (_NATIVE, INCLUDE_DIR), (), translation)


def _native(source: Source) -> Request:
    options = compiler_options(source, _OPTION_MEANINGS)
    preprocessing, others = split_preprocessor_options(source.options)
    forced, _ = split_forced_includes(others)
    folders = (
        *source.include_dirs,
        *(Path(each[2:]) for each in preprocessing if each.startswith("-I")),
        *([Path()] if forced else []),
    )
    lines = [
        '#line 1 "defines"',
        *macro_lines(source, preprocessing),
        *(f'#include "{name}"' for name in forced),
        source.opening,
        source.text,
    ]
    ours = (_NATIVE / "cuda_names",) if source.language is Language.CUDA else ()
    return Request(RUNTIME_PRELUDE, "\n".join(lines), (*_FLAGS, *options), ours, folders)
