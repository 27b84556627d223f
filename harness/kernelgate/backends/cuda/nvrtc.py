"""Compiles a source for a CUDA architecture. This needs no GPU, no driver and no PyCUDA."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

from kernelgate.backends.cuda import headers, libnvrtc
from kernelgate.backends.cuda.compiled import Compiled, Kernel
from kernelgate.backends.cuda.portable import extensions
from kernelgate.config.facts import Version
from kernelgate.errors import BuildError, ToolchainError
from kernelgate.toolchain.build_options import (
    macro_lines,
    native_options,
    split_preprocessor_options,
)
from kernelgate.toolchain.cache import cached
from kernelgate.toolchain.compiler import file_identity, find_preprocessor
from kernelgate.toolchain.global_functions import entry_point
from kernelgate.toolchain.source import Language, Parameter, ParameterKind, Source

NATIVE_DIR = Path(__file__).with_name("native")
_ARCH = re.compile(r"sm_(\d+)(\d)[af]?")
_WARNING_AT_A_LINE = re.compile(r"\d\)?: warning")
_OPTION_MEANINGS = {
    "-cl-opt-disable": ["--device-debug"],
    "-cl-denorms-are-zero": ["--ftz=true"],
    "-cl-fast-relaxed-math": ["--use_fast_math"],
    "-Werror": [],  # NVRTC 13.0 has no such option, so `build` reads the log.
}


def compile_source(source: Source, arch: str = "sm_90") -> Compiled:
    """Raises `BuildError` with the log, or `ToolchainError` if a tool or header is missing."""
    builder = Builder(source, arch)
    entry = cached("cuda", builder.key(), lambda: builder.build().to_entry(), source)
    return Compiled.from_entry(entry)


class Builder:
    def __init__(self, source: Source, arch: str) -> None:
        if source.language is Language.HIP:
            raise BuildError(f"{source.name} is HIP source, which only a hip target builds")
        self._source = source
        self._arch = arch
        self._nvrtc = libnvrtc.load()
        match = _ARCH.fullmatch(arch)
        self._compute = Version(*map(int, match.groups())) if match else Version(0)
        if self._compute not in self._nvrtc.computes:
            raise ToolchainError(self._nvrtc.refusal(arch))
        self._places = headers.places(self._nvrtc.version.major)
        self._folders = headers.include_folders(self._places)
        self._portable = source.language is Language.OPENCL

    def key(self) -> list[str]:
        tools = [self._nvrtc.identity, *map(_folder_identity, self._folders)]
        if self._portable:
            tools.append(file_identity(find_preprocessor()[0]))
        return [*tools, self._arch, str(self._source.path)]

    def build(self) -> Compiled:
        compiled = self._build_portable() if self._portable else self._build_native()
        if "-Werror" in self._source.options and _WARNING_AT_A_LINE.search(compiled.log):
            raise BuildError(f"{compiled.log}\n-Werror makes these warnings errors")
        return compiled

    # The imports below are slow, and a build from the cache needs none of them.

    def _build_portable(self) -> Compiled:
        from kernelgate.backends.cuda.cubin import read_entries
        from kernelgate.toolchain.dialect.translate import INCLUDE_DIR, cpp_name, translate

        _, others = split_preprocessor_options(self._source.options)
        options = [*native_options(others, _OPTION_MEANINGS), "-default-device", f"-I{INCLUDE_DIR}"]
        translation = translate(self._source, find_preprocessor(), extensions(self._compute))
        if not translation.fp_contract:
            options = [each for each in options if "fmad=" not in each] + ["--fmad=false"]
        symbols = {name: f"kernelgate_entry_{name}" for name in translation.kernels}
        entry_points = [
            entry_point(symbols[name], f"kg::user::{cpp_name(name)}", parameters)
            for name, parameters in translation.kernels.items()
        ]
        parts = ["#include <platform.hpp>", translation.text, '#line 1 "entry points"']
        output = self._compile("\n".join([*parts, *entry_points]), options)
        slots = read_entries(output.cubin)
        kernels = {}
        for name, symbol in symbols.items():
            parameters = tuple(
                Parameter(p.name, p.kind, p.type_name, s.size)
                if p.kind is ParameterKind.VALUE
                else p
                for p, s in zip(translation.kernels[name], slots[symbol], strict=True)
            )
            required = translation.required_group_sizes.get(name)
            kernels[name] = Kernel(symbol, parameters, slots[symbol], required)
        log = "\n".join(filter(None, [translation.log, output.log]))
        return Compiled(output.cubin, output.ptx, kernels, log)

    def _build_native(self) -> Compiled:
        from kernelgate.backends.cuda.cubin import read_entries
        from kernelgate.backends.cuda.signatures import describe_kernels

        source = self._source
        if "\0" in source.text:  # NVRTC would take it for the end, and say nothing.
            line = source.text.count("\n", 0, source.text.index("\0")) + 1
            raise BuildError(f"{source.name}({line}): error: the source holds a NUL character")
        preprocessing, others = split_preprocessor_options(source.options)
        options = [
            *(f"-I{folder}" for folder in source.include_dirs),
            *(each for each in preprocessing if each.startswith("-I")),
            *native_options(others, _OPTION_MEANINGS),
        ]
        # Unnamed, the text keeps its whole path in NVRTC's log and line tables.
        opening = source.opening if source.prelude else "#line 1"
        text = "\n".join([*macro_lines(source, preprocessing), opening, source.text])
        output = self._compile(text, options)
        # Debug information changes the code, so it comes from a second build that never runs.
        debug_cubin = None
        with suppress(BuildError):  # Argument counts and sizes are then still checked.
            plain = [each for each in options if each not in ("-G", "--device-debug")]
            debug_cubin = self._compile(text, [*plain, "--device-debug"]).cubin
        kernels = describe_kernels(read_entries(output.cubin), debug_cubin)
        return Compiled(output.cubin, output.ptx, kernels, output.log)

    def _compile(self, text: str, options: Sequence[str]) -> libnvrtc.NvrtcResult:
        folders = [f"-I{folder}" for folder in (NATIVE_DIR, *self._folders)]
        # NVRTC looks for quoted includes beside this name.
        name = str(self._source.path or self._source.name)
        try:
            output = self._nvrtc.compile(text, name, [f"-arch={self._arch}", *options, *folders])
        except BuildError as error:
            if not self._folders and re.search(r'source file "(cuda|mma\.h)', str(error)):
                raise headers.not_found(self._places) from None
            raise
        if not output.cubin:
            raise BuildError(f"with the options {' '.join(options)}, NVRTC makes no cubin")
        return output


@cache
def _folder_identity(folder: Path) -> str:
    """Changes when a header package is replaced."""
    files = sorted(each.path for each in os.scandir(folder) if each.is_file() or each.is_dir())
    return "\n".join(map(file_identity, files))
