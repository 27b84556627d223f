"""A kernel's parameters, from what its driver says of them."""

import re
from collections.abc import Mapping

from kernelgate.dialect.source import Parameter, ParameterKind, Source

_SIZES = {"char": 1, "short": 2, "int": 4, "long": 8}
_SIZES |= {f"u{name}": size for name, size in _SIZES.items()}
_SIZES |= {"half": 2, "float": 4, "double": 8}
_BUILT_IN = re.compile(rf"({'|'.join(_SIZES)})(2|3|4|8|16)?")
_QUALIFIERS = {"const", "volatile", "restrict", "global", "constant", "local", "private"}
_COMMENT_OR_LITERAL = re.compile(r"""//.*|/\*[\s\S]*?\*/|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'""")
_LANDMARK = re.compile(r"^[ \t]*#[ \t]*(\w*)(.*)|[{}]|\btypedef\s+([\w\s]+?)\s+(\w+)\s*;", re.M)


def parameter(name: str, space: str, type_text: str, aliases: Mapping[str, str]) -> Parameter:
    """`space` is "global", "constant", "local" or "private"."""
    pointee, star, _ = type_text.rpartition("*")
    type_name = _resolve(pointee if star else type_text, aliases)
    if space == "local":
        return Parameter(name, ParameterKind.LOCAL, type_name if star else "")
    if star:
        return Parameter(name, ParameterKind.BUFFER, type_name)
    # Images and pipes are global without being pointers.
    if space != "private" or re.fullmatch(r"sampler_t|queue_t|image\w+_t", type_name):
        return Parameter(name, ParameterKind.UNKNOWN, type_name)
    return Parameter(name, ParameterKind.VALUE, type_name, _size(type_name))


def type_aliases(source: Source) -> dict[str, str]:
    """The typedefs whose meaning is certain without a preprocessor.

    Drivers report a parameter's type as it was written. Those read here are at file scope, outside
    any `#if`, and before any `#include` could have redefined their words.
    """
    whole = f"{source.opening}\n{source.text}"
    text = _COMMENT_OR_LITERAL.sub(" ", re.sub(r"\\\r?\n", "", whole))
    macros: dict[str, str] = dict(source.defines)
    aliases: dict[str, str] = {}
    conditionals = braces = 0
    for match in _LANDMARK.finditer(text):
        directive, rest, meaning, name = match.groups()
        if directive in ("if", "ifdef", "ifndef"):
            conditionals += 1
        elif directive == "endif":
            conditionals -= 1
        elif directive == "include":
            macros = dict.fromkeys(macros, "?")
        elif directive in ("define", "undef") and (macro := re.match(r"\s*(\w+)(.*)", rest)):
            certain = directive == "define" and not conditionals
            macros[macro[1]] = macro[2] if certain else "?"
        elif match[0] in ("{", "}"):
            braces += 1 if match[0] == "{" else -1
        elif name and not conditionals and not braces and name not in macros:
            words = " ".join(macros.get(word, word) for word in meaning.split())
            if _BUILT_IN.fullmatch(resolved := _resolve(words, aliases)):
                aliases[name] = resolved
    return aliases


def _resolve(text: str, aliases: Mapping[str, str]) -> str:
    words = [word for word in text.split() if word.removeprefix("__") not in _QUALIFIERS]
    if words and set(words) <= {"signed", "unsigned", "char", "short", "int", "long"}:
        if words.count("long") > 1:
            return " ".join(words)
        base = next((word for word in ("char", "short", "long") if word in words), "int")
        return f"u{base}" if "unsigned" in words else base
    name = " ".join(words)
    return aliases.get(name, name)


def _size(type_name: str) -> int | None:
    if not (match := _BUILT_IN.fullmatch(type_name)):
        return None
    lanes = int(match[2] or 1)
    return _SIZES[match[1]] * (4 if lanes == 3 else lanes)
