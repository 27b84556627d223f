"""From a portable source to SPIR-V: translate, run the compiler's device pass, and cache."""

import shlex
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from kernelgate.backends.build_options import compiler_options
from kernelgate.backends.cache import Entry, cached
from kernelgate.backends.compiler import run_compiler
from kernelgate.backends.groups import Triple, as_triple
from kernelgate.backends.sycl import spirv
from kernelgate.backends.sycl.toolchain import Toolchain
from kernelgate.dialect.includes import fingerprint, included_files
from kernelgate.dialect.source import Parameter, ParameterKind, Source
from kernelgate.dialect.translate import INCLUDE_DIR, Translation, cpp_name, translate
from kernelgate.errors import BuildError, DeviceCrash, ToolchainError

NATIVE = Path(__file__).with_name("native")

_COMMON_FLAGS = ("-fsycl", "-std=c++17", "-fno-color-diagnostics", "-fno-crash-diagnostics")
_KERNEL_FLAGS = (
    *_COMMON_FLAGS,
    "-fsycl-device-only",
    "-fsycl-device-obj=spirv",
    # Only the host pass, which never runs, could tell the runtime what was dropped.
    "-fno-sycl-dead-args-optimization",
    "-O2",
    f"-isystem{NATIVE}",
    f"-isystem{INCLUDE_DIR}",
    # What OpenCL C means. By default icpx reorders sums, and divides through a reciprocal.
    "-ffp-model=precise",
    "-fno-strict-aliasing",
    "-fsigned-char",
    "-fwrapv",
    "-fno-finite-loops",
    "-fno-strict-return",
    "-fno-math-errno",
    "-Wno-register",
)
_OPTION_MEANINGS = {"-cl-opt-disable": ("-O0",)}
_CARRIERS = {
    ParameterKind.BUFFER: "Buffer",
    ParameterKind.LOCAL: "Local",
    ParameterKind.VALUE: "Value",
}


@dataclass(frozen=True)
class Kernel:
    #: The name of its entry point.
    symbol: str
    parameters: tuple[Parameter, ...]
    required_group_size: Triple | None
    #: The bytes in its `__local` variables.
    local_bytes: int


@dataclass(frozen=True)
class Compiled:
    spirv: bytes
    kernels: Mapping[str, Kernel]
    #: The compiler's warnings.
    log: str


def compile_program(source: Source, toolchain: Toolchain, features: frozenset[str]) -> Compiled:
    options = compiler_options(source, _OPTION_MEANINGS)

    def translated() -> Translation:
        return translate(source, [toolchain.compiler], features, local_references=True)

    files = included_files(source)
    # If a macro names a file, only the preprocessor can tell what the source is made of.
    content = [ascii(translated())] if files is None else [fingerprint(source), *map(str, files)]
    binary, details = cached(
        "sycl",
        [toolchain.identity, *sorted(features), *content, *options],
        lambda: _make(translated(), toolchain, options),
    )
    if "cl_khr_fp64" not in features and spirv.uses_double(binary):
        raise BuildError(
            f"{source.name} computes in double, and the device lacks the aspect fp64: look for "
            "a literal without `f`, or for length, distance, normalize or printf of a float"
        )
    kernels = {name: _kernel(each) for name, each in details["kernels"].items()}
    return Compiled(binary, kernels, details["log"])


def compile_runtime(toolchain: Toolchain) -> bytes:
    """native/runtime.cpp as a shared library. Only this pays for parsing sycl.hpp."""

    def make() -> Entry:
        flags = [*_COMMON_FLAGS, "-O1", "-shared", "-fPIC"]
        library, log = _compile(toolchain, flags, (NATIVE / "runtime.cpp").read_text())
        if library is None:
            errors = [line for line in log.splitlines() if "error" in line] or [log]
            raise ToolchainError(f"{toolchain.compiler} cannot build a SYCL program: {errors[0]}")
        return library, {}

    return cached("sycl", [toolchain.identity, "runtime"], make)[0]


def _make(translation: Translation, toolchain: Toolchain, options: Sequence[str]) -> Entry:
    declared = list(translation.kernels.items())
    entries = "".join(_entry_point(index, *kernel) for index, kernel in enumerate(declared))
    text = f'#include <platform.hpp>\n{translation.text}#line 1 "<entry points>"\n{entries}'
    contract = f"-ffp-contract={'on' if translation.fp_contract else 'off'}"
    binary, log = _compile(toolchain, [*_KERNEL_FLAGS, contract, *options], text)
    log = "\n".join(filter(None, [translation.log, log]))
    if binary is None:
        raise BuildError(log)
    found = spirv.entry_points(binary)
    kernels = {}
    for index, (name, parameters) in enumerate(declared):
        entry = found[index]
        sized = tuple(
            replace(each, size=size) if each.kind is ParameterKind.VALUE else each
            for each, size in zip(parameters, entry.parameter_sizes, strict=True)
        )
        required = translation.required_group_sizes.get(name)
        kernels[name] = asdict(Kernel(entry.symbol, sized, required, entry.local_bytes))
    return binary, {"kernels": kernels, "log": log}


def _compile(toolchain: Toolchain, flags: Sequence[str], text: str) -> tuple[bytes | None, str]:
    """What the compiler made, or None if it refused, and its log."""
    with tempfile.TemporaryDirectory(prefix="kernelgate-") as folder:
        given, made = Path(folder, "program.cpp"), Path(folder, "program.out")
        given.write_bytes(text.encode(errors="surrogateescape"))
        command = [toolchain.compiler, *flags, str(given), "-o", str(made)]
        output = run_compiler(command)
        if not output.succeeded:
            return None, output.log
        if not (made.exists() and (binary := made.read_bytes())):
            raise DeviceCrash(
                f"the compiler exited with status 0 and made nothing: {shlex.join(command)}\n"
                f"{output.log}".rstrip()
            )
        return binary, output.log


def _entry_point(index: int, name: str, parameters: Sequence[Parameter]) -> str:
    """The kernel object that calls a translated kernel; see native/platform.hpp."""
    function = f"kg::user::{cpp_name(name)}"
    types = [f"Parameter<{i}, decltype({function})>" for i in range(len(parameters))]
    fields = "".join(f"{_CARRIERS[p.kind]}<{types[i]}> a{i}; " for i, p in enumerate(parameters))
    passed = ", ".join(f"unpack<{each}>(a{i})" for i, each in enumerate(types))
    numbers = ", ".join([str(index), *(f"sizeof({each})" for each in types)])
    return (
        "namespace kg::entry {\n"
        f"struct Kernel{index} {{ {fields}void operator()() const {{ {function}({passed}); }} }};\n"
        f"void use(const Kernel{index} &kernel) {{ start<Name<{numbers}>>(kernel); }}\n"
        "}\n"
    )


def _kernel(stored: Mapping[str, Any]) -> Kernel:
    parameters = (Parameter(**p | {"kind": ParameterKind(p["kind"])}) for p in stored["parameters"])
    size = stored["required_group_size"]
    required = as_triple(size) if size else None
    return Kernel(stored["symbol"], tuple(parameters), required, stored["local_bytes"])
