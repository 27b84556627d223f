"""What a program's source says of a kernel: the names that it uses, and its structs' layouts."""

from collections import defaultdict
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from kernelgate.backends.groups import round_up
from kernelgate.device.arguments import split_type
from kernelgate.errors import BuildError, ToolchainError
from kernelgate.recording.replay_source import ReplaySource
from kernelgate.toolchain.compiler import find_preprocessor
from kernelgate.toolchain.dialect import names
from kernelgate.toolchain.dialect.annotations import attributes
from kernelgate.toolchain.dialect.declarations import Declaration, Declarator, Place, outline
from kernelgate.toolchain.dialect.kernels import constant
from kernelgate.toolchain.dialect.preprocess import preprocess
from kernelgate.toolchain.dialect.tokens import Kind, tokenize
from kernelgate.toolchain.source import Source

_ALIASES = {"bool": "uchar", "_Bool": "uchar", "enum": "int"}
_ALIASES |= dict.fromkeys(("size_t", "ptrdiff_t", "intptr_t", "uintptr_t"), "ulong")


@dataclass(frozen=True)
class _Layout:
    dtype: np.dtype[Any]
    alignment: int


def builtin_dtype(type_name: str) -> np.dtype[Any] | None:
    """A vector is a struct with one nameless array, so that a fourth lane can be padding."""
    if not (known := split_type(type_name)):
        return None
    scalar, width = known
    if width == 1:
        return scalar
    size = scalar.itemsize * (4 if width == 3 else width)
    return np.dtype({"names": [""], "formats": [(scalar, width)], "itemsize": size})


@lru_cache(maxsize=1)  # A program's launches come one after another.
def outline_of(source: ReplaySource, features: frozenset[str]) -> "ProgramOutline | None":
    """None if it cannot be read, as on a machine with no preprocessor."""
    whole = Source(source.text, include_dirs=source.include_dirs, options=source.options)
    try:
        return ProgramOutline(preprocess(whole, find_preprocessor(), features)[0])
    except (BuildError, ToolchainError):
        return None


class ProgramOutline:
    def __init__(self, preprocessed: str) -> None:
        self._tokens = tokenize(preprocessed)
        self._declarations = outline(self._tokens).declarations
        self._packs = any(t.kind is Kind.PRAGMA and "pack" in t.text for t in self._tokens)
        self._bodies: dict[str, set[str]] = defaultdict(set)
        for each in self._declarations:
            if each.body and each.declarators:
                self._bodies[each.declarators[0].name].update(self._tokens.texts(each.body))

    def words_of(self, kernel: str) -> set[str]:
        """Those of its body, and of all the functions that it may call. Empty if it has none."""
        found: set[str] = set()
        pending = [kernel]
        while pending:
            new = self._bodies.get(pending.pop(), set()) - found
            found |= new
            pending += new
        return found

    def pointee(self, kernel: str, index: int) -> np.dtype[Any]:
        """The members of a union overlap. Raises `ValueError` if the layout cannot be known."""
        if self._packs:
            raise ValueError("#pragma pack")
        for declaration in self._declarations:
            for each in declaration.declarators:
                if each.name == kernel and declaration.body and index < len(each.parameters or ()):
                    parameter = (each.parameters or ())[index]
                    if any(declarator.has_star for declarator in parameter.declarators):
                        return self._base(parameter).dtype
        raise ValueError(kernel)

    def _base(self, declaration: Declaration) -> _Layout:
        tokens = self._tokens
        if "enum" not in declaration.words and (brace := tokens.find(declaration.specifiers, "{")):
            return self._struct(declaration, brace)
        base = declaration.declarators[0].type.base if declaration.declarators else ""
        tagged = declaration.words & {"struct", "union"}
        # The nearest one before it hides any other.
        for other in reversed(self._declarations):
            if other.specifiers.start >= declaration.specifiers.start:
                continue
            if tagged and "{" in other.words and set(base.split()) <= other.words:
                return self._base(other)
            for each in other.declarators if "typedef" in other.words and not tagged else ():
                if each.name in declaration.words:
                    return self._declared(other, each)
        name = base.partition(" ")[0]
        if (dtype := builtin_dtype(_ALIASES.get(name, name))) is None:
            raise ValueError(base)
        return _Layout(dtype, dtype.itemsize)

    def _declared(self, declaration: Declaration, declarator: Declarator) -> _Layout:
        tokens = self._tokens
        if declarator.has_star or tokens.find(declarator.span, ":"):
            raise ValueError("a pointer or a bit-field")
        base = self._base(declaration)
        brackets = [each for each in tokens.outer(declarator.span) if tokens[each].text == "["]
        shape = tuple(constant(tokens, tokens.inside(each)) for each in brackets)
        asked = self._attributes(declaration.specifiers) | self._attributes(declarator.span)
        alignment = max(1 if "packed" in asked else base.alignment, asked.get("aligned", 1))
        return _Layout(np.dtype((base.dtype, shape)), alignment)

    def _struct(self, declaration: Declaration, brace: int) -> _Layout:
        starts = set(self._tokens.outer(self._tokens.inside(brace)))
        asked = self._attributes(declaration.specifiers)
        members: dict[str, tuple[np.dtype[Any], int]] = {}
        end, alignment = 0, asked.get("aligned", 1)
        for field in self._declarations:
            if field.place is not Place.FIELD or field.specifiers.start not in starts:
                continue
            named = [(each.name, self._declared(field, each)) for each in field.declarators]
            for name, member in named or [(f"<{len(members)}>", self._base(field))]:
                own = 1 if "packed" in asked else member.alignment
                offset = 0 if "union" in declaration.words else round_up(end, own)
                members[name] = member.dtype, offset
                end, alignment = max(end, offset + member.dtype.itemsize), max(alignment, own)
        if not end:
            raise ValueError("an empty struct")
        formats, offsets = zip(*members.values(), strict=True)
        size = round_up(end, alignment)
        fields: Any = {"names": [*members], "formats": formats, "offsets": offsets}
        return _Layout(np.dtype(fields | {"itemsize": size}), alignment)

    def _attributes(self, span: range) -> dict[str, int]:
        tokens = self._tokens
        own = [each for each in tokens.outer(span) if tokens[each].text in names.ATTRIBUTE]
        return {
            name: constant(tokens, item[1:]) if name == "aligned" else 1
            for index in own
            for name, item in attributes(tokens, range(index, index + 1))
        }
