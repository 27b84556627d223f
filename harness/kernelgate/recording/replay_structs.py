"""The layout of the struct that a kernel's parameter points to, read from its source."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from kernelgate.backends.groups import round_up
from kernelgate.device.arguments import split_type
from kernelgate.toolchain.dialect import names
from kernelgate.toolchain.dialect.annotations import attributes
from kernelgate.toolchain.dialect.declarations import Declaration, Declarator, Place, outline
from kernelgate.toolchain.dialect.kernels import constant
from kernelgate.toolchain.dialect.tokens import Kind, tokenize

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


class Structs:
    """Its methods raise `ValueError` for what cannot be known."""

    def __init__(self, preprocessed: str) -> None:
        self._tokens = tokenize(preprocessed)
        self._declarations = outline(self._tokens).declarations

    def pointee(self, kernel: str, index: int) -> np.dtype[Any]:
        """The members of a union overlap."""
        if any(each.kind is Kind.PRAGMA and "pack" in each.text for each in self._tokens):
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
