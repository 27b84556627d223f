"""Asks a driver's compiler what the named types of a program's parameters are.

A driver reports a type as it was written, and only its own compiler knows which branch of an `#if`
gave a `typedef` its meaning. So the program is built again with an empty kernel for each name,
whose required work-group size spells the answer. Nothing is launched.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import pyopencl as cl
from pyopencl import _cl

from kernelgate.backends.opencl.request import Request, reachable
from kernelgate.toolchain.source import Parameter, ParameterKind

Kernels = Mapping[str, Sequence[Parameter]]

_INTEGERS = ("char", "short", "int", "long")
#: OpenCL's name for each scalar, and C's.
_SCALARS = {name: name for name in (*_INTEGERS, "half", "float", "double")}
_SCALARS |= {f"u{name}": f"unsigned {name}" for name in _INTEGERS}
_EXTENSIONS = {"half": "cl_khr_fp16", "double": "cl_khr_fp64"}
_WIDTHS = ("", "2", "3", "4", "8", "16")
_BUILT_IN = [name + width for name in _SCALARS for width in _WIDTHS]
#: A probe answers with a place in this list. The first stands for any other type.
_ANSWERS = ["", "sampler_t", *_BUILT_IN]
_NAME = re.compile(r"((struct|union|enum) )?\w+")


def resolve_types(
    kernels: Kernels, context: cl.Context, device: cl.Device, request: Request
) -> tuple[Kernels, str]:
    """The parameters with their real types and sizes, and a warning if some stay unchecked."""
    asked = list(
        dict.fromkeys(_question(p) for each in kernels.values() for p in each if _named(p))
    )
    if not asked:
        return kernels, ""
    program = _cl._Program(context, "\n".join([request.text, *_probes(asked), ""]))
    answers = {}
    try:
        with reachable(request.folders) as folders:
            options = [*(f"-I{name}" for name in folders), *request.options, "-w"]
            program._build(options=" ".join(options).encode(), devices=[device])
        for index, question in enumerate(asked):
            place, size, _ = cl.Kernel(program, f"kernelgate_type_{index}").get_work_group_info(
                cl.kernel_work_group_info.COMPILE_WORK_GROUP_SIZE, device
            )
            answers[question] = _ANSWERS[max(place - 1, 0)], size - 1
    except cl.Error as error:
        names = ", ".join(dict.fromkeys(name for name, _ in asked))
        return kernels, f"warning: arguments of the types {names} are not checked: {error}"
    return {
        name: tuple(_resolved(p, *answers[_question(p)]) if _named(p) else p for p in parameters)
        for name, parameters in kernels.items()
    }, ""


def _named(parameter: Parameter) -> bool:
    """Whether knowing more than the name of its type would let an argument be checked."""
    name = parameter.type_name
    if name in _BUILT_IN or not _NAME.fullmatch(name):
        return False
    if parameter.kind is ParameterKind.BUFFER:
        return name != "void" and not name.startswith(("struct ", "union ", "atomic_"))
    return parameter.kind is ParameterKind.VALUE


def _question(parameter: Parameter) -> tuple[str, bool]:
    """The type, and whether to ask its size: one that is only pointed to may have none."""
    return parameter.type_name, parameter.kind is ParameterKind.VALUE


def _resolved(parameter: Parameter, built_in: str, size: int) -> Parameter:
    if built_in == "sampler_t":
        return replace(parameter, kind=ParameterKind.OPAQUE, type_name=built_in)
    known_size = size if size > 0 else None
    return replace(parameter, type_name=built_in or parameter.type_name, size=known_size)


def _probes(asked: Sequence[tuple[str, bool]]) -> Iterator[str]:
    # The program may leave any of these words a macro, as in `#define float double`.
    for word in (*_INTEGERS, "float", "double", "half", *(name.split()[-1] for name, _ in asked)):
        yield f"#undef {word}"
    for name, in_c in _SCALARS.items():
        extension = _EXTENSIONS.get(name)
        if extension:
            yield f"#ifdef {extension}\n#pragma OPENCL EXTENSION {extension} : enable"
        yield f"typedef {in_c} kernelgate_{name};"
        for width in _WIDTHS[1:]:
            vector = f"__attribute__((ext_vector_type({width})))"
            yield f"typedef {in_c} kernelgate_{name}{width} {vector};"
        if extension:
            yield "#else"
            for width in _WIDTHS:
                # Without its extension a half can still be pointed to. The others match nothing.
                meaning = "half" if name + width == "half" else "struct kernelgate_absent"
                yield f"typedef {meaning} kernelgate_{name}{width};"
            yield "#endif"
    spellings = [("sampler_t", "sampler_t"), ("signed char", "char")]
    spellings += [(f"kernelgate_{name}", name) for name in _BUILT_IN]
    for index, (name, by_value) in enumerate(asked):
        place = " ".join(
            f"__builtin_types_compatible_p({name}, {spelling}) ? {_ANSWERS.index(answer) + 1} :"
            for spelling, answer in spellings
        )
        size = f"sizeof({name}) + 1" if by_value else "1"  # A work-group's side cannot be 0.
        attribute = f"__attribute__((reqd_work_group_size({place} 1, {size}, 1)))"
        yield f"__kernel {attribute} void kernelgate_type_{index}(void) {{}}"
