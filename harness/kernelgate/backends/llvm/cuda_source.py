"""From preprocessed CUDA to C++ for the host: what the macros of keywords.h cannot do."""

import re

from kernelgate.errors import BuildError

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


def host_text(preprocessed: str) -> str:
    text = _UNROLL.sub("", preprocessed)
    code = _blank_literals(text)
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


def _blank_literals(text: str) -> str:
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
