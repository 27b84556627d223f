"""From OpenCL C, CUDA or HIP to a shared library: make C++ of it, compile, link, and cache."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, Self

from kernelgate.backends.common_gates import SUBSET_EXTENSIONS
from kernelgate.backends.groups import Triple, as_triple
from kernelgate.backends.llvm import cuda_source, instrument
from kernelgate.backends.llvm.casts import with_opaque_casts
from kernelgate.backends.llvm.demands import LAUNCH_BOUNDS, Demands, without_annotations
from kernelgate.backends.llvm.discover import Toolchain, cpu_identity
from kernelgate.backends.llvm.gpu import CUDA_HEADERS, Gpu
from kernelgate.backends.llvm.instrument import LOCAL_TAG
from kernelgate.backends.llvm.lockstep import keep_step
from kernelgate.backends.llvm.places import Place
from kernelgate.backends.llvm.scheduler import Span
from kernelgate.config.facts import Version
from kernelgate.errors import BuildError, ToolchainError
from kernelgate.toolchain import build_options
from kernelgate.toolchain.cache import Entry, cached, cached_translation, load_parameters
from kernelgate.toolchain.compiler import (
    MemoryFile,
    ToolResult,
    compile_text,
    ignore_search_variables,
    join_logs,
    run_compiler,
)
from kernelgate.toolchain.dialect.translate import (
    INCLUDE_DIR,
    OPENCL_MEANING,
    Translation,
    cpp_name,
    translate,
)
from kernelgate.toolchain.elf import Symbol, read_symbols
from kernelgate.toolchain.source import Language, Parameter, Source

NATIVE = Path(__file__).with_name("native")
_PRELUDE = "#include <platform.hpp>\n#include <kernelgate/portable.hpp>\n"
_RUNTIME = "".join(
    f"#include <{name}.cpp>\n"
    for name in (
        *("scheduler", "support"),
        *("checks/order", "checks/memory", "checks/undefined", "checks/signals"),
    )
)
_CUDA_PRELUDE = "#include <cuda_on_host/builtins.hpp>\n"
_CUDA_RUNTIME = f"#define KG_CUDA\n{_RUNTIME}#include <cuda_on_host/blocks.cpp>\n"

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
    *OPENCL_MEANING,
    "-fno-math-errno",
    # A large private array must hit its stack's guard page, not jump into the next stack.
    "-fstack-clash-protection",
    # These lead from a finding or a crash, also in our headers, back to the user's line.
    "-gdwarf-4",
    "-gline-tables-only",
    "-fdebug-compilation-dir=/",
    "-fno-omit-frame-pointer",
    "-fno-optimize-sibling-calls",
)
# Left out is what OpenCL C defines or leaves to the device: shifts, float division, float casts.
_SANITIZE_FLAGS = (
    "-fsanitize=signed-integer-overflow,integer-divide-by-zero,array-bounds,alignment",
    "-DKG_SANITIZE",
)
_OPTION_MEANINGS = {"-cl-opt-disable": ("-O0",)}
_CUDA_FLAGS = (
    # Kernels' names and parameters are read from it.
    *("-g", "-fstandalone-debug"),
    "-fno-strict-float-cast-overflow",  # Casts to integers saturate, as on a GPU.
    "-ffp-contract=off",
    # NVRTC only warns of the first, and does not mind the others.
    *("-Wno-c++11-narrowing", "-Wno-c11-extensions", "-Wno-unknown-pragmas"),
)
# All but the first are NVRTC's. The last four permit an approximation, or ask for what is so.
_CUDA_OPTION_MEANINGS = {
    "-cl-opt-disable": ("-O0",),
    **dict.fromkeys(("-G", "--device-debug"), ("-O0",)),
    **dict.fromkeys(("--fmad=true", "--fmad=false", "--use_fast_math", "-lineinfo"), ()),
}
_SUBSET = (
    "note: llvm builds a subset of CUDA. It lacks wmma, cooperative groups, bf16, fp8, textures, "
    "libcu++, CUB, the host API and some intrinsics: see docs/cuda-on-llvm.md"
)
_MAY_BE_OUTSIDE = ("file not found", "undeclared identifier", "unknown type name", "no template")

_CUDA_KERNELS = "kg_global"  # The section of `__global__` in keywords.h.
#: The variables of our own headers, and the compiler's unnamed ones.
_NOT_THE_USERS = re.compile(r"_ZZ?N2kg(?!4user)|kg_(kernels|variables)$|\.L|$")

#: Runs clang on a program, given its flags and then the words that say what to make.
_FrontEnd = Callable[..., ToolResult]


@dataclass(frozen=True)
class Kernel:
    parameters: tuple[Parameter, ...]
    #: The `__local` or `__shared__` variables that it declares.
    local_variables: Sequence[Span]
    #: The bytes of those that a launch needs, with those of the functions that it calls.
    local_bytes: int
    required_group_size: Triple | None = None
    #: From its `__launch_bounds__`.
    max_group_size: int | None = None
    #: A CUDA kernel's offset. The others are in the library's table `kg_kernels`, in order.
    offset: int | None = None
    #: What `cuda_source.argument_copies` gives for a CUDA kernel.
    copies: Sequence[int] = ()


@dataclass(frozen=True)
class Compiled:
    """A shared library. Its offsets and spans count from the address at which it is loaded."""

    image: bytes
    kernels: Mapping[str, Kernel]
    #: The local variables that are declared outside the kernels, so that any kernel may use them.
    local_variables: Sequence[Span]
    #: The offsets of our runtime's symbols, whose names start with `kg_`.
    offsets: Mapping[str, int]
    #: Whether it has memory of its own that outlives a launch.
    has_variables: bool
    log: str
    #: These two are those of `Instrumented`, and empty if no check is on.
    sites: Sequence[Place] = ()
    variables: Sequence[str] = ()

    @classmethod
    def from_entry(cls, entry: Entry) -> Self:
        image, details = entry
        kernels = {}
        for name, stored in details["kernels"].items():
            kernel = Kernel(**stored | {"parameters": load_parameters(stored["parameters"])})
            size = kernel.required_group_size
            kernels[name] = replace(kernel, required_group_size=size and as_triple(size))
        return cls(image, **{**details, "kernels": kernels})


class Compiler:
    def __init__(
        self, toolchain: Toolchain, sanitize: bool, checked: bool, gpu: Gpu | None
    ) -> None:
        self._gpu = gpu
        self._features = gpu.features & SUBSET_EXTENSIONS if gpu else SUBSET_EXTENSIONS
        self._checked = checked
        self._toolchain = toolchain
        self._sanitize = sanitize
        self._flags = [*_FLAGS, *(_SANITIZE_FLAGS if sanitize else ["-fwrapv"])]
        if toolchain.version >= Version(16):  # Before that, half had no excess precision.
            self._flags += ["-Xclang", "-ffloat16-excess-precision=none"]
        self._shared_parts: dict[tuple[str, ...], MemoryFile] = {}
        ignore_search_variables()

    def compile(self, source: Source) -> Compiled:
        if source.language is Language.OPENCL:
            options = build_options.compiler_options(source, _OPTION_MEANINGS)
            translated = partial(translate, source, self._toolchain.clang, self._features)
            make = partial(self._make_portable, source, options)
            key = self._key([*options, *sorted(self._features)])
            entry = cached_translation("llvm", key, source, translated, make)
        elif source.language is Language.CUDA or (self._gpu and self._gpu.is_amd):
            # A GPU and the host give different results for a shift by the width or more.
            options = [*_CUDA_FLAGS, *(["-fsanitize=shift-exponent"] if self._sanitize else [])]
            options += build_options.compiler_options(source, _CUDA_OPTION_MEANINGS)
            options += self._gpu.flags if self._gpu else []
            key = self._key([*options, self._gpu.name if self._gpu else ""])
            entry = cached("llvm", key, lambda: self._make_cuda(source, options), source)
        else:
            raise BuildError(
                f"{source.name} is HIP source, which llvm builds only with an AMD architecture: "
                "give the target `arch: gfx90a`, or use a hip target"
            )
        compiled = Compiled.from_entry(entry)
        if self._gpu:
            for name, kernel in compiled.kernels.items():
                self._gpu.check_own_arrays(source.name, name, kernel.local_bytes)
        return compiled

    def _key(self, parts: Sequence[str]) -> list[str]:
        tuned = any(part.endswith("=native") for part in parts)
        checked = "checked" * self._checked
        return [self._toolchain.identity, cpu_identity() * tuned, checked, *self._flags, *parts]

    def _prepared(self, text: str) -> str:
        return with_opaque_casts(text) if self._checked else text

    def _make_portable(
        self, source: Source, options: Sequence[str], translation: Translation
    ) -> Entry:
        self._runtime(_RUNTIME)  # A compiler that cannot build this is at fault, not the source.
        text = self._prepared(translation.text) + _kernel_table(translation)
        front = partial(self._parse_after, _PRELUDE, text)
        code, tables = self._compile_with(front, [translation.contraction_flag, *options])
        log = join_logs(translation.log, code.log)
        if not code.succeeded:
            raise BuildError(log)
        image = self._link(source, code.stdout, _RUNTIME)
        symbols = read_symbols(image)
        kernels = {}
        for name, parameters in translation.kernels.items():
            function = _mangled(cpp_name(name))
            local = _local_variables(symbols, f"_ZZN2kg4user{function}", f"_ZZN2kg4userL{function}")
            kernels[name] = Kernel(
                parameters, local, _total(local), translation.required_group_sizes.get(name)
            )
        return image, _details(code.stdout, symbols, kernels, log) | tables

    def _make_cuda(self, source: Source, options: Sequence[str]) -> Entry:
        from kernelgate.toolchain.signatures import read_signatures  # It is slow to import.

        macros, lines, folders = build_options.native_parts(source)
        gpu = self._gpu
        own = gpu.macros if gpu else []
        text = "\n".join([*own, *macros, "#include <cuda_on_host/keywords.h>", *lines])
        headers = gpu.headers(source.language) if gpu else [CUDA_HEADERS]
        folders += [f"-isystem{each}" for each in headers]
        preprocessed = self._clang(text, [*folders, *options, "-E", "-x", "c++"])
        if not preprocessed.succeeded:
            raise _cuda_refusal(preprocessed.log, gpu)
        text = self._prepared(preprocessed.stdout.decode(errors="surrogateescape"))
        text = cuda_source.host_text(text)
        front, demands, log = self._cuda_front_end(text, options)
        code, tables = self._compile_with(front, options)
        log = join_logs(preprocessed.log, log, code.log)
        if not code.succeeded:
            raise _cuda_refusal(log, gpu)
        lanes = gpu.architecture.warp_size if gpu else 32
        image = self._link(source, code.stdout, f"#define KG_WARP_SIZE {lanes}\n{_CUDA_RUNTIME}")
        symbols = read_symbols(image)
        offsets = {s.name: s.offset for s in symbols if s.size and s.section == _CUDA_KERNELS}
        kernels: dict[str, Kernel] = {}
        for name, signature in read_signatures(offsets, image).items():
            symbol = signature.symbol
            function = symbol[2:] if symbol.startswith("_Z") else _mangled(symbol)
            spelt = cuda_source.as_nvrtc_spells(name, text)
            used = local = _local_variables(symbols, f"_ZZ{function}E")
            if gpu:
                used = [(s.offset, s.size) for s in symbols if s.name in demands.shared[symbol]]
            kernels[symbol if spelt in kernels else spelt] = Kernel(
                signature.parameters or (),
                local,
                _total(used),
                max_group_size=demands.bounds.get(symbol),
                offset=offsets[symbol],
                copies=cuda_source.argument_copies(source.name, name, signature),
            )
        return image, _details(code.stdout, symbols, kernels, log) | tables

    def _cuda_front_end(self, text: str, options: Sequence[str]) -> tuple[_FrontEnd, Demands, str]:
        """Goes by way of unoptimised IR, if that must be read or changed. The last is its log."""
        parse = partial(self._parse_after, _CUDA_PRELUDE, text)
        if not (self._gpu or LAUNCH_BOUNDS in text):
            return parse, Demands({}, {}), ""
        flags = [*(instrument.FLAGS if self._checked else ["-fno-discard-value-names"]), *options]
        emitted = parse(flags, "-Xclang", "-disable-llvm-passes", "-S", "-emit-llvm")
        if not emitted.succeeded:
            raise _cuda_refusal(emitted.log, self._gpu)
        module = emitted.stdout.decode()
        demands, module = Demands.read(module), without_annotations(module)
        if self._gpu and self._gpu.in_lockstep:
            module = keep_step(module)

        def resume(flags: Sequence[str], *goal: str) -> ToolResult:
            return self._clang(module, [*flags, *goal, "-w", "-x", "ir"])

        return resume, demands, emitted.log

    def _compile_with(
        self, front: _FrontEnd, flags: Sequence[str]
    ) -> tuple[ToolResult, dict[str, Any]]:
        """The object file, and the fields of `Compiled` that instrumenting it gave."""
        if not self._checked:
            return front(flags, "-c"), {}
        emitted = front([*instrument.FLAGS, *flags], "-S", "-emit-llvm")
        if not emitted.succeeded:
            return emitted, {}
        module = instrument.instrument(emitted.stdout.decode(), is_users_file)
        generate = ["-Xclang", "-disable-llvm-passes", "-fno-sanitize=all", "-w", "-c", "-x", "ir"]
        code = self._clang(module.text, [*flags, *generate])
        tables = {"sites": module.sites, "variables": module.variables}
        return replace(code, log=join_logs(emitted.log, code.log)), tables

    def _parse_after(self, prelude: str, text: str, flags: Sequence[str], *goal: str) -> ToolResult:
        # Parsing the built-ins again for each program would take most of a build's time.
        header_flags = [*flags, "-fpch-instantiate-templates", "-x", "c++-header"]
        header = self._shared_part(prelude, header_flags, BuildError)
        # Its key covers all that clang would check, and clang's check fails on a moved file.
        use_header = ["-Xclang", "-fno-validate-pch", "-include-pch", str(header.path)]
        return self._clang(text, [*flags, *use_header, *goal, "-x", "c++"])

    def _runtime(self, text: str) -> MemoryFile:
        return self._shared_part(
            text, ["-fno-sanitize=all", "-g0", "-w", "-c", "-x", "c++"], ToolchainError
        )

    def _shared_part(self, text: str, flags: Sequence[str], fault: type[Exception]) -> MemoryFile:
        """Our own code, compiled once for all programs."""

        def make() -> Entry:
            compiled = self._clang(text, flags)
            if not compiled.succeeded:
                raise fault(compiled.log)
            return compiled.stdout, {}

        key = (text, str(NATIVE), *flags)
        if key not in self._shared_parts:
            self._shared_parts[key] = MemoryFile(cached("llvm", self._key(key), make)[0])
        return self._shared_parts[key]

    def _clang(self, text: str, flags: Sequence[str]) -> ToolResult:
        return compile_text([*self._toolchain.clang, *self._flags, *flags], text)

    def _link(self, source: Source, code: bytes, runtime: str) -> bytes:
        kernels, library = MemoryFile(code), MemoryFile()
        # lld writes a file by renaming another onto it, which a memory file cannot take.
        to_stdout = any("lld" in Path(word).name for word in self._toolchain.linker)
        inputs = [str(kernels.path), str(self._runtime(runtime).path)]
        command = [*self._toolchain.linker, "-shared", "-z", "noexecstack", *inputs]
        linked = run_compiler([*command, "-o", "-" if to_stdout else str(library.path)])
        if not linked.succeeded:
            raise BuildError(f"{source.name}: {linked.log}")
        return linked.stdout if to_stdout else library.path.read_bytes()


def is_users_file(file: str) -> bool:
    return not any(map(Path("/", file).is_relative_to, (NATIVE, INCLUDE_DIR)))


def _kernel_table(translation: Translation) -> str:
    rows = "".join(
        f"    kg::host::describe(kg::user::{cpp_name(name)}),\n" for name in translation.kernels
    )
    table = f"KG_EXPORT const kg::host::Kernel kg_kernels[] = {{\n{rows}    {{}}}};\n"
    return f'\n#line 1 "<entry points>"\n{table}'


def _mangled(name: str) -> str:
    return f"{len(name.encode())}{name}"


def _local_variables(symbols: Sequence[Symbol], *prefixes: str) -> list[Span]:
    """The mangled name of a function's static variable starts with that of the function."""
    return [
        (s.offset, s.size) for s in symbols if LOCAL_TAG in s.name and s.name.startswith(prefixes)
    ]


def _total(spans: Sequence[Span]) -> int:
    return sum(size for _, size in spans)


def _details(
    code: bytes, symbols: Sequence[Symbol], kernels: Mapping[str, Kernel], log: str
) -> dict[str, Any]:
    """The fields of `Compiled`. `code` is the user's object file, and `symbols` the library's."""
    owned = {span for kernel in kernels.values() for span in kernel.local_variables}
    variables = [each.name for each in read_symbols(code) if each.writable and each.size]
    return {
        "kernels": {name: asdict(kernel) for name, kernel in kernels.items()},
        "local_variables": [span for span in _local_variables(symbols, "") if span not in owned],
        "offsets": {each.name: each.offset for each in symbols if each.name.startswith("kg_")},
        "has_variables": not all(LOCAL_TAG in v or _NOT_THE_USERS.match(v) for v in variables),
        "log": log,
    }


def _cuda_refusal(log: str, gpu: Gpu | None) -> BuildError:
    notes = [_SUBSET] if any(w in log for w in _MAY_BE_OUTSIDE) else []
    if gpu and (notes or "no matching function" in log):
        notes.insert(0, f"note: this target runs as {gpu.name}, and lacks what that GPU lacks")
    return BuildError("\n".join([log, *notes]))
