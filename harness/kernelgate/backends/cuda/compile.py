"""Compiles a source for a CUDA architecture. This needs no GPU, no driver and no PyCUDA."""

import json
import os
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path

from kernelgate.backends.cuda import libnvrtc, nvcc
from kernelgate.backends.cuda.architecture import Architecture, extensions
from kernelgate.backends.cuda.cubin import Compiled, Kernel, Slot, read_entries
from kernelgate.backends.cuda.resources import (
    REPORT_OPTION,
    read_launch_bounds,
    read_resources,
    without_report,
)
from kernelgate.errors import BuildError, MissingTool, ToolchainError
from kernelgate.toolchain.build_options import (
    macro_lines,
    native_options,
    native_parts,
    split_forced_includes,
    split_preprocessor_options,
)
from kernelgate.toolchain.cache import Entry, cached, with_files_read
from kernelgate.toolchain.compiler import file_identity, find_preprocessor
from kernelgate.toolchain.source import Language, Parameter, ParameterKind, Source, with_sizes

NATIVE_DIR = Path(__file__).with_name("native")
_PORTABLE_HEADERS = "#include <platform.hpp>\n#include <kernelgate/portable.hpp>\n"
_WARNING_AT_A_LINE = re.compile(r"\d\)?: warning")
_OPTION_MEANINGS = {
    "-cl-opt-disable": ["--device-debug"],
    "-cl-denorms-are-zero": ["--ftz=true"],
    "-cl-fast-relaxed-math": ["--use_fast_math"],
    "-Werror": [],  # NVRTC 13.0 has no such option, so `build` reads the log.
}


def compile_source(source: Source, arch: str = "sm_90") -> Compiled:
    """Raises `BuildError` with the log, or `ToolchainError` if a tool or header is missing."""
    builder = _Builder(source, arch)
    entry = cached("cuda", builder.key(), builder.build, source)
    if refusal := entry[1].get("refusal"):
        entry = builder.build_with_nvcc(refusal)
    compiled = Compiled.from_entry(entry)
    if "-Werror" in source.options and _WARNING_AT_A_LINE.search(compiled.log):
        raise BuildError(f"{compiled.log}\n-Werror makes these warnings errors")
    return compiled


