"""From a portable source to SPIR-V: translate, run the compiler's device pass, and cache."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from kernelgate.backends.groups import as_triple
from kernelgate.backends.sycl import spirv
from kernelgate.backends.sycl.queue import Kernel
from kernelgate.backends.sycl.toolchain import Toolchain, build_runtime, compile_text
from kernelgate.errors import BuildError
from kernelgate.toolchain.build_options import compiler_options
from kernelgate.toolchain.cache import Entry, cached
from kernelgate.toolchain.dialect.translate import INCLUDE_DIR, Translation, cpp_name, translate
from kernelgate.toolchain.includes import find_includes
from kernelgate.toolchain.source import Parameter, ParameterKind, Source

NATIVE = Path(__file__).with_name("native")

_KERNEL_FLAGS = (
    "-fsycl-device-only",
    "-fsycl-device-obj=spirv",
    # Only the host pass, which never runs, could tell the runtime what was dropped.
    "-fno-sycl-dead-args-optimization",
    "-O2",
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
class Compiled:
    spirv: bytes
    kernels: Mapping[str, Kernel]
    parameters: Mapping[str, tuple[Parameter, ...]]
    #: The compiler's warnings.
    log: str


def compile_runtime(toolchain: Toolchain) -> bytes:
    def make() -> Entry:
        return build_runtime(toolchain.compiler, NATIVE / "runtime.cpp"), {}

    return cached("sycl", [toolchain.identity, "runtime"], make)[0]


def compile_program(source: Source, toolchain: Toolchain, features: frozenset[str]) -> Compiled:
    compiler = toolchain.compiler
    key = [toolchain.identity, *sorted(features)]
    if find_includes(source).complete:
        binary, details = cached(
            "sycl",
            key,
            lambda: _make(source, translated(source, compiler, features), compiler),
            source,
        )
    else:  # Only the preprocessor can tell what this source is made of.
        translation = translated(source, compiler, features)
        key += [ascii(translation), *source.options]
        binary, details = cached("sycl", key, lambda: _make(source, translation, compiler))
    if "cl_khr_fp64" not in features and spirv.uses_double(binary):
        raise BuildError(
            f"{source.name} computes in double, and the device lacks the aspect fp64: look for "
            "a literal without `f`, or for length, distance, normalize or printf of a float"
        )
    return Compiled(
        binary,
        {each["name"]: _kernel(each) for each in details["kernels"]},
        {each["name"]: tuple(map(_parameter, each["parameters"])) for each in details["kernels"]},
        details["log"],
    )


def translated(source: Source, compiler: str, features: frozenset[str]) -> Translation:
    return translate(source, [compiler], features, local_references=True)


def kernel_flags(source: Source, translation: Translation) -> list[str]:
    contract = f"-ffp-contract={'on' if translation.fp_contract else 'off'}"
    return [*_KERNEL_FLAGS, contract, *compiler_options(source, _OPTION_MEANINGS)]


def program_text(translation: Translation) -> str:
    kernels = enumerate(translation.kernels.items())
    entries = "".join(_entry_point(index, *kernel) for index, kernel in kernels)
    return f'#include <platform.hpp>\n{translation.text}#line 1 "<entry points>"\n{entries}'


def _make(source: Source, translation: Translation, compiler: str) -> Entry:
    flags = [*kernel_flags(source, translation), f"-isystem{NATIVE}", f"-isystem{INCLUDE_DIR}"]
    binary, log = compile_text(compiler, flags, program_text(translation))
    log = "\n".join(filter(None, [translation.log, log]))
    if binary is None:
        raise BuildError(log)
    found = spirv.entry_points(binary)
    kernels = []
    for index, (name, parameters) in enumerate(translation.kernels.items()):
        if not (entry := found.get(index)):
            raise BuildError(
                f"{source.name}: the compiler made no SPIR-V for {name}\n{log}".strip()
            )
        sized = [
            asdict(replace(each, size=size) if each.kind is ParameterKind.VALUE else each)
            for each, size in zip(parameters, entry.parameter_sizes, strict=True)
        ]
        required = translation.required_group_sizes.get(name)
        kernel = Kernel(name, entry.symbol, required, entry.local_bytes)
        kernels.append({**asdict(kernel), "parameters": sized})
    return binary, {"kernels": kernels, "log": log}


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
    size = stored["required_group_size"]
    required = as_triple(size) if size else None
    return Kernel(stored["name"], stored["symbol"], required, stored["local_bytes"])


def _parameter(stored: Mapping[str, Any]) -> Parameter:
    return Parameter(**{**stored, "kind": ParameterKind(stored["kind"])})
