"""A kernel's parameters, from what its driver says of them."""

import re

from kernelgate.toolchain.source import Parameter, ParameterKind

_SIZES = {"char": 1, "short": 2, "int": 4, "long": 8}
_SIZES |= {f"u{name}": size for name, size in _SIZES.items()}
_SIZES |= {"half": 2, "float": 4, "double": 8}
_BUILT_IN = re.compile(rf"({'|'.join(_SIZES)})(2|3|4|8|16)?")
_QUALIFIERS = {"const", "volatile", "restrict", "global", "constant", "local", "private"}


def parameter(name: str, space: str, type_text: str) -> Parameter:
    """`space` is "global", "constant", "local" or "private"."""
    pointee, star, _ = type_text.rpartition("*")
    type_name = _resolve(pointee if star else type_text)
    if space == "local":
        return Parameter(name, ParameterKind.LOCAL, type_name if star else "")
    if star:
        return Parameter(name, ParameterKind.BUFFER, type_name)
    # Images and pipes are global without being pointers.
    if space != "private" or re.fullmatch(r"sampler_t|queue_t|image\w+_t", type_name):
        return Parameter(name, ParameterKind.OPAQUE, type_name)
    return Parameter(name, ParameterKind.VALUE, type_name, _size(type_name))


def _resolve(text: str) -> str:
    words = [word for word in text.split() if word.removeprefix("__") not in _QUALIFIERS]
    if words and set(words) <= {"signed", "unsigned", "char", "short", "int", "long"}:
        if words.count("long") > 1:
            return " ".join(words)
        base = next((word for word in ("char", "short", "long") if word in words), "int")
        return f"u{base}" if "unsigned" in words else base
    return " ".join(words)


def _size(type_name: str) -> int | None:
    if not (match := _BUILT_IN.fullmatch(type_name)):
        return None
    lanes = int(match[2] or 1)
    return _SIZES[match[1]] * (4 if lanes == 3 else lanes)
