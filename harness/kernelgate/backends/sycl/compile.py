"""From a portable source to SPIR-V: translate, run the compiler's device pass, and cache."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from kernelgate.backends.groups import Triple, as_triple
from kernelgate.backends.sycl import spirv
from kernelgate.backends.sycl.discover import Toolchain, runtime_folder
from kernelgate.errors import BuildError, ToolchainError
from kernelgate.toolchain.build_options import compiler_options
from kernelgate.toolchain.cache import Entry, cached, cached_translation, load_parameters
from kernelgate.toolchain.compiler import (
    compile_text,
    join_logs,
)
from kernelgate.toolchain.dialect.translate import (
    INCLUDE_DIR,
    OPENCL_MEANING,
    Translation,
    cpp_name,
    translate,
)
from kernelgate.toolchain.source import Language, Parameter, Source, with_sizes

NATIVE = Path(__file__).with_name("native")

_FLAGS = ("-fsycl", "-std=c++17", "-fno-color-diagnostics", "-fno-crash-diagnostics")
_KERNEL_FLAGS = (
    "-fsycl-device-only",
    "-fsycl-device-obj=spirv",
    # Only the host pass, which never runs, could tell the runtime what was dropped.
    "-fno-sycl-dead-args-optimization",
    "-O2",
    # What OpenCL C means. By default icpx reorders sums, and divides through a reciprocal.
    "-ffp-model=precise",
    *OPENCL_MEANING,
    "-fwrapv",
    "-fno-math-errno",
)
_OPTION_MEANINGS = {"-cl-opt-disable": ("-O0",)}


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


def compile_runtime(toolchain: Toolchain) -> bytes:
    """native/runtime.cpp as a shared library. Only this build pays for parsing sycl.hpp."""
    compiler = toolchain.compiler

    def make() -> Entry:
        command = [compiler, *_FLAGS, "-O0", "-shared", "-fPIC"]
        if folder := runtime_folder(compiler):
            command += ["-Xlinker", f"-rpath={folder}"]
        made = compile_text(command, (NATIVE / "runtime.cpp").read_text("utf-8"), "program.cpp")
        if not made.succeeded:
            first = next((line for line in made.log.splitlines() if "error" in line), made.log)
            raise ToolchainError(f"{compiler} cannot build a SYCL program: {first}")
        return made.stdout, {}

    return cached("sycl", [toolchain.identity, "runtime"], make)[0]


def compile_program(source: Source, toolchain: Toolchain, features: frozenset[str]) -> Compiled:
    if source.language is not Language.OPENCL:
        raise BuildError(
            f"{source.name} is {source.language.name} source, which the sycl backend does not "
            "build: write the kernel in portable OpenCL C"
        )
    binary, details = cached_translation(
        "sycl",
        [toolchain.identity, *sorted(features)],
        source,
        lambda: translate(source, [toolchain.compiler], features, local_references=True),
        lambda translation: _make(source, translation, toolchain.compiler),
    )
    if "cl_khr_fp64" not in features and spirv.uses_double(binary):
        raise BuildError(
            f"{source.name} computes in double, and the device lacks the aspect fp64: look for "
            "a literal without `f`, or for length, distance, normalize or printf of a float"
        )
    kernels = {name: _kernel(each) for name, each in details["kernels"].items()}
    return Compiled(binary, kernels, details["log"])


def _make(source: Source, translation: Translation, compiler: str) -> Entry:
    numbered = list(enumerate(translation.kernels.items()))
    entries = "".join(_entry_point(index, *kernel) for index, kernel in numbered)
    text = f'#include <platform.hpp>\n{translation.text}#line 1 "<entry points>"\n{entries}'
    command = [compiler, *_FLAGS, *_KERNEL_FLAGS, translation.contraction_flag]
    command += compiler_options(source, _OPTION_MEANINGS)
    command += [f"-isystem{NATIVE}", f"-isystem{INCLUDE_DIR}"]
    made = compile_text(command, text, "program.cpp")
    log = join_logs(translation.log, made.log)
    if not made.succeeded:
        raise BuildError(log)
    found = spirv.entry_points(made.stdout)
    kernels = {}
    for index, (name, parameters) in numbered:
        if not (entry := found.get(index)):
            raise BuildError(
                join_logs(f"{source.name}: the compiler made no SPIR-V for {name}", log)
            )
        sized = with_sizes(parameters, entry.parameter_sizes)
        required = translation.required_group_sizes.get(name)
        kernels[name] = asdict(Kernel(entry.symbol, sized, required, entry.local_bytes))
    return made.stdout, {"kernels": kernels, "log": log}


def _entry_point(index: int, name: str, parameters: Sequence[Parameter]) -> str:
    """The kernel object that calls a translated kernel; see native/platform.hpp."""
    function = f"kg::user::{cpp_name(name)}"
    types = [f"Parameter<{i}, decltype({function})>" for i in range(len(parameters))]
    fields = "".join(f"{p.kind.title()}<{types[i]}> a{i}; " for i, p in enumerate(parameters))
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
    return Kernel(
        stored["symbol"], load_parameters(stored["parameters"]), required, stored["local_bytes"]
    )
