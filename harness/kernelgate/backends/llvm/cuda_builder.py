"""From a CUDA source to a shared library: preprocess, rewrite, compile, link, and cache."""

from collections.abc import Sequence
from importlib.util import find_spec

from kernelgate.backends.llvm.builder import NATIVE, RUNTIME, Builder
from kernelgate.backends.llvm.cuda_program import CudaProgram
from kernelgate.backends.llvm.cuda_source import host_text
from kernelgate.backends.llvm.program import has_variables
from kernelgate.errors import BuildError, ToolchainError
from kernelgate.toolchain import build_options
from kernelgate.toolchain.cache import Entry
from kernelgate.toolchain.source import Source

HEADERS = NATIVE / "cuda_on_host"
CUDA_PRELUDE = "#include <cuda_on_host/builtins.hpp>\n"
CUDA_RUNTIME = f"#define KG_CUDA\n{RUNTIME}#include <cuda_on_host/blocks.cpp>\n"

_FLAGS = (
    # Kernels' names and parameters are read from it.
    *("-g", "-gdwarf-4", "-fstandalone-debug", "-fdebug-compilation-dir=/"),
    "-fno-strict-float-cast-overflow",  # Casts to integers saturate, as on a GPU.
    "-ffp-contract=off",
    # NVRTC only warns of the first, and does not mind the others.
    *("-Wno-c++11-narrowing", "-Wno-c11-extensions", "-Wno-unknown-pragmas"),
)
# All but the first are NVRTC's. The last four permit an approximation, or ask for what is so.
_OPTION_MEANINGS = {
    "-cl-opt-disable": ("-O0",),
    **dict.fromkeys(("-G", "--device-debug"), ("-O0",)),
    **dict.fromkeys(("--fmad=true", "--fmad=false", "--use_fast_math", "-lineinfo"), ()),
}
_SUBSET = (
    "note: llvm builds a subset of CUDA. It lacks wmma, cooperative groups, bf16, fp8, textures, "
    "libcu++, CUB, the host API and some intrinsics: see docs/cuda-on-llvm.md"
)
_MAY_BE_OUTSIDE = ("file not found", "undeclared identifier", "unknown type name", "no template")


class CudaBuilder:
    def __init__(self, builder: Builder) -> None:
        self._builder = builder

    def build(self, source: Source) -> CudaProgram:
        image, details = self.compiled(source)
        return CudaProgram(
            source.name, image, details["kernels"], details["log"], details["variables"]
        )

    def compiled(self, source: Source) -> Entry:
        options = self.options(source)
        return self._builder.cached(options, lambda: self._make(source, options), source)

    def options(self, source: Source) -> list[str]:
        # A GPU and the host give different results for a shift by the width or more.
        checks = ["-fsanitize=shift-exponent"] if self._builder.sanitize else []
        return [*_FLAGS, *checks, *build_options.compiler_options(source, _OPTION_MEANINGS)]

    def host_text(self, source: Source) -> tuple[str, str]:
        """The C++ that follows `CUDA_PRELUDE`, and the preprocessor's warnings."""
        preprocessing, others = build_options.split_preprocessor_options(source.options)
        forced, _ = build_options.split_forced_includes(others)
        lines = [
            *build_options.macro_lines(source, preprocessing),
            "#include <cuda_on_host/keywords.h>",
            *(f'#include "{name}"' for name in forced),
            source.opening,
            source.text.removeprefix("\ufeff"),
        ]
        flags = [
            *(f"-I{folder}" for folder in source.include_dirs),
            *(each for each in preprocessing if each.startswith("-I")),
            f"-isystem{HEADERS / 'include'}",
            *self.options(source),
        ]
        output = self._builder.compile("\n".join(lines), [*flags, "-E", "-x", "c++"])
        if not output.succeeded:
            raise _refusal(output.log)
        return host_text(output.stdout.decode(errors="surrogateescape")), output.log

    def _make(self, source: Source, options: Sequence[str]) -> Entry:
        if not find_spec("elftools"):
            raise ToolchainError("CUDA source needs pyelftools: pip install 'kernelgate[llvm]'")
        from kernelgate.backends.llvm.cuda_kernels import describe_kernels  # Slow to import.

        text, warnings = self.host_text(source)
        compiled = self._builder.compile_after(CUDA_PRELUDE, text, options)
        log = "\n".join(filter(None, [warnings, compiled.log]))
        if not compiled.succeeded:
            raise _refusal(log)
        image = self._builder.link(source, compiled.stdout, CUDA_RUNTIME)
        kernels = describe_kernels(source.name, text, image)
        return image, {"kernels": kernels, "log": log, "variables": has_variables(compiled.stdout)}


def _refusal(log: str) -> BuildError:
    return BuildError(f"{log}\n{_SUBSET}" if any(w in log for w in _MAY_BE_OUTSIDE) else log)
