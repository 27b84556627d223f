"""What only CUDA source needs: rewriting what keywords.h cannot, and naming its kernels."""

import re
from typing import TYPE_CHECKING

from kernelgate.errors import BuildError
from kernelgate.toolchain.source import ParameterKind

if TYPE_CHECKING:
    from kernelgate.toolchain.signatures import Signature

#: What the C++ compiler would misread, or refuse without saying what it is.
_UNSUPPORTED = {
    "inline PTX": r'\b(?:asm|__asm|__asm__)\b[\s\w]*\((?!\s*""\s*[:)])',
    "a kernel launch with <<< >>>": r"(?<!operator)<<<",
    "a texture or surface": r"\bcuda(?:Texture|Surface)Object_t\b",
    "a thread block cluster": r"\b__cluster_dims__\b",
}
_LINE_MARKER = re.compile(r'^# (\d+) "(.*)".*\n', re.MULTILINE)
_LITERAL = re.compile(r"""R"(\w*)\((?s:.*?)\)\1"|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])'""")
# Its count may be a macro, which is gone by now.
_UNROLL = re.compile(r"^[ \t]*#pragma (?:unroll|nv_)\w*.*", re.MULTILINE)
_SHARED = re.compile(r"\b__shared__\b")
_STATIC = '__attribute__((used, abi_tag("kg_local"))) static'
_DYNAMIC = ' __asm__("kg_dynamic_shared")'
_SLOT_SIZES = (1, 2, 4, 8)
_TYPEDEFS = {
    "half": "__half",
    "half2": "__half2",
    "size_t": "unsigned long",
    "int8_t": "signed char",
    "uint8_t": "unsigned char",
    "int16_t": "short",
    "uint16_t": "unsigned short",
    "int32_t": "int",
    "uint32_t": "unsigned int",
    "int64_t": "long",
    "uint64_t": "unsigned long",
}


def host_text(preprocessed: str) -> str:
    text = _UNROLL.sub("", preprocessed)
    code = blank_literals(text)
    for feature, pattern in _UNSUPPORTED.items():
        if found := re.search(pattern, code):
            place = _place(text, found.start())
            raise BuildError(f"{place}: error: {feature} is not supported on llvm")
    edits = sorted(
        edit for found in _SHARED.finditer(code) for edit in _shared_edits(code, *found.span())
    )
    for start, end, replacement in reversed(edits):
        text = text[:start] + replacement + text[end:]
    return text


def blank_literals(text: str) -> str:
    """The same length, with nothing in a literal or a line marker that looks like code."""
    text = _LINE_MARKER.sub(lambda found: " " * len(found[0]), text)
    return _LITERAL.sub(lambda found: '"' + " " * (len(found[0]) - 2) + '"', text)


def _shared_edits(code: str, start: int, end: int) -> list[tuple[int, int, str]]:
    """One block runs at a time, so a static is the block's. Extern arrays are all one array."""
    first = max(code.rfind(mark, 0, start) for mark in ";{}") + 1
    last = max(code.find(";", end), end)

    def each(pattern: str) -> list[tuple[int, int]]:
        return [found.span() for found in re.compile(pattern).finditer(code, first, last + 1)]

    # Unlike `alignas`, `_Alignas` may follow a storage class.
    edits = [(*span, "_Alignas") for span in each(r"\balignas\b")]
    if not each(r"\bextern\b"):
        return [*edits, (start, end, "" if each(r"\bstatic\b") else _STATIC)] + [
            (*span, _STATIC) for span in each(r"\bstatic\b")
        ]
    array_ends = each(r"\](?=\s*(?:[,;]|__attribute__))")
    return [*edits, (start, end, ""), *((at, at, _DYNAMIC) for _, at in array_ends)]


def _place(text: str, offset: int) -> str:
    *_, marker = _LINE_MARKER.finditer(text, 0, offset)
    line = int(marker[1]) + text.count("\n", marker.end(), offset)
    return f"{marker[2]}:{line}"


def argument_copies(file: str, name: str, signature: "Signature") -> tuple[int, ...]:
    """For each parameter, the bytes that blocks.cpp must copy, or 0 if it is passed in a slot."""
    if signature.parameters is None:
        raise BuildError(f"{file}: error: kernel '{name}' has no debug information")
    copies = []
    for index, each in enumerate(signature.parameters):
        size = each.size if each.kind is ParameterKind.VALUE else 8
        if size is None:
            raise BuildError(
                f"{file}: error: the type of parameter '{each.name}' of kernel '{name}' "
                "is not supported on llvm"
            )
        copies.append(0 if size in _SLOT_SIZES and index not in signature.indirect else size)
    return tuple(copies)


def as_nvrtc_spells(name: str, text: str) -> str:
    """NVRTC drops the namespaces of template arguments, and keeps the typedefs that name them."""
    function, bracket, arguments = name.partition("<")
    arguments = re.sub(r"(?:\w+|\(anonymous namespace\))::", "", arguments).replace(", ", ",")
    arguments = re.sub(r"> (?=> )", ">", arguments)
    arguments = re.sub(r"\bbool\b", "__nv_bool", arguments)
    written = " ".join(re.findall(rf"\b{re.escape(function.split('::')[-1])}\s*<([^;(]*)", text))
    for alias, meaning in _TYPEDEFS.items():
        if re.search(rf"\b{alias}\b", written):
            arguments = re.sub(rf"(?<![\w ]){meaning}(?=[,>])", alias, arguments)
    return function + bracket + arguments
