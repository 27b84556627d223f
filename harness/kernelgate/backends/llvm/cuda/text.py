"""CUDA source as preprocessed text: what clang must read otherwise, and its kernels' names."""

import os
import re
from collections.abc import Callable, Iterator

from kernelgate.backends.llvm.cuda.ptx.syntax import with_registers_escaped

LINE_MARKER = re.compile(r'^# (\d+) "(.*)"(.*)\n', re.MULTILINE)
_LITERAL = re.compile(r"""R"(\w*)\((?s:.*?)\)\1"|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])'""")
# Its count may be a macro, which is gone by now.
_UNROLL = re.compile(r"\n[ \t]*#pragma (?:unroll|nounroll|nv_).*")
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


def for_clang(preprocessed: str) -> str:
    """Rewrites what nvcc takes and clang does not."""
    return with_registers_escaped(_UNROLL.sub("\n", preprocessed))


def users_text(preprocessed: str) -> str:
    return "".join(text for is_users, text in _pieces(preprocessed) if is_users)


def system_files(preprocessed: str) -> set[str]:
    return {file_of(each) for each in LINE_MARKER.finditer(preprocessed) if "3" in each[3]}


def file_of(marker: re.Match[str]) -> str:
    return os.fsdecode(marker[2].encode().decode("unicode_escape").encode("latin-1"))


def rewrite_users_text(preprocessed: str, rewrite: Callable[[str], str]) -> str:
    """The system's headers are most of the text, and are spared. Line ends must be kept."""
    pieces = list(_pieces(preprocessed))
    rewritten = rewrite("".join(text for is_users, text in pieces if is_users))
    lines = iter(rewritten.split("\n"))
    return "".join(
        "".join(f"{next(lines)}\n" for _ in range(text.count("\n"))) if is_users else text
        for is_users, text in pieces
    )


def _pieces(preprocessed: str) -> Iterator[tuple[bool, str]]:
    start, is_users = 0, True
    for marker in LINE_MARKER.finditer(preprocessed):
        if is_users == ("3" in marker[3]):  # The flag of a system header.
            yield is_users, preprocessed[start : marker.start()]
            start, is_users = marker.start(), not is_users
    yield is_users, preprocessed[start:]


def blank_literals(text: str) -> str:
    """The same length, with nothing in a literal or a line marker that looks like code."""
    text = LINE_MARKER.sub(lambda found: " " * len(found[0]), text)
    return _LITERAL.sub(lambda found: '"' + " " * (len(found[0]) - 2) + '"', text)


def as_nvrtc_spells(name: str, text: str) -> str:
    """NVRTC drops the namespaces of template arguments, and keeps the typedefs that name them."""
    function, bracket, arguments = name.partition("<")
    if not bracket:
        return name
    arguments = re.sub(r"(?:\w+|\(anonymous namespace\))::", "", arguments).replace(", ", ",")
    arguments = re.sub(r"> (?=> )", ">", arguments)
    arguments = re.sub(r"\bbool\b", "__nv_bool", arguments)
    written = " ".join(re.findall(rf"\b{re.escape(function.split('::')[-1])}\s*<([^;(]*)", text))
    for alias, meaning in _TYPEDEFS.items():
        if re.search(rf"\b{alias}\b", written):
            arguments = re.sub(rf"(?<![\w ]){meaning}(?=[,>])", alias, arguments)
    return function + bracket + arguments
