"""From a portable source to a shared library: translate, compile, link, and cache the result."""

import os
import shlex
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from kernelgate.backends.llvm.machine import cpu_identity
from kernelgate.backends.llvm.program import KernelInfo, Program, has_variables
from kernelgate.backends.llvm.toolchain import Toolchain
from kernelgate.config.facts import Version
from kernelgate.errors import BuildError, DeviceCrash, ToolchainError
from kernelgate.toolchain import build_options
from kernelgate.toolchain.cache import Entry, cached
from kernelgate.toolchain.compiler import ToolResult, run_compiler
from kernelgate.toolchain.dialect.translate import INCLUDE_DIR, Translation, cpp_name, translate
from kernelgate.toolchain.includes import find_includes
from kernelgate.toolchain.memory_file import MemoryFile
from kernelgate.toolchain.source import Parameter, ParameterKind, Source

NATIVE = Path(__file__).with_name("native")
PRELUDE = "#include <platform.hpp>\n#include <kernelgate/portable.hpp>\n"
RUNTIME = "#include <scheduler.cpp>\n#include <checks.cpp>\n#include <support.cpp>\n"
RUNTIME_FLAGS = ("-fno-sanitize=all", "-g0")

_FLAGS = (
    "--target=x86_64-linux-gnu",
    "-std=c++17",
    "-O2",
    "-fPIC",
    "-fvisibility=hidden",
    "-fno-color-diagnostics",
    "-fno-crash-diagnostics",
    # Nothing of the system's, and nothing that needs a C++ runtime library.
    "-nostdinc",
    "-nostdinc++",
    f"-isystem{NATIVE}",
    f"-isystem{INCLUDE_DIR}",
    "-fno-exceptions",
    "-fno-rtti",
    "-fno-threadsafe-statics",
    "-fno-stack-protector",
    # What OpenCL C means, where C++ would take liberties.
    "-fno-strict-aliasing",
    "-fsigned-char",
    "-fno-finite-loops",
    "-fno-strict-return",
    "-fno-math-errno",
    "-Wno-register",
    # A large private array must hit its stack's guard page, not jump into the next stack.
    "-fstack-clash-protection",
)
# Left out is what OpenCL C defines or leaves to the device: shifts, float division, float casts.
_CHECK_FLAGS = (
    "-fsanitize=signed-integer-overflow,integer-divide-by-zero,array-bounds,alignment",
    "-DKG_SANITIZE",
    # These lead from a check in our headers back to the user's line.
    "-gdwarf-4",
    "-gline-tables-only",
    "-fdebug-compilation-dir=/",
    "-fno-omit-frame-pointer",
    "-fno-optimize-sibling-calls",
)
_OPTION_MEANINGS = {"-cl-opt-disable": ("-O0",)}
_SEARCH_VARIABLES = ("CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH")


