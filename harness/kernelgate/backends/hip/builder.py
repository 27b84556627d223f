"""From a portable, CUDA or HIP source to a code object, by way of the disk cache."""

import json
import re
import shlex
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from kernelgate.backends.build_options import (
    macro_lines,
    native_options,
    split_preprocessor_options,
)
from kernelgate.backends.cache import Entry, cached
from kernelgate.backends.compiler import file_identity, run_compiler
from kernelgate.backends.global_functions import entry_point
from kernelgate.backends.hip.code_object import CodeObject, Kernels, read_kernels
from kernelgate.backends.hip.toolchain import INSTALL_HIPCC, Toolchain
from kernelgate.backends.llvm.memory_file import MemoryFile
from kernelgate.dialect.includes import fingerprint, included_files
from kernelgate.dialect.source import Language, ParameterKind, Source
from kernelgate.dialect.translate import INCLUDE_DIR, cpp_name, translate
from kernelgate.errors import BuildError, DeviceCrash, ToolchainError

NATIVE = Path(__file__).with_name("native")

_FLAGS = ("-std=c++17", "-fno-color-diagnostics", "-fno-crash-diagnostics", "-Qunused-arguments")
_PORTABLE_PRELUDE = "#include <platform.hpp>\n"
_PORTABLE_FLAGS = (
    "-nogpuinc",
    "-nostdinc",
    f"-isystem{NATIVE}",
    f"-isystem{INCLUDE_DIR}",
    # What OpenCL C means, where C++ would take liberties.
    "-fno-strict-aliasing",
    "-fsigned-char",
    "-fwrapv",
    "-fno-finite-loops",
    "-fno-strict-return",
    "-Wno-register",
)
# It comes before the test's macros: a macro `T` would break it.
_NATIVE_PRELUDE = "#include <hip/hip_runtime.h>\n"
_NATIVE_FLAGS = (f"-isystem{NATIVE / 'cuda_names'}",)
# The header must outlive its main file, and a reinstall that only changes the others' dates.
_PRECOMPILE_FLAGS = ("-emit-pch", "-fmodules-embed-all-files", "-fno-pch-timestamp")
# The source of a kernel's parameters. With clang it does not change the code.
_DEBUG_FLAGS = ("-g", "-gdwarf-4", "-fstandalone-debug")
_OPTION_MEANINGS = {
    "-cl-opt-disable": ("-O0",),
    "-cl-denorms-are-zero": ("-fgpu-flush-denormals-to-zero",),
    "-cl-fast-relaxed-math": ("-ffast-math",),
}
# With these, clang would read files that the cache does not know of.
_REFUSED_OPTIONS = ("-i", "--include", "--imacros", "--define", "--undefine", "-Wp,", "-Xpre", "@")