class _Builder:
    def __init__(self, source: Source, arch: str) -> None:
        if source.language is Language.HIP:
            raise BuildError(f"{source.name} is HIP source: use hip, or llvm with an AMD `arch`")
        self._source = source
        self._arch = arch
        self._nvrtc = libnvrtc.load()
        known = {str(Architecture(each)): each for each in self._nvrtc.computes}
        if (compute := known.get(arch.rstrip("af"))) is None:
            raise ToolchainError(self._nvrtc.refusal(arch))
        self._compute = compute
        self._places = libnvrtc.header_places(self._nvrtc.version.major)
        self._folders = libnvrtc.include_folders(self._places)
        self._portable = source.language is Language.OPENCL

    def key(self) -> list[str]:
        tools = [self._nvrtc.identity, *map(_folder_identity, self._folders)]
        if self._portable:
            tools.append(file_identity(find_preprocessor()[0]))
        return [*tools, self._arch, str(self._source.path)]

    def build(self) -> Entry:
        """NVRTC's refusal of a CUDA source is an entry too, so that it is asked only once."""
        source = self._source
        if self._portable:
            return self._build_portable().to_entry()
        if "\0" in source.text:  # NVRTC would take it for the end, and say nothing.
            line = source.text.count("\n", 0, source.text.index("\0")) + 1
            raise BuildError(f"{source.name}({line}): error: the source holds a NUL character")
        try:
            return self._build_native().to_entry()
        except BuildError as error:
            return b"", {"refusal": str(error)}

    def build_with_nvcc(self, refusal: str) -> Entry:
        """`refusal` is NVRTC's log."""
        try:
            compiler = nvcc.find(self._nvrtc.version.major)
        except MissingTool as error:
            advice = f"NVRTC takes no host code or host headers, and {error}: {error.remedy}"
            raise BuildError(f"{refusal}\n{advice}") from None
        key = [compiler.identity, self._arch, str(self._source.path)]
        try:
            return cached("cuda", key, lambda: self._run_nvcc(compiler), self._source)
        except BuildError as error:
            # If nvcc refused the options, it never read the source.
            earlier = f"{refusal}\n" if str(error).startswith("nvcc fatal") else ""
            raise BuildError(earlier + without_report(str(error), self._source.options)) from None

    def _run_nvcc(self, compiler: nvcc.Nvcc) -> Entry:
        from kernelgate.toolchain.dialect.preprocess import prerequisites

        source = self._source
        macros, text, folders = native_parts(source)
        if source.path:  # As under NVRTC, the log and the line tables have the whole path.
            text.insert(-1, f"#line 1 {json.dumps(str(source.path), ensure_ascii=False)}")
        _, others = split_forced_includes(split_preprocessor_options(source.options)[1])
        options = [f"-arch={self._arch}", REPORT_OPTION, *native_options(others, _OPTION_MEANINGS)]
        built = compiler.compile("\n".join(['#line 1 "defines"', *macros, *text]), folders, options)
        kernels = describe_kernels(read_entries(built.output.cubin), built.debug_cubin)
        entry = self._finish(built.output, kernels).to_entry()
        return with_files_read(entry, prerequisites(built.rule))

    def _build_portable(self) -> Compiled:
        # This import is slow, and a build from the cache does not need it.
        from kernelgate.toolchain.dialect.translate import (
            INCLUDE_DIR,
            cpp_name,
            entry_point,
            translate,
        )

        _, others = split_forced_includes(split_preprocessor_options(self._source.options)[1])
        options = [*native_options(others, _OPTION_MEANINGS), "-default-device", f"-I{INCLUDE_DIR}"]
        translation = translate(self._source, find_preprocessor(), extensions(self._compute))
        if not translation.fp_contract:
            options = [each for each in options if "fmad=" not in each] + ["--fmad=false"]
        symbols = {name: f"kernelgate_entry_{name}" for name in translation.kernels}
        entry_points = [
            entry_point(symbols[name], f"kg::user::{cpp_name(name)}", parameters)
            for name, parameters in translation.kernels.items()
        ]
        parts = [translation.text, '#line 1 "entry points"', *entry_points]
        output = self._compile("\n".join(parts), options, _PORTABLE_HEADERS)
        slots = read_entries(output.cubin)
        kernels = {}
        for name, symbol in symbols.items():
            parameters = _sized(translation.kernels[name], slots[symbol])
            required = translation.required_group_sizes.get(name)
            kernels[name] = Kernel(symbol, parameters, slots[symbol], required)
        return self._finish(output, kernels, translation.log)

    def _build_native(self) -> Compiled:
        source = self._source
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
        return self._finish(output, kernels)

    def _finish(
        self, output: libnvrtc.NvrtcResult, kernels: Mapping[str, Kernel], earlier_log: str = ""
    ) -> Compiled:
        used, bounds = read_resources(output.log), read_launch_bounds(output.ptx)
        kernels = {
            name: replace(
                each, launch_bounds=bounds.get(each.symbol), resources=used.get(each.symbol)
            )
            for name, each in kernels.items()
        }
        logs = [earlier_log, without_report(output.log, self._source.options)]
        return Compiled(output.cubin, output.ptx, kernels, "\n".join(filter(None, logs)))

    def _compile(
        self, text: str, options: Sequence[str], headers: str = ""
    ) -> libnvrtc.NvrtcResult:
        folders = [f"-I{folder}" for folder in (NATIVE_DIR, *self._folders)]
        # NVRTC looks for quoted includes beside this name.
        name = str(self._source.path or self._source.name)
        words = [f"-arch={self._arch}", REPORT_OPTION, *options, *folders]
        try:
            output = self._nvrtc.compile(text, name, words, headers)
        except BuildError as error:
            if not self._folders and re.search(r'source file "(cuda|mma\.h)', str(error)):
                raise libnvrtc.headers_not_found(self._places) from None
            raise BuildError(without_report(str(error), self._source.options)) from None
        if not output.cubin:
            raise BuildError(f"with the options {' '.join(options)}, NVRTC makes no cubin")
        return output


@cache
def _folder_identity(folder: Path) -> str:
    """Changes when a header package is replaced."""
    files = sorted(each.path for each in os.scandir(folder) if each.is_file() or each.is_dir())
    return "\n".join(map(file_identity, files))


def describe_kernels(
    entries: Mapping[str, tuple[Slot, ...]], debug_cubin: bytes | None
) -> dict[str, Kernel]:
    """Joins the parameters that a CUDA source declares to their slots in the cubin."""
    from kernelgate.toolchain.signatures import read_signatures

    kernels = {}
    for name, signature in read_signatures(entries, debug_cubin).items():
        slots = entries[signature.symbol]
        kernels[name] = Kernel(signature.symbol, _sized(signature.parameters or (), slots), slots)
    return kernels


def _sized(declared: Sequence[Parameter], slots: Sequence[Slot]) -> tuple[Parameter, ...]:
    if len(declared) != len(slots):
        return tuple(Parameter("", ParameterKind.UNKNOWN, size=slot.size) for slot in slots)
    return with_sizes(declared, (slot.size for slot in slots))
