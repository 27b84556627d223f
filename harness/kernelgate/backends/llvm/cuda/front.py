"""Builds the device code of a CUDA or HIP source, with the device pass of clang's CUDA mode.

That pass reads host code and generates none of it.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from kernelgate.backends.llvm.casts import with_opaque_casts
from kernelgate.backends.llvm.compiled import Kernel
from kernelgate.backends.llvm.cuda import nvvm
from kernelgate.backends.llvm.cuda.demands import Demands, symbol
from kernelgate.backends.llvm.cuda.headers import Dialect, dialects
from kernelgate.backends.llvm.cuda.lockstep import keep_step
from kernelgate.backends.llvm.cuda.ptx import lower_ptx
from kernelgate.backends.llvm.cuda.text import as_nvrtc_spells, for_clang
from kernelgate.backends.llvm.entries import with_entry_points
from kernelgate.backends.llvm.gpu import Gpu
from kernelgate.backends.llvm.pipeline import (
    EMIT_UNOPTIMISED,
    RUNTIME,
    SANITIZERS,
    Pipeline,
    Unit,
    use_header,
)
from kernelgate.backends.llvm.references import References
from kernelgate.errors import BuildError
from kernelgate.toolchain import build_options
from kernelgate.toolchain.cache import Entry, cached
from kernelgate.toolchain.compiler import join_logs
from kernelgate.toolchain.source import Source

_RUNTIME = f"#define KG_CUDA\n{RUNTIME}#include <cuda_on_host/blocks.cpp>\n"
_DEVICE_PASS = (
    *("--cuda-device-only", "-nocudainc", "-nocudalib", "--cuda-path=/nonexistent"),
    # Only clang's own built-ins go by these two. `__CUDA_ARCH__` is the target's.
    *("--cuda-gpu-arch=sm_80", "-Xclang", "-target-feature", "-Xclang", "+ptx75"),
    *("-Xclang", "-target-sdk-version=11.5"),  # From 9.2 on, a launch is made as it is today.
    "-U__CUDA_ARCH__",
    "-std=gnu++17",
    "-fno-threadsafe-statics",
    "-fno-builtin-printf",  # It stays a call that the host's C library can take.
    # Kernels' names and parameters are read from it.
    *("-Xclang", "-debug-info-kind=standalone"),
    "-fno-strict-float-cast-overflow",  # Casts to integers saturate, as on a GPU.
    *("-Qunused-arguments", "-Wno-option-ignored"),
    # NVRTC only warns of the first, and does not mind the others.
    *("-Wno-c++11-narrowing", "-Wno-c11-extensions", "-Wno-unknown-pragmas"),
)
# All but the first are NVRTC's. The last four permit an approximation, or ask for what is so.
_OPTION_MEANINGS = {
    "-cl-opt-disable": ("-O0",),
    **dict.fromkeys(("-G", "--device-debug"), ("-O0",)),
    **dict.fromkeys(("--fmad=true", "--fmad=false", "--use_fast_math", "-lineinfo"), ()),
}
_MACRO = re.compile(r"^#(?:define|undef) .*", re.MULTILINE)


@dataclass(frozen=True)
class _Parsed:
    #: Unoptimised NVVM IR.
    module: str
    #: The source, preprocessed.
    text: str
    log: str
    dialect: Dialect


class CudaFrontEnd:
    def __init__(self, pipeline: Pipeline, gpu: Gpu | None) -> None:
        self._pipeline = pipeline
        self._gpu = gpu

    def build(self, source: Source) -> Entry:
        gpu = self._gpu
        options = ["-ffp-contract=off", *build_options.compiler_options(source, _OPTION_MEANINGS)]
        options += gpu.flags if gpu else []
        ways = dialects(self._pipeline.toolchain, gpu, source.language)
        key = self._pipeline.key([*options, gpu.name if gpu else "", *(w.identity for w in ways)])
        return cached("llvm", key, lambda: self._make(source, options, ways), source)

    def _make(self, source: Source, options: Sequence[str], ways: Sequence[Dialect]) -> Entry:
        from kernelgate.toolchain.signatures import read_signatures  # It is slow to import.

        gpu, parsed = self._gpu, self._parse_somehow(source, options, ways)
        module = nvvm.for_the_host(parsed.module)
        functions, references = nvvm.kernels_of(module), References(module)
        names = [each.name for each in functions]
        demands = Demands.read(references, names)
        module, support = lower_ptx(nvvm.only_reached(module, references, names))
        if gpu and gpu.in_lockstep:
            module = keep_step(module)
        runtime = f"#define KG_WARP_SIZE {gpu.architecture.warp_size if gpu else 32}\n{_RUNTIME}"
        module = with_entry_points(module, functions)
        unit = Unit(module, options, runtime, support, parsed.dialect.folders)
        linked = self._pipeline.finish(source.name, unit)
        spans = {each.name: (each.offset, each.size) for each in linked.symbols}
        kernels: dict[str, Kernel] = {}
        for name, signature in read_signatures(list(map(symbol, names)), linked.image).items():
            if signature.parameters is None:
                raise BuildError(f"{source.name}: error: kernel '{name}' has no debug information")
            own, spelt = signature.symbol, as_nvrtc_spells(name, parsed.text)
            kernels[own if spelt in kernels else spelt] = Kernel(
                signature.parameters,
                sorted(spans[each] for each in demands.shared[own]),
                max_group_size=demands.bounds.get(own),
            )
        return linked.entry(kernels, join_logs(parsed.log, linked.log))

    def _parse_somehow(
        self, source: Source, options: Sequence[str], ways: Sequence[Dialect]
    ) -> _Parsed:
        for dialect in ways[:-1]:
            try:
                return self._parse(source, options, dialect, "-ferror-limit=1")
            except BuildError:
                continue
        return self._parse(source, options, ways[-1])

    def _parse(
        self, source: Source, options: Sequence[str], dialect: Dialect, *reporting: str
    ) -> _Parsed:
        """Preprocessing is a step of its own, since casts must be rewritten inside macros too."""
        pipeline, flags = self._pipeline, self._flags(options, dialect)
        own = [
            *(self._gpu.macros if self._gpu else []),
            f"#include <cuda_on_host/{dialect.prelude}>",
        ]
        expand = [*flags, "-E", "-dD", "-x", "cuda"]
        prelude = pipeline.shared_part("\n".join(own), expand, BuildError, dialect.identity)
        declarations = prelude.path.read_text(errors="surrogateescape")
        macros, lines, folders = build_options.native_parts(source)
        text = "\n".join(
            [
                '# 1 "<built-in>" 3',
                *_MACRO.findall(declarations),
                '# 1 "<command line>"',
                *macros,
                "#include <cuda_on_host/assert.h>",
                *lines,
            ]
        )
        preprocessed = pipeline.clang(text, [*folders, *flags, "-E", "-x", "cuda"])
        if not preprocessed.succeeded:
            raise self._refusal(preprocessed.log)
        text = for_clang(preprocessed.stdout.decode(errors="surrogateescape"))
        if pipeline.checked:
            text = with_opaque_casts(text)
        read = [*flags, "-undef", *EMIT_UNOPTIMISED, "-x", "cuda"]
        precompile = [*read, "-Xclang", "-emit-pch", "-fpch-instantiate-templates"]
        header = pipeline.shared_part(_MACRO.sub("", declarations), precompile, BuildError)
        emitted = pipeline.clang(text, [*use_header(header), *reporting, *read])
        log = join_logs(preprocessed.log, emitted.log)
        if not emitted.succeeded:
            raise self._refusal(log)
        return _Parsed(emitted.stdout.decode(), text, log, dialect)

    def _flags(self, options: Sequence[str], dialect: Dialect) -> list[str]:
        # The driver keeps sanitizers from a GPU, so they go straight to the compiler.
        sanitizers = ["thread"] if self._pipeline.checked else []
        if self._pipeline.sanitize:
            # A GPU and the host give different results for a shift by the width or more.
            sanitizers += [SANITIZERS, "shift-exponent"]
        return [
            *_DEVICE_PASS,
            *self._pipeline.front_flags,
            *(word for each in sanitizers for word in ("-Xclang", f"-fsanitize={each}")),
            *(
                ["-Xclang", f"-fsanitize-recover={','.join(sanitizers[-2:])}"]
                * self._pipeline.sanitize
            ),
            *options,
            *(f"-isystem{each}" for each in dialect.folders),
        ]

    def _refusal(self, log: str) -> BuildError:
        lacking = ("undeclared identifier", "no matching function")
        if self._gpu and any(each in log for each in lacking):
            log += f"\nnote: this target runs as {self._gpu.name}, and lacks what that GPU lacks"
        return BuildError(log)