class Builder:
    def __init__(self, toolchain: Toolchain, features: frozenset[str]) -> None:
        self._toolchain = toolchain
        self._features = features
        self._headers: dict[tuple[str, ...], MemoryFile] = {}

    def build(self, source: Source) -> CodeObject:
        portable = source.language is Language.OPENCL
        make = self._build_portable if portable else self._build_native
        files = included_files(source)
        if files is None:  # A macro names one, so no key can cover it.
            return make(source)
        tools = [self._toolchain.identity, "" if portable else self._runtime_identity]
        key = [*tools, fingerprint(source), *map(str, files)]
        return CodeObject.from_entry(cached("hip", key, lambda: make(source).to_entry()))

    def _build_portable(self, source: Source) -> CodeObject:
        translation = translate(source, self._toolchain.command[:1], self._features)
        contraction = f"-ffp-contract={'on' if translation.fp_contract else 'off'}"
        flags = [*_PORTABLE_FLAGS, contraction, *_options(source)[1]]
        lines = [
            "#pragma clang force_cuda_host_device begin",
            translation.text,
            "#pragma clang force_cuda_host_device end",
            '#line 1 "entry points"',
            *(
                entry_point(_entry_symbol(name), f"kg::user::{cpp_name(name)}", parameters)
                for name, parameters in translation.kernels.items()
            ),
        ]
        kernels = translation.kernels
        # Only the compiler knows the size of a struct, and asking it is slow.
        takes_structs = any(
            each.kind is ParameterKind.VALUE and each.size is None
            for parameters in kernels.values()
            for each in parameters
        )
        header = self._header(_PORTABLE_PRELUDE, flags, "")
        debug = _DEBUG_FLAGS if takes_structs else ()
        image, log = self._link("\n".join(lines), [*flags, *header, *debug])
        if takes_structs:
            kernels = _with_sizes(kernels, read_kernels(image))
        return CodeObject(image, kernels, "\n".join(filter(None, [translation.log, log])))

    def _build_native(self, source: Source) -> CodeObject:
        forced, others = _options(source)
        preprocessing, _ = split_preprocessor_options(source.options)
        flags = [*_NATIVE_FLAGS, *others]
        header = self._header(_NATIVE_PRELUDE, flags, self._runtime_identity)
        folders = [
            *(f"-I{folder}" for folder in source.include_dirs),
            *(each for each in preprocessing if each.startswith("-I")),
            *(["-iquote."] if forced else []),
        ]
        lines = [
            '#line 1 "defines"',
            *macro_lines(source, preprocessing),
            *(f'#include "{name}"' for name in forced),
            f"#line 1 {json.dumps(source.name, ensure_ascii=False)}",
            source.text,
        ]
        image, log = self._link("\n".join(lines), [*flags, *folders, *header, *_DEBUG_FLAGS])
        return CodeObject(image, read_kernels(image), log)

    @cached_property
    def _runtime_identity(self) -> str:
        """Changes with hip_runtime.h, and with any header that it includes."""
        try:
            rule, _ = self._compile(_NATIVE_PRELUDE, ["-M"])
        except BuildError as error:
            raise ToolchainError(f"HIP's headers do not work: {INSTALL_HIPCC}\n{error}") from None
        words = re.findall(r"(?:\\ |[^\s\\])+", rule.decode(errors="surrogateescape"))
        paths = [Path(word.replace("\\ ", " ")) for word in words]
        return "\n".join(file_identity(path) for path in paths if path.is_file())

    def _header(self, prelude: str, flags: Sequence[str], identity: str) -> list[str]:
        """The options that load `prelude`, precompiled: parsing it is most of a small build."""

        def make() -> Entry:
            return self._compile(prelude, [*flags, "-S", *_for_front_end(*_PRECOMPILE_FLAGS)])[
                0
            ], {}

        key = (prelude, identity, *flags)
        if key not in self._headers:
            image, _ = cached("hip", [self._toolchain.identity, *key], make)
            self._headers[key] = MemoryFile(image)
        # Its key covers all that clang would check, and clang's check fails on a moved file.
        return _for_front_end("-fno-validate-pch", "-include-pch", str(self._headers[key].path))

    def _link(self, text: str, flags: Sequence[str]) -> tuple[bytes, str]:
        image, log = self._compile(text, [*flags, "-c", "--no-gpu-bundle-output"])
        if not image.startswith(b"\x7fELF"):
            raise BuildError(f"the build options keep hipcc from making a code object\n{log}")
        return image, log

    def _compile(self, text: str, flags: Sequence[str]) -> tuple[bytes, str]:
        # In an empty folder, because a source on standard input would include from the current one.
        with tempfile.TemporaryDirectory(prefix="kernelgate-") as folder:
            path, made = Path(folder, "kernelgate-input.hip"), Path(folder, "output")
            path.write_bytes(f"{text}\n".encode(errors="surrogateescape"))
            files = ["-x", "hip", str(path), "-o", str(made)]
            command = [*self._toolchain.command, *_FLAGS, *flags, *files]
            output = run_compiler(command)
            if not output.succeeded:
                raise BuildError(output.log)
            if not made.exists():
                raise DeviceCrash(
                    f"the compiler exited with status 0 and made nothing: {shlex.join(command)}\n"
                    f"{output.log}".rstrip()
                )
            return made.read_bytes(), output.log


def _options(source: Source) -> tuple[list[str], list[str]]:
    """The files that `-include` names, and the options that are not the preprocessor's."""
    _, others = split_preprocessor_options(source.options)
    forced = []
    while "-include" in others:
        at = others.index("-include")
        forced += others[at + 1 : at + 2]
        del others[at : at + 2]
    for option in others:
        if option.startswith(_REFUSED_OPTIONS):
            raise BuildError(
                f"the build option {option} is not supported: use -D, -U, -I or -include"
            )
    return forced, native_options(others, _OPTION_MEANINGS)


def _for_front_end(*words: str) -> list[str]:
    return [each for word in words for each in ("-Xclang", word)]


def _entry_symbol(kernel: str) -> str:
    return f"kernelgate_entry_{kernel}"


def _with_sizes(kernels: Kernels, entries: Kernels) -> Kernels:
    return {
        name: tuple(
            replace(each, size=carrier.size) if each.kind is ParameterKind.VALUE else each
            for each, carrier in zip(parameters, entries[_entry_symbol(name)], strict=True)
        )
        for name, parameters in kernels.items()
    }
