"""Reads a CUDA or HIP source with clang's CUDA mode.

Its device pass checks host code and generates none of it, and its host pass does the reverse.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial

from kernelgate.backends.llvm.casts import with_opaque_casts
from kernelgate.backends.llvm.compiled import is_users_file
from kernelgate.backends.llvm.cuda import diagnostics
from kernelgate.backends.llvm.cuda.diagnostics import Preprocessed, Reporter, read_messages
from kernelgate.backends.llvm.cuda.headers import Dialect
from kernelgate.backends.llvm.cuda.repairs import repaired
from kernelgate.backends.llvm.cuda.text import for_clang
from kernelgate.backends.llvm.gpu import Gpu
from kernelgate.backends.llvm.pipeline import (
    EMIT_UNOPTIMISED,
    NATIVE,
    SANITIZERS,
    Pipeline,
    use_header,
)
from kernelgate.backends.llvm.preprocessed import rewrite_users_text
from kernelgate.errors import BuildError
from kernelgate.toolchain import build_options
from kernelgate.toolchain.compiler import ToolResult, join_logs
from kernelgate.toolchain.source import Source

_LANGUAGE = (
    *("-nocudainc", "-nocudalib", "--cuda-path=/nonexistent"),
    *("-Xclang", "-target-sdk-version=11.5"),  # From 9.2 on, a launch is made as it is today.
    *("-Xclang", "-fcuda-allow-variadic-functions"),  # CCCL declares some.
    "-U__CUDA_ARCH__",
    "-fno-strict-return",  # Under nvcc, a function that forgets its result still returns.
    "-std=gnu++17",
    *("-Qunused-arguments", "-Wno-option-ignored", "-Wno-unknown-warning-option"),
    # nvcc takes all these, at most with a warning.
    *(
        f"-Wno-{each}"
        for each in (
            *("c++11-narrowing", "c11-extensions", "c++20-extensions", "unknown-pragmas"),
            *("reserved-user-defined-literal", "non-pod-varargs", "invalid-constexpr"),
            *("missing-template-arg-list-after-template-kw", "enum-constexpr-conversion"),
            *("dynamic-exception-spec", "invalid-specialization", "elaborated-enum-base"),
            *("vla-extension", "duplicate-decl-specifier", "cuda-compat"),
            "parentheses-equality",  # The brackets may be a macro's.
        )
    ),
    *diagnostics.FLAGS,
)
_DEVICE_PASS = (
    "--cuda-device-only",
    # Only clang's own built-ins go by these two. `__CUDA_ARCH__` is the target's.
    *("--cuda-gpu-arch=sm_80", "-Xclang", "-target-feature", "-Xclang", "+ptx75"),
    "-fno-threadsafe-statics",
    "-fno-builtin-printf",  # It stays a call that the host's C library can take.
    *("-Xclang", "-debug-info-kind=standalone"),  # Kernels' parameters are read from it.
    "-fno-strict-float-cast-overflow",  # Casts to integers saturate, as on a GPU.
)
_HOST_PASS = (
    *("--cuda-host-only", "--no-offload-new-driver", "-DKG_HOST_PASS"),
    *("-fvisibility=default", "-fmath-errno", "-fno-sanitize=all"),
)
_MACRO = re.compile(r"^#(?:define|undef) .*", re.MULTILINE)
#: One error may hide the next.
_MOST_REPAIRS = 4


class RefusedError(Exception):
    """The source does not build in one dialect."""

    def __init__(self, log: str, errors: float) -> None:
        self.log = log
        #: Infinite if clang gave up at once.
        self.errors = errors


@dataclass(frozen=True)
class Parsed:
    #: Unoptimised IR: NVVM's, unless it is for the host.
    module: str
    #: The source as clang took it: preprocessed, and repaired.
    text: str
    log: str


@dataclass(frozen=True)
class Parser:
    """For one source in one dialect. Preprocessing is a step of its own, since what must be
    rewritten may come from a macro."""

    pipeline: Pipeline
    gpu: Gpu | None
    source: Source
    options: Sequence[str]
    dialect: Dialect
    for_host: bool = False

    @cached_property
    def preprocessed(self) -> ToolResult:
        macros, lines, folders = build_options.native_parts(self.source)
        text = "\n".join([self._opening(macros), *lines])
        overlay = build_options.overlay_flags(self.source)
        return self.pipeline.clang(text, [*folders, *overlay, *self._flags, "-E", "-x", "cuda"])

    def _opening(self, macros: Sequence[str]) -> str:
        """The prelude's macros, and then the build's."""
        return "\n".join(
            [
                '# 1 "<built-in>" 3',
                *_MACRO.findall(self._prelude),
                *self.dialect.aliases(self._prelude),
                '# 1 "<command line>"',
                *macros,
                "#include <cuda_on_host/assert.h>",
            ]
        )

    def parse(self, *flags: str) -> Parsed:
        """Raises `RefusedError`. The flags are for the source alone, and not for its prelude."""
        folders = [str(each) for each in (NATIVE, *self.dialect.folders, "/<built-in>")]
        reporter = Reporter(self.source, partial(is_users_file, folders))
        warnings = reporter.retell(self.preprocessed.log)
        if not self.preprocessed.succeeded:
            raise RefusedError(warnings, float("inf"))
        text = for_clang(self.preprocessed.stdout.decode(errors="surrogateescape"))
        if self.pipeline.checked and not self.for_host:
            text = rewrite_users_text(text, with_opaque_casts)
        read = Preprocessed(text)
        for _ in range(_MOST_REPAIRS + 1):
            emitted = self._emit(read.text, flags)
            log = reporter.retell(emitted.log, read)
            if emitted.succeeded:
                return Parsed(emitted.stdout.decode(), read.text, join_logs(warnings, log))
            errors = [each for each in read_messages(emitted.log) if each.is_error]
            if not (better := repaired(read, errors)):
                break
            read = Preprocessed(better)
        raise RefusedError(log, len(errors))

    @cached_property
    def _prelude(self) -> str:
        """Preprocessed, with the definitions of its macros."""
        macros = self.gpu.macros if self.gpu else []
        if self.for_host:
            macros = [each for each in macros if "__CUDA_ARCH_LIST__" in each]
        lines = [*macros, self.dialect.opening]
        expand = [*self._flags, "-E", "-dD", "-x", "cuda"]
        part = self.pipeline.shared_part(
            "\n".join(lines), expand, BuildError, self.dialect.identity
        )
        return part.path.read_text(errors="surrogateescape")

    def _emit(self, text: str, flags: Sequence[str]) -> ToolResult:
        read = [*self._flags, "-undef", *EMIT_UNOPTIMISED, "-x", "cuda"]
        precompile = [*read, "-w", "-Xclang", "-emit-pch", "-fpch-instantiate-templates"]
        header = self.pipeline.shared_part(_MACRO.sub("", self._prelude), precompile, BuildError)
        return self.pipeline.clang(text, [*use_header(header), *flags, *read])

    @cached_property
    def _flags(self) -> list[str]:
        folders = [f"-isystem{each}" for each in self.dialect.folders]
        if self.for_host:
            return [*_LANGUAGE, *_HOST_PASS, *self.options, *folders]
        # The driver keeps sanitizers from a GPU, so they go straight to the compiler.
        direct = ["-fsanitize=thread"] if self.pipeline.checked else []
        if self.pipeline.sanitize:
            # A GPU and the host give different results for a shift by the width or more.
            direct += [f"-fsanitize{how}={SANITIZERS},shift-exponent" for how in ("", "-recover")]
        return [
            *_LANGUAGE,
            *_DEVICE_PASS,
            *self.pipeline.front_flags,
            *(word for each in direct for word in ("-Xclang", each)),
            *self.options,
            *folders,
        ]
