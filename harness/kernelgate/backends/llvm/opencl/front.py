"""Builds OpenCL C with clang's own front end for it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from kernelgate.backends.common_gates import DOT_PRODUCT_EXTENSION, SUB_GROUP_EXTENSIONS
from kernelgate.backends.llvm import sub_groups
from kernelgate.backends.llvm.compiled import Kernel
from kernelgate.backends.llvm.entries import with_entry_points
from kernelgate.backends.llvm.ir import LOCAL_TAG
from kernelgate.backends.llvm.opencl import arithmetic
from kernelgate.backends.llvm.opencl import module as ir
from kernelgate.backends.llvm.opencl.accesses import as_the_source_accesses
from kernelgate.backends.llvm.opencl.binding import Binding
from kernelgate.backends.llvm.opencl.kernels import read_kernels
from kernelgate.backends.llvm.pipeline import EMIT_UNOPTIMISED, RUNTIME, Pipeline, Unit
from kernelgate.backends.llvm.references import References, only_reached
from kernelgate.errors import BuildError
from kernelgate.toolchain import build_options
from kernelgate.toolchain.cache import Entry, cached_translation
from kernelgate.toolchain.compiler import join_logs
from kernelgate.toolchain.dialect.preprocess import option_macros
from kernelgate.toolchain.scalars import SCALAR_SIZES, VECTOR_SIZES
from kernelgate.toolchain.source import Source

_FLAGS = (
    *("-cl-no-stdinc", "-Xclang", "-fdeclare-opencl-builtins", "-cl-kernel-arg-info"),
    "-undef",  # A kernel must not take the device for an x86 host.
    "-O2",  # The optimiser runs later, at the build's own level.
    "-fgnu89-inline",  # In C99 an `inline` function has no definition that a call can count on.
    # Or passing a vector with an unset lane would be undefined.
    *("-Xclang", "-no-enable-noundef-analysis"),
    # Most drivers have an older clang, which only warns of these.
    *("-Wno-error=incompatible-pointer-types", "-Wno-error=int-conversion"),
    "-Wno-error=implicit-int",
    *("-Wno-psabi", "-Wno-ignored-pragmas"),
)
_SINGLE_PRECISION = "-cl-single-precision-constant"
_OPTION_MEANINGS = {"-cl-opt-disable": ("-O0",), _SINGLE_PRECISION: ()}
#: What OpenCL C 2.0 has and 3.0 leaves optional, as far as llvm has it.
_LANGUAGE_FEATURES = tuple(
    f"__opencl_c_{name}"
    for name in (
        *("int64", "fp64", "images", "read_write_images", "3d_image_writes", "subgroups"),
        *("generic_address_space", "program_scope_global_variables"),
        *("atomic_order_acq_rel", "atomic_order_seq_cst"),
        *("atomic_scope_device", "atomic_scope_all_devices", "work_group_collective_functions"),
    )
)
_IMPLIED_EXTENSIONS = (
    "cl_khr_3d_image_writes",
    *sorted(SUB_GROUP_EXTENSIONS),
    DOT_PRODUCT_EXTENSION,
)
_LACKS_A_LATER_NAME = re.compile(
    r"error: (?:use of undeclared|unknown type|implicit decl|call to undeclared).* '(?:atomic_\w+"
    r"|memory_(?:order|scope)\w*|work_group_\w+|ctz|get_\w+_linear_id|get_enqueued_\w+)'"
    r"|error: access qualifier '_*read_write'"
)
#: These allow `register`, and under -cl-std=CL1.1 also `static` and printf.
_FOR_BASE_H = ("cl_clang_storage_class_specifiers", "__cl_clang_variadic_functions")
_AS_TYPES = (*SCALAR_SIZES, *VECTOR_SIZES, "size_t", "ptrdiff_t", "intptr_t", "uintptr_t")


@dataclass(frozen=True)
class _Parsed:
    #: Unoptimised IR.
    module: str
    #: What clang read.
    text: str
    log: str
    #: Empty without `sanitize`.
    signed: Sequence[arithmetic.Operation]


def build(pipeline: Pipeline, features: frozenset[str], source: Source) -> Entry:
    options = ["-ffp-contract=on", *build_options.compiler_options(source, _OPTION_MEANINGS)]
    parse = partial(_parse_somehow, pipeline, features, source, options)
    key = pipeline.key([*options, *sorted(features), "coverage" * pipeline.coverage])
    return cached_translation("llvm", key, source, parse, partial(_make, pipeline, source, options))


def _make(pipeline: Pipeline, source: Source, options: Sequence[str], parsed: _Parsed) -> Entry:
    module = ir.for_the_host(parsed.module)
    kernels = read_kernels(module)
    for each in kernels:
        sub_groups.check_size(source.name, each.name, each.sub_group_size)
    module, counters = pipeline.counted(module, parsed.text)
    references = References(module)
    module = only_reached(module, references, [each.function.name for each in kernels])
    module = as_the_source_accesses(module, pipeline.checked)
    module = arithmetic.with_guards(module, pipeline.sanitize, parsed.signed)
    binding = Binding(module, source.name)
    module = sub_groups.with_active_items(binding.module)
    module = with_entry_points(module, [each.function for each in kernels])
    unit = Unit(module, options, binding.runtime, binding.support, counters=counters)
    try:
        linked = pipeline.finish(source.name, unit)
    except BuildError as error:
        raise BuildError(binding.lacking(str(error)) or str(error)) from None
    spans = {
        ir.global_name(each.name): (each.offset, each.size)
        for each in linked.symbols
        if LOCAL_TAG in each.name
    }
    described = {
        each.name: Kernel(
            each.parameters,
            sorted(spans[n] for n in references.reached_from(each.function.name) if n in spans),
            each.required_group_size,
            sub_group_size=each.sub_group_size,
        )
        for each in kernels
    }
    return linked.entry(described, join_logs(parsed.log, linked.log))


def _parse_somehow(
    pipeline: Pipeline, features: frozenset[str], source: Source, options: Sequence[str]
) -> _Parsed:
    """OpenCL C 1.2 is the default, but PoCL has the built-ins of 3.0 without being asked."""
    parse = partial(_parse, pipeline, features, source, options)
    if asked := [each for each in source.options if each.startswith("-cl-std=")]:
        return parse(asked[-1].removeprefix("-cl-std=CL"))
    try:
        return parse("1.2")
    except BuildError as error:
        if not _LACKS_A_LATER_NAME.search(str(error)):
            raise
    parsed = parse("3.0")
    note = f"{source.name}: warning: built as OpenCL C 3.0; some drivers need -cl-std=CL3.0 for it"
    return replace(parsed, log=join_logs(note, parsed.log))


def _parse(
    pipeline: Pipeline,
    features: frozenset[str],
    source: Source,
    options: Sequence[str],
    version: str,
) -> _Parsed:
    names = [*sorted(features), *_IMPLIED_EXTENSIONS, *_LANGUAGE_FEATURES * (version >= "2.0")]
    macros, lines, folders = build_options.native_parts(source)
    text = [*_predefined(names, source), '# 1 "<command line>"', *macros, *lines, ""]
    flags = [
        *(*pipeline.front_flags, *options, *_FLAGS),
        # The current folder is searched last. For standard input clang would start with it.
        *(f"-I{Path(each[2:]).absolute()}" for each in (*folders, "-I.")),
        *("-Xclang", "-working-directory=/proc/self/fdinfo"),
        *build_options.overlay_flags(source),
        f"-cl-std=CL{version}",
        *["-femit-all-decls"] * pipeline.coverage,  # Also a static function that nothing calls.
        *[_SINGLE_PRECISION] * (_SINGLE_PRECISION in source.options),
        *("-Xclang", f"-cl-ext=-all,+{',+'.join([*_FOR_BASE_H, *names])}"),
    ]
    clang = partial(pipeline.clang, "\n".join(text))
    emitted = clang([*flags, *EMIT_UNOPTIMISED, "-x", "cl"])
    if not emitted.succeeded:
        pipeline.runtime(RUNTIME)  # A compiler that cannot build this is at fault, not the source.
        raise BuildError(emitted.log)
    module, tree = emitted.stdout.decode(), b""
    if pipeline.sanitize and arithmetic.MAY_OVERFLOW.search(module):
        tree = clang([*flags, "-fsyntax-only", "-Xclang", "-ast-dump", "-x", "cl"]).stdout
    signed = arithmetic.signed_operations(tree.decode(errors="replace"))
    return _Parsed(module, "\n".join(text), emitted.log, signed)


def _predefined(features: Sequence[str], source: Source) -> Iterator[str]:
    yield '# 1 "<built-in>" 3'
    yield from (f"#define {name} 1" for name in (*features, *option_macros(source.options)))
    yield from (f"#define as_{name}(x) __builtin_astype((x), {name})" for name in _AS_TYPES)
    yield "#include <opencl/base.h>"
