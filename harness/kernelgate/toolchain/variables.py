"""Whether a source has variables that outlive a launch, for backends that see no binary."""

import re

from kernelgate.toolchain.includes import find_includes, without_comments
from kernelgate.toolchain.source import Language, Source

_STRING = re.compile(r""""(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'""")
_DIRECTIVE = re.compile(r"^[ \t]*#.*", re.MULTILINE)
_STATIC = re.compile(r"\bstatic\b(?![^(){};=]*constant\b)[^(){};=#]*[=;\[]")
_GLOBAL_IN_A_MACRO = re.compile(r"#[ \t]*define.*global[ \t]+\w+[ \t]+\w[\w #]*(?:[=;\[]|$)", re.M)
_ATTRIBUTE = re.compile(r"__attribute__\s*\(\)")
_FUNCTION = re.compile(r"\(\)\s*\{\}")
_MACRO_AS_A_HEAD = re.compile(r"(?:^|(?<=[;}]))\s*(?!struct|union|enum)\w+\s*\{\}")
#: Nothing, a lone macro, a type, a constant or a prototype.
_NO_VARIABLE = re.compile(
    r"^\s*\w*\s*$|\btypedef\b|\b(?:__)?constant\b(?!.*\*\s*(?:__)?global\b)|^[^=]*\(\)\s*$"
    r"|\b(?:struct|union|enum)\s*\w*\s*(?:\{\})?\s*$"
)


def may_have_variables(source: Source) -> bool:
    if source.language is not Language.OPENCL:
        return True
    includes = find_includes(source)
    headers = [each.decode(errors="replace") for each in includes.found.values()]
    macros = [f"#define {name} {value}" for name, value in source.defines]
    texts = [*macros, source.opening, source.text, *headers]
    return not includes.complete or any(map(_declares_one, texts))


def _declares_one(text: str) -> bool:
    code = _STRING.sub("0", without_comments(text))
    if _STATIC.search(code) or _GLOBAL_IN_A_MACRO.search(code):
        return True
    outline = _ATTRIBUTE.sub("", _outermost(_DIRECTIVE.sub("", code)))
    *statements, _ = _MACRO_AS_A_HEAD.sub(";", _FUNCTION.sub("();", outline)).split(";")
    return not all(map(_NO_VARIABLE.search, statements))


def _outermost(code: str) -> str:
    """With nothing left between braces or parentheses."""
    kept, depth = [], 0
    for piece in re.split(r"([(){}])", code):
        depth -= piece in (")", "}")
        if depth <= 0:
            kept.append(piece)
        depth += piece in ("(", "{")
    return "".join(kept)
