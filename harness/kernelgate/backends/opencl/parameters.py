"""A kernel's parameters, from what its driver says of them and of the types that they name."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace

import pyopencl as cl

from kernelgate.toolchain.scalars import SCALAR_SIZES, SCALARS, VECTOR_SIZES
from kernelgate.toolchain.source import Parameter, ParameterKind

Kernels = Mapping[str, Sequence[Parameter]]
_INTEGERS = ("char", "short", "int", "long")
#: OpenCL's name for each scalar, and C's.
_SCALARS = {name: re.sub("^u", "unsigned ", name) for name in SCALARS}
_EXTENSIONS = {"half": "cl_khr_fp16", "double": "cl_khr_fp64"}
_WIDTHS = ("", "2", "3", "4", "8", "16")
#: The size of each scalar and vector type. A vector of three is stored as one of four.
_BUILT_IN = SCALAR_SIZES | VECTOR_SIZES
_IMAGES = [f"image{form}_t" for form in ("1d", "1d_array", "1d_buffer", "2d", "2d_array", "3d")]
#: A probe answers with a place in this list. The first stands for any other type.
_ANSWERS = ["", "sampler_t", *_BUILT_IN, *_IMAGES]
_NAME = re.compile(r"((struct|union|enum) )?\w+")
_QUALIFIERS = {"const", "volatile", "restrict", "global", "constant", "local", "private"}
_QUALIFIERS |= {"read_only", "write_only", "read_write"}


def parameter(name: str, space: str, type_text: str, access: str = "") -> Parameter:
    """`space` is "global", "constant", "local" or "private"."""
    pointee, star, _ = type_text.rpartition("*")
    type_name = _resolve(pointee if star else type_text)
    if space == "local":
        return Parameter(name, ParameterKind.LOCAL, type_name if star else "")
    if star:
        return Parameter(name, ParameterKind.BUFFER, type_name)
    # Images and pipes are global without being pointers.
    if space != "private" or re.fullmatch(r"sampler_t|queue_t|image\w+_t", type_name):
        return Parameter(name, ParameterKind.OPAQUE, type_name, access=access)
    return Parameter(name, ParameterKind.VALUE, type_name, _BUILT_IN.get(type_name))


def _resolve(text: str) -> str:
    words = [word for word in text.split() if word.removeprefix("__") not in _QUALIFIERS]
    if words and set(words) <= {"signed", "unsigned", "char", "short", "int", "long"}:
        if words.count("long") > 1:
            return " ".join(words)
        base = next((word for word in ("char", "short", "long") if word in words), "int")
        return f"u{base}" if "unsigned" in words else base
    return " ".join(words)


def resolve_types(
    kernels: Kernels, group_sizes: Callable[[str, list[str]], list[list[int]]]
) -> tuple[Kernels, str]:
    """The parameters with their real types and sizes, and a warning if some stay unchecked.

    A driver reports a type as it was written, and only its compiler knows which branch of an `#if`
    gave a `typedef` its meaning. So `group_sizes` builds the program again with an empty kernel for
    each name, whose required work-group size spells the answer. Nothing is launched.
    """
    asked = list(
        dict.fromkeys(_question(p) for each in kernels.values() for p in each if _named(p))
    )
    if not asked:
        return kernels, ""
    probe_kernels = [f"kernelgate_type_{index}" for index in range(len(asked))]
    try:
        sizes = group_sizes("\n".join(_probes(asked)), probe_kernels)
    except cl.Error as error:
        names = ", ".join(dict.fromkeys(name for name, *_ in asked))
        return kernels, f"warning: arguments of the types {names} are not checked: {error}"
    answers = {
        question: (_ANSWERS[max(place - 1, 0)], size - 1)
        for question, (place, size, _) in zip(asked, sizes, strict=True)
    }
    return {
        name: tuple(_resolved(p, *answers[_question(p)]) if _named(p) else p for p in parameters)
        for name, parameters in kernels.items()
    }, ""


def _named(parameter: Parameter) -> bool:
    """Whether knowing more than the name of its type would let an argument be checked."""
    name = parameter.type_name
    if name in _BUILT_IN or not _NAME.fullmatch(name):
        return False
    if parameter.access:  # An image, or a pipe.
        return not name.startswith("image")
    if parameter.kind is ParameterKind.BUFFER:
        return name != "void" and not name.startswith(("struct ", "union ", "atomic_"))
    return parameter.kind is ParameterKind.VALUE


def _question(parameter: Parameter) -> tuple[str, bool, str]:
    """The type, whether to ask its size (one that is pointed to may have none), and any access."""
    return parameter.type_name, parameter.kind is ParameterKind.VALUE, parameter.access


def _resolved(parameter: Parameter, built_in: str, size: int) -> Parameter:
    if built_in == "sampler_t":
        return replace(parameter, kind=ParameterKind.OPAQUE, type_name=built_in)
    known_size = size if size > 0 else None
    return replace(parameter, type_name=built_in or parameter.type_name, size=known_size)


def _probes(asked: Sequence[tuple[str, bool, str]]) -> Iterator[str]:
    # The program may leave any of these words a macro, as in `#define float double`.
    for word in (*_INTEGERS, "float", "double", "half", *(name.split()[-1] for name, *_ in asked)):
        yield f"#undef {word}"
    for name, in_c in _SCALARS.items():
        extension = _EXTENSIONS.get(name)
        if extension:
            yield f"#ifdef {extension}\n#pragma OPENCL EXTENSION {extension} : enable"
        yield f"typedef {in_c} kernelgate_{name};"
        for width in filter(None, _WIDTHS):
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
    for index, (name, by_value, access) in enumerate(asked):
        images = [(f"{access} {each}", each) for each in _IMAGES]
        if access == "write_only":  # A compiler may lack the last, and so refuse its name.
            images.pop()
        place = " ".join(
            f"__builtin_types_compatible_p({name}, {spelling}) ? {_ANSWERS.index(answer) + 1} :"
            for spelling, answer in (images if access else spellings)
        )
        size = f"sizeof({name}) + 1" if by_value else "1"  # A work-group's side cannot be 0.
        attribute = f"__attribute__((reqd_work_group_size({place} 1, {size}, 1)))"
        yield f"__kernel {attribute} void kernelgate_type_{index}(void) {{}}"
