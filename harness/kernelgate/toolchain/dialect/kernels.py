"""Reads each kernel's parameters and required group size."""

import ast
import operator
import re
from collections.abc import Callable, Iterator
from contextlib import suppress

from kernelgate.toolchain.dialect import names
from kernelgate.toolchain.dialect.annotations import attributes
from kernelgate.toolchain.dialect.declarations import Declaration, Outline
from kernelgate.toolchain.dialect.tokens import Kind, Tokens
from kernelgate.toolchain.scalars import SCALAR_SIZES, VECTOR_SIZES
from kernelgate.toolchain.source import Parameter, ParameterKind

GroupSize = tuple[int, int, int]

_SIZES = SCALAR_SIZES | VECTOR_SIZES
_OPERATORS: dict[type[ast.AST], Callable[[int, int], int]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: lambda a, b: int(a / b),
    ast.LShift: lambda a, b: a << (b & 31),
    ast.RShift: lambda a, b: a >> (b & 31),
}


def kernel_parameters(tokens: Tokens, outline: Outline) -> dict[str, tuple[Parameter, ...]]:
    return {
        name: tuple(_parameter(tokens, p) for p in kernel.declarators[0].parameters or ())
        for name, kernel in _kernels(outline)
        if kernel.body
    }


def required_group_sizes(tokens: Tokens, outline: Outline) -> dict[str, GroupSize]:
    sizes = {}
    for name, kernel in _kernels(outline):
        head = range(kernel.specifiers.start, kernel.declarators[0].span.stop)
        for word, span in attributes(tokens, head):
            if word == "reqd_work_group_size":
                sizes[name] = _group_size(tokens, span)
    return sizes


def _kernels(outline: Outline) -> Iterator[tuple[str, Declaration]]:
    for declaration in outline.declarations:
        if declaration.words & names.KERNEL and declaration.declarators:
            yield declaration.declarators[0].name, declaration


def _parameter(tokens: Tokens, declaration: Declaration) -> Parameter:
    first = tokens[declaration.specifiers.start]
    if not declaration.declarators:
        raise first.refusal("a kernel's parameter needs a type and a name")
    name, declared = declaration.declarators[0].name, declaration.declarators[0].type
    if not declared.base:
        raise first.refusal(f"unknown type name '{tokens[declaration.specifiers.stop].text}'")
    if declared.base in names.IMAGES:
        access = next(iter(declaration.words & names.ACCESS), "read_only").lstrip("_")
        return Parameter(name, ParameterKind.OPAQUE, declared.base, access=access)
    if declared.base == "sampler_t":
        return Parameter(name, ParameterKind.OPAQUE, declared.base)
    if not (declared.is_pointer or declared.is_array):
        if declared.base in ("bool", "size_t", "ptrdiff_t", "intptr_t", "uintptr_t", "event_t"):
            raise first.refusal(f"a kernel's parameter cannot be a {declared.base}: '{name}'")
        return Parameter(name, ParameterKind.VALUE, declared.base, _SIZES.get(declared.base))
    if declared.space in names.LOCAL:
        return Parameter(name, ParameterKind.LOCAL, declared.base)
    if declared.space in names.GLOBAL | names.CONSTANT:
        return Parameter(name, ParameterKind.BUFFER, declared.base)
    raise first.refusal(f"the parameter '{name}' must point to __global, __constant or __local")


def _group_size(tokens: Tokens, attribute: range) -> GroupSize:
    if tokens.texts(attribute[1:2]) == ["("]:
        with suppress(ValueError):
            x, y, z = (constant(tokens, each) for each in tokens.split(tokens.inside(attribute[1])))
            if min(x, y, z) > 0:
                return x, y, z
    raise tokens[attribute.start].refusal(
        "reqd_work_group_size takes three positive sizes, made of integers and + - * / << >>"
    )


def constant(tokens: Tokens, span: range) -> int:
    """The value of an expression of integers and + - * / << >>. Raises `ValueError`."""
    text = " ".join(
        re.sub(r"^0(?=\d)", "0o", token.text.rstrip("uUlL"))
        if token.kind is Kind.NUMBER
        else token.text
        for token in tokens[span.start : span.stop]
    )
    try:
        return _value(ast.parse(text, mode="eval").body)
    except (SyntaxError, ArithmeticError):
        raise ValueError(text) from None


def _value(node: ast.expr) -> int:
    match node:
        case ast.Constant(value=int(value)):
            return value
        case ast.BinOp(left=left, op=op, right=right) if type(op) in _OPERATORS:
            return _OPERATORS[type(op)](_value(left), _value(right))
    raise ValueError(node)
