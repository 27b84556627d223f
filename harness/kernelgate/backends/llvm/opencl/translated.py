"""Builds OpenCL C as cuda, hip and sycl do, by translating it to C++."""

from collections.abc import Sequence
from functools import partial

from kernelgate.backends.llvm.casts import with_opaque_casts
from kernelgate.backends.llvm.compiled import Kernel
from kernelgate.backends.llvm.ir import LOCAL_TAG
from kernelgate.backends.llvm.pipeline import EMIT_UNOPTIMISED, RUNTIME, Cpp, Pipeline, Unit
from kernelgate.errors import BuildError
from kernelgate.toolchain import build_options
from kernelgate.toolchain.cache import Entry, cached_translation
from kernelgate.toolchain.compiler import join_logs
from kernelgate.toolchain.dialect.translate import Translation, cpp_name, translate
from kernelgate.toolchain.source import Source

_PRELUDE = "#include <platform.hpp>\n#include <kernelgate/portable.hpp>\n"
_OPTION_MEANINGS = {"-cl-opt-disable": ("-O0",)}


def build(pipeline: Pipeline, features: frozenset[str], source: Source) -> Entry:
    options = build_options.compiler_options(source, _OPTION_MEANINGS)
    clang = [*pipeline.toolchain.clang, *build_options.overlay_flags(source)]
    translated = partial(translate, source, clang, features)
    key = pipeline.key(["translated", *options, *sorted(features), "coverage" * pipeline.coverage])
    return cached_translation(
        "llvm", key, source, translated, partial(_make, pipeline, source, options)
    )


def _make(
    pipeline: Pipeline, source: Source, options: Sequence[str], translation: Translation
) -> Entry:
    pipeline.runtime(RUNTIME)  # A compiler that cannot build this is at fault, not the source.
    text = with_opaque_casts(translation.text) if pipeline.checked else translation.text
    flags = [translation.contraction_flag, *options]
    cpp = Cpp(_PRELUDE, text + _kernel_table(translation))
    emitted = pipeline.compile_cpp(cpp, [*pipeline.front_flags, *flags], *EMIT_UNOPTIMISED)
    log = join_logs(translation.log, emitted.log)
    if not emitted.succeeded:
        raise BuildError(log)
    module, counters = pipeline.counted(emitted.stdout.decode(), cpp.text)
    linked = pipeline.finish(source.name, Unit(module, flags, counters=counters))
    kernels = {}
    for name, parameters in translation.kernels.items():
        # The mangled name of a function's static variable starts with that of the function.
        function = f"{len(cpp_name(name).encode())}{cpp_name(name)}"
        own = (f"_ZZN2kg4user{function}", f"_ZZN2kg4userL{function}")
        local = [
            (each.offset, each.size)
            for each in linked.symbols
            if LOCAL_TAG in each.name and each.name.startswith(own)
        ]
        kernels[name] = Kernel(parameters, local, translation.required_group_sizes.get(name))
    return linked.entry(kernels, join_logs(log, linked.log))


def _kernel_table(translation: Translation) -> str:
    rows = "".join(
        f"    kg::host::describe(kg::user::{cpp_name(name)}),\n" for name in translation.kernels
    )
    table = f"KG_EXPORT const kg::host::Kernel kg_kernels[] = {{\n{rows}    {{}}}};\n"
    return f'\n#line 1 "<entry points>"\n{table}'