class Builder:
    def __init__(
        self, toolchain: Toolchain, features: frozenset[str], sanitize: bool = False
    ) -> None:
        self._toolchain = toolchain
        self._features = features
        self.sanitize = sanitize
        self.flags: list[str] = [*_FLAGS, *(_CHECK_FLAGS if sanitize else ["-fwrapv"])]
        if toolchain.version >= Version(16):  # Before that, half had no excess precision.
            self.flags += ["-Xclang", "-ffloat16-excess-precision=none"]
        self._shared_parts: dict[tuple[str, ...], MemoryFile] = {}
        for name in _SEARCH_VARIABLES:  # clang obeys them despite -nostdinc.
            os.environ.pop(name, None)

    def build(self, source: Source) -> Program:
        options = compiler_options(source)
        if find_includes(source).complete:
            binary, details = self.cached(
                options, lambda: self._make(source, self._translate(source), options), source
            )
        else:  # Only the preprocessor can tell what this source is made of.
            translation = self._translate(source)
            binary, details = self.cached(
                [ascii(translation), *options], lambda: self._make(source, translation, options)
            )
        kernels = {name: _kernel_info(each) for name, each in details["kernels"].items()}
        return Program(source.name, binary, kernels, details["log"], details["variables"])

    def cached(
        self, key: Sequence[str], build: Callable[[], Entry], source: Source | None = None
    ) -> Entry:
        tuned = any(part.endswith("=native") for part in key)
        tools = [self._toolchain.identity, cpu_identity() * tuned, *self.flags]
        return cached("llvm", [*tools, *key], build, source)

    def _translate(self, source: Source) -> Translation:
        return translate(source, self._toolchain.clang, self._features)

    def _make(self, source: Source, translation: Translation, options: Sequence[str]) -> Entry:
        flags = [f"-ffp-contract={'on' if translation.fp_contract else 'off'}", *options]
        self._runtime(RUNTIME)  # A compiler that cannot build this is at fault, not the source.
        text = translation.text + entry_points(translation.kernels)
        compiled = self.compile_after(PRELUDE, text, flags)
        log = "\n".join(filter(None, [translation.log, compiled.log]))
        if not compiled.succeeded:
            raise BuildError(log)
        kernels = {
            name: asdict(
                KernelInfo(cpp_name(name), parameters, translation.required_group_sizes.get(name))
            )
            for name, parameters in translation.kernels.items()
        }
        details = {"kernels": kernels, "log": log, "variables": has_variables(compiled.stdout)}
        return self.link(source, compiled.stdout, RUNTIME), details

    def compile_after(self, prelude: str, text: str, flags: Sequence[str]) -> ToolResult:
        # Parsing the built-ins again for each program would take most of a build's time.
        header_flags = [*flags, "-fpch-instantiate-templates", "-x", "c++-header"]
        header = self._shared_part(prelude, header_flags, BuildError)
        # Its key covers all that clang would check, and clang's check fails on a moved file.
        use_header = ["-Xclang", "-fno-validate-pch", "-include-pch", str(header.path)]
        return self.compile(text, [*flags, *use_header, "-c", "-x", "c++"])

    def _runtime(self, text: str) -> MemoryFile:
        return self._shared_part(text, [*RUNTIME_FLAGS, "-c", "-x", "c++"], ToolchainError)

    def _shared_part(self, text: str, flags: Sequence[str], fault: type[Exception]) -> MemoryFile:
        """Our own code, compiled once for all programs."""

        def make() -> Entry:
            compiled = self.compile(text, flags)
            if not compiled.succeeded:
                raise fault(compiled.log)
            return compiled.stdout, {}

        key = (text, str(NATIVE), *flags)
        if key not in self._shared_parts:
            self._shared_parts[key] = MemoryFile(self.cached(key, make)[0])
        return self._shared_parts[key]

    def compile(self, text: str, flags: Sequence[str]) -> ToolResult:
        command = [*self._toolchain.clang, *self.flags, *flags, "-", "-o", "-"]
        output = run_compiler(command, text.encode(errors="surrogateescape"))
        if output.succeeded and not output.stdout:
            raise DeviceCrash(
                f"the compiler exited with status 0 and made nothing: {shlex.join(command)}\n"
                f"{output.log}".rstrip()
            )
        return output

    def link(self, source: Source, code: bytes, runtime: str) -> bytes:
        kernels, library = MemoryFile(code), MemoryFile()
        # lld writes a file by renaming another onto it, which a memory file cannot take.
        to_stdout = any("lld" in Path(word).name for word in self._toolchain.linker)
        inputs = [str(kernels.path), str(self._runtime(runtime).path)]
        command = [*self._toolchain.linker, "-shared", "-z", "noexecstack", *inputs]
        linked = run_compiler([*command, "-o", "-" if to_stdout else str(library.path)])
        if not linked.succeeded:
            raise BuildError(f"{source.name}: {linked.log}")
        return linked.stdout if to_stdout else library.path.read_bytes()


def compiler_options(source: Source) -> list[str]:
    return build_options.compiler_options(source, _OPTION_MEANINGS)


def entry_points(kernels: Mapping[str, Sequence[Parameter]]) -> str:
    rows = "".join(f"    kg::host::describe(kg::user::{cpp_name(name)}),\n" for name in kernels)
    table = f"KG_EXPORT const kg::host::Kernel kg_kernels[] = {{\n{rows}    {{}}}};\n"
    return f'\n#line 1 "<entry points>"\n{table}'


def _kernel_info(stored: Mapping[str, Any]) -> KernelInfo:
    parameters = tuple(
        Parameter(**{**each, "kind": ParameterKind(each["kind"])}) for each in stored["parameters"]
    )
    required = stored["required_group_size"]
    return KernelInfo(stored["cpp_name"], parameters, tuple(required) if required else None)
