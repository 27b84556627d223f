"""Reads the names that clang gives OpenCL C's built-ins, which follow the Itanium C++ ABI."""

import re

_SCALARS = {
    **{"v": "void", "b": "bool", "c": "char", "a": "char", "h": "uchar", "s": "short"},
    **{"t": "ushort", "i": "int", "j": "uint", "l": "long", "m": "ulong"},
    **{"Dh": "half", "f": "float", "d": "double"},
}
_ADDRESS_SPACE = r"U\d+CL(?:global|local|constant|private|generic)"
_OPAQUE = re.compile(r"ocl_(\w+?)(?:_(?:ro|wo|rw))?")


def demangle(symbol: str) -> tuple[str, list[str]] | None:
    """A function's name and its parameters' types, as the dialect's headers spell them."""
    reader = _Reader(symbol)
    try:
        reader.expect("_Z")
        name, types = reader.name(), []
        while reader.rest:
            types.append(reader.type())
    except (ValueError, IndexError):
        return None
    return name, [each for each in types if each != "void"]


class _Reader:
    def __init__(self, text: str) -> None:
        self.rest = text
        #: The types that a later part may name by their place.
        self._seen: list[str] = []

    def take(self, pattern: str) -> re.Match[str] | None:
        if found := re.match(pattern, self.rest):
            self.rest = self.rest[found.end() :]
        return found

    def expect(self, pattern: str) -> str:
        if not (found := self.take(pattern)):
            raise ValueError(self.rest)
        return found[0]

    def name(self) -> str:
        return self.expect(rf"\w{{{self.expect('[0-9]+')}}}")

    def type(self) -> str:
        if scalar := self.take("|".join(_SCALARS)):
            return _SCALARS[scalar[0]]
        if earlier := self.take(r"S([0-9A-Z]*)_"):
            return self._seen[int(earlier[1], 36) + 1 if earlier[1] else 0]
        self._seen.append(made := self._compound())
        return made

    def _compound(self) -> str:
        if vector := self.take(r"Dv(\d+)_"):
            return self.type() + vector[1]
        if self.take("P"):
            return f"{self.type()} *"
        if self.take("U7_Atomic"):
            return f"atomic_{self.type()}"
        if qualifiers := self.take(rf"(?={_ADDRESS_SPACE}|[rVK])(?:{_ADDRESS_SPACE})?r?(V?)(K?)"):
            volatile, const = qualifiers.groups()
            return "const " * bool(const) + "volatile " * bool(volatile) + self.type()
        name = self.name()
        if opaque := _OPAQUE.fullmatch(name):
            return f"{opaque[1]}_t"
        return name
