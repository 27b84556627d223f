"""From a source to a code object, by way of the disk cache."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from kernelgate.backends.hip.code_object import CodeObject, Kernels, read_kernels
from kernelgate.backends.hip.request import RUNTIME_PRELUDE, entry_symbol, make_request
from kernelgate.backends.hip.toolchain import INSTALL_HIPCC, Toolchain
from kernelgate.errors import BuildError, ToolchainError
from kernelgate.toolchain.build_options import keep_architecture
from kernelgate.toolchain.cache import Entry, cached
from kernelgate.toolchain.compiler import file_identity
from kernelgate.toolchain.dialect.preprocess import prerequisites
from kernelgate.toolchain.memory_file import MemoryFile
from kernelgate.toolchain.source import Language, ParameterKind, Source

# The header must outlive its main file, and a reinstall that only changes the others' dates.
_PRECOMPILE_FLAGS = ("-emit-pch", "-fmodules-embed-all-files", "-fno-pch-timestamp")
# The source of a kernel's parameters. With clang it does not change the code.
_DEBUG_FLAGS = ("-g", "-gdwarf-4", "-fstandalone-debug")


class Builder:
    def __init__(self, toolchain: Toolchain, features: frozenset[str]) -> None:
        self._toolchain = toolchain
        self._features = features
        self._headers: dict[tuple[str, ...], MemoryFile] = {}

    def build(self, source: Source) -> CodeObject:
        keep_architecture(source.options, self._toolchain.arch)
        tools = self._toolchain.identity
        if source.language is not Language.OPENCL:
            tools += self._runtime_identity
        entry = cached("hip", [tools], lambda: self._make(source, tools).to_entry(), source)
        return CodeObject.from_entry(entry)

    def _make(self, source: Source, tools: str) -> CodeObject:
        request = make_request(source, self._toolchain.command[:1], self._features)
        flags = [*request.flags, *(f"-isystem{each}" for each in request.our_folders)]
        flags += self._precompiled(request.prelude, flags, tools)
        flags += [f"-I{each}" for each in request.folders]
        translation = request.translation
        if translation is None:
            image, log = self._toolchain.link(request.text, [*flags, *_DEBUG_FLAGS])
            return CodeObject(image, read_kernels(image), log)
        kernels = translation.kernels
        # Only the compiler knows the size of a struct, and asking it is slow.
        if _takes_a_struct(kernels):
            image, log = self._toolchain.link(request.text, [*flags, *_DEBUG_FLAGS])
            kernels = _with_sizes(kernels, read_kernels(image))
        else:
            image, log = self._toolchain.link(request.text, flags)
        return CodeObject(image, kernels, "\n".join(filter(None, [translation.log, log])))

    @cached_property
    def _runtime_identity(self) -> str:
        """Changes with hip_runtime.h, and with any header that it includes."""
        try:
            rule, _ = self._toolchain.compile(RUNTIME_PRELUDE, ["-M"])
        except BuildError as error:
            raise ToolchainError(f"HIP's headers do not work: {INSTALL_HIPCC}\n{error}") from None
        return "\n".join(map(file_identity, prerequisites(rule)))

    def _precompiled(self, prelude: str, flags: Sequence[str], tools: str) -> list[str]:
        """The options that load `prelude`: parsing it would be most of a small build."""

        def make() -> Entry:
            emit = ["-S", *_for_front_end(*_PRECOMPILE_FLAGS)]
            return self._toolchain.compile(prelude, [*flags, *emit])[0], {}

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


def _with_sizes(kernels: Kernels, entries: Kernels) -> Kernels:
    return {
        name: tuple(
            replace(each, size=carrier.size) if each.kind is ParameterKind.VALUE else each
            for each, carrier in zip(parameters, entries[entry_symbol(name)], strict=True)
        )
        for name, parameters in kernels.items()
    }
