"""From a portable, CUDA or HIP source to a code object, by way of the disk cache."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path

from kernelgate.backends.architectures import amd
from kernelgate.backends.groups import lay_out_local_arguments
from kernelgate.backends.hip.discover import INSTALL_HIPCC, Toolchain
from kernelgate.backends.hip.metadata import Metadata, needs_of, read_metadata, resources_of
from kernelgate.backends.protocol import Geometry, KernelNeeds, KernelResources
from kernelgate.errors import BuildError, ToolchainError
from kernelgate.toolchain import toolkit
from kernelgate.toolchain.build_options import (
    compiler_options,
    keep_architecture,
    native_parts,
)
from kernelgate.toolchain.cache import Entry, cached, load_parameters
from kernelgate.toolchain.compiler import (
    MemoryFile,
    compile_text,
    file_identity,
    join_logs,
)
from kernelgate.toolchain.dialect.preprocess import prerequisites
from kernelgate.toolchain.dialect.translate import (
    INCLUDE_DIR,
    OPENCL_MEANING,
    cpp_name,
    entry_point,
    translate,
)
from kernelgate.toolchain.elf import read_symbols
from kernelgate.toolchain.source import Language, Parameter, ParameterKind, Source, with_sizes

_NATIVE = Path(__file__).with_name("native")
#: It comes before the test's macros: a macro `T` would break it.
_RUNTIME_PRELUDE = "#include <hip/hip_runtime.h>\n"

_FLAGS = ("-std=c++17", "-fno-color-diagnostics", "-fno-crash-diagnostics", "-Qunused-arguments")
_PORTABLE_FLAGS = ("-nogpuinc", "-nostdinc", *OPENCL_MEANING, "-fwrapv")
_OPTION_MEANINGS = {
    "-cl-opt-disable": ("-O0",),
    "-cl-denorms-are-zero": ("-fgpu-flush-denormals-to-zero",),
    "-cl-fast-relaxed-math": ("-ffast-math",),
    "--use_fast_math": ("-ffast-math",),
}
# The header must outlive its main file, and a reinstall that only changes the others' dates.
_PRECOMPILE_FLAGS = ("-emit-pch", "-fmodules-embed-all-files", "-fno-pch-timestamp")
# The source of a kernel's parameters. With clang it does not change the code.
_DEBUG_FLAGS = ("-g", "-gdwarf-4", "-fstandalone-debug")

Kernels = Mapping[str, tuple[Parameter, ...]]


@dataclass(frozen=True)
class CodeObject:
    #: The linked ELF file for one architecture.
    native: bytes
    kernels: Kernels
    #: The compiler's warnings.
    log: str
    #: By kernel's name.
    metadata: Mapping[str, Metadata]

    @cached_property
    def needs(self) -> Mapping[str, KernelNeeds]:
        return {name: needs_of(each) for name, each in self.metadata.items()}

    @property
    def resources(self) -> Mapping[str, KernelResources]:
        return {name: resources_of(each) for name, each in self.metadata.items()}

    @property
    def kernel_symbols(self) -> Mapping[str, str]:
        return {name: each[".name"] for name, each in self.metadata.items()}

    @property
    def variable_sizes(self) -> Mapping[str, int]:
        """The others in these sections are kernels' descriptors and the compiler's own."""
        return {
            each.name: each.size
            for each in read_symbols(self.native)
            if each.size and each.section in (".data", ".bss", ".rodata")
            if "." not in each.name and not each.name.startswith("__")
        }


class Compiler:
    def __init__(self, toolchain: Toolchain, features: frozenset[str]) -> None:
        self._toolchain = toolchain
        self._features = features
        self._headers: dict[tuple[str, ...], MemoryFile] = {}

    def build(self, source: Source) -> CodeObject:
        keep_architecture(source.options, self._toolchain.arch)
        portable = source.language is Language.OPENCL
        tools = self._toolchain.identity + ("" if portable else self._runtime_identity)

        def make() -> Entry:
            made = (self._make_portable if portable else self._make_native)(source, tools)
            kernels = {name: list(map(asdict, each)) for name, each in made.kernels.items()}
            return made.native, {"kernels": kernels, "log": made.log, "metadata": made.metadata}

        image, details = cached("hip", [tools], make, source)
        kernels = {name: load_parameters(each) for name, each in details["kernels"].items()}
        return CodeObject(image, kernels, details["log"], details["metadata"])

    def check_launch(
        self, module: CodeObject, kernel: str, arguments: Sequence[object], geometry: Geometry
    ) -> None:
        _, local_bytes = lay_out_local_arguments(arguments)
        architecture = amd(self._toolchain.arch)
        architecture.plan_launch(kernel, geometry, module.needs[kernel], local_bytes, opt_in=False)

    def _make_portable(self, source: Source, tools: str) -> CodeObject:
        translation = translate(source, self._toolchain.command[:1], self._features)
        kernels = translation.kernels
        lines = [
            "#pragma clang force_cuda_host_device begin",
            translation.text,
            "#pragma clang force_cuda_host_device end",
            '#line 1 "entry points"',
            *(
                entry_point(_entry_symbol(name), f"kg::user::{cpp_name(name)}", parameters)
                for name, parameters in kernels.items()
            ),
        ]
        flags = [*_FLAGS, *_PORTABLE_FLAGS, translation.contraction_flag]
        flags += compiler_options(source, _OPTION_MEANINGS)
        flags += [f"-isystem{_NATIVE}", f"-isystem{INCLUDE_DIR}"]
        flags += self._precompiled("#include <platform.hpp>\n", flags, tools)
        # Only the compiler knows the size of a struct, and asking it is slow.
        if _takes_a_struct(kernels):
            image, log = self._link(lines, [*flags, *_DEBUG_FLAGS])
            entries, _ = _read_kernels(image)
            kernels = {
                name: with_sizes(parameters, (each.size for each in entries[_entry_symbol(name)]))
                for name, parameters in kernels.items()
            }
        else:
            image, log = self._link(lines, flags)
        by_symbol, required = read_metadata(image), translation.required_group_sizes
        metadata = {
            name: {**by_symbol[_entry_symbol(name)], ".reqd_workgroup_size": required.get(name)}
            for name in kernels
        }
        return CodeObject(image, kernels, join_logs(translation.log, log), metadata)

    def _make_native(self, source: Source, tools: str) -> CodeObject:
        flags = [*_FLAGS, *compiler_options(source, _OPTION_MEANINGS)]
        # With C++20's modules, a precompiled header's host and device overloads would clash.
        flags += _for_front_end("-fno-cxx-modules")
        prelude = _RUNTIME_PRELUDE
        if source.language is Language.CUDA:
            flags += [f"-isystem{_NATIVE / name}" for name in ("cuda_names", "cuda_toolkit")]
            flags.append(f"-idirafter{toolkit.INCLUDE}")
            prelude += self._cuda_names(tools)
        flags += self._precompiled(prelude, flags, tools)
        macros, text, folders = native_parts(source)
        lines = ['#line 1 "defines"', *macros, *text]
        image, log = self._link(lines, [*flags, *folders, *_DEBUG_FLAGS])
        kernels, metadata = _read_kernels(image)
        return CodeObject(image, kernels, log, metadata)

    def _cuda_names(self, tools: str) -> str:
        """Lines that give CUDA's name to all that this version of HIP's runtime declares."""

        def make() -> Entry:
            text, _ = self._clang(_RUNTIME_PRELUDE, ["-E", "-dD"])
            lines = [
                b"#define cuda%s hip%s\n" % (re.sub(rb"^DeviceAttribute", b"DevAttr", name), name)
                for name in sorted(set(re.findall(rb"\bhip([A-Z]\w*)", text)))
            ]
            return b"".join([*lines, b"#include <kernelgate_cuda.h>\n"]), {}

        return cached("hip", ["names", tools], make)[0].decode()

    def _link(self, lines: Sequence[str], flags: Sequence[str]) -> tuple[bytes, str]:
        """A code object, and the compiler's warnings."""
        image, log = self._clang("\n".join(lines), [*flags, "-c", "--no-gpu-bundle-output"])
        if not image.startswith(b"\x7fELF"):
            raise BuildError(f"the build options keep hipcc from making a code object\n{log}")
        return image, log

    def _clang(self, text: str, flags: Sequence[str]) -> tuple[bytes, str]:
        """The file that `flags` ask for, and the warnings. Raises `BuildError` with the log."""
        command = [*self._toolchain.command, *flags, "-x", "hip"]
        made = compile_text(command, f"{text}\n", "kernelgate-input.hip")
        if not made.succeeded:
            raise BuildError(made.log)
        return made.stdout, made.log

    @cached_property
    def _runtime_identity(self) -> str:
        """Changes with hip_runtime.h, and with any header that it includes."""
        try:
            rule, _ = self._clang(_RUNTIME_PRELUDE, ["-M"])
        except BuildError as error:
            raise ToolchainError(f"HIP's headers do not work: {INSTALL_HIPCC}\n{error}") from None
        return "\n".join(map(file_identity, prerequisites(rule)))

    def _precompiled(self, prelude: str, flags: Sequence[str], tools: str) -> list[str]:
        """The options that load `prelude`: parsing it would be most of a small build."""

        def make() -> Entry:
            emit = ["-S", *_for_front_end(*_PRECOMPILE_FLAGS)]
            return self._clang(prelude, [*flags, *emit])[0], {}

        key = (prelude, tools, *flags)
        if key not in self._headers:
            self._headers[key] = MemoryFile(cached("hip", key, make)[0])
        # Its key covers all that clang would check, and clang's check fails on a moved file.
        return _for_front_end("-fno-validate-pch", "-include-pch", str(self._headers[key].path))


def _for_front_end(*words: str) -> list[str]:
    return [each for word in words for each in ("-Xclang", word)]


def _takes_a_struct(kernels: Kernels) -> bool:
    values = (p for each in kernels.values() for p in each if p.kind is ParameterKind.VALUE)
    return any(each.size is None for each in values)


def _entry_symbol(kernel: str) -> str:
    return f"kernelgate_entry_{kernel}"


def _read_kernels(image: bytes) -> tuple[Kernels, Mapping[str, Metadata]]:
    """The kernels of a code object that has debug information."""
    from kernelgate.toolchain.signatures import read_signatures  # It is slow to import.

    by_symbol = read_metadata(image)
    kernels, metadata = {}, {}
    for name, signature in read_signatures(list(by_symbol), image).items():
        if signature.parameters is None:
            raise BuildError(f"the kernel {name} has no debug information to give its parameters")
        kernels[name], metadata[name] = signature.parameters, by_symbol[signature.symbol]
    return kernels, metadata
