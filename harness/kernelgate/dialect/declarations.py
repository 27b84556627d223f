"""Finds a program's declarations, and what each name's type is as far as translation cares."""

from collections import ChainMap
from dataclasses import dataclass, field, replace
from enum import Enum, auto

from kernelgate.dialect import names
from kernelgate.dialect.tokens import Kind, Tokens

_SPECIFIERS = names.QUALIFIERS | names.TYPES | names.TAGS | names.TYPEOF | names.ATTRIBUTE


class Place(Enum):
    PROGRAM = auto()
    KERNEL = auto()
    FUNCTION = auto()
    PARAMETER = auto()
    FIELD = auto()


@dataclass(frozen=True)
class Type:
    #: What is left without pointers, arrays, typedefs and qualifiers: "uint", "struct Box".
    base: str
    #: The address space of the base, if one is named.
    space: str | None = None
    is_pointer: bool = False
    is_array: bool = False

    @property
    def is_vector(self) -> bool:
        return self.base in names.VECTOR_SIZES and not (self.is_pointer or self.is_array)


@dataclass(frozen=True)
class Declarator:
    name: str
    #: Without the initialiser.
    span: range
    type: Type
    #: Whether this declarator has a `*` of its own, and not only through a typedef.
    has_star: bool
    initialiser: range | None
    #: None unless it declares a function.
    parameters: "tuple[Declaration, ...] | None"


@dataclass(frozen=True)
class Declaration:
    place: Place
    specifiers: range
    #: The outer words among the specifiers.
    words: frozenset[str]
    declarators: tuple[Declarator, ...]
    #: A function's, with its braces.
    body: range | None = None


@dataclass
class Outline:
    declarations: list[Declaration] = field(default_factory=list)
    #: What each use of a typedef's name stands for, by token index.
    typedef_uses: dict[int, Type] = field(default_factory=dict)


def outline(tokens: Tokens) -> Outline:
    reader = _Reader(tokens)
    reader.block(range(1, len(tokens) - 1), Place.PROGRAM)
    return reader.outline


class _Reader:
    """Reads declarations and steps over all else. The C++ compiler reports bad syntax."""

    def __init__(self, tokens: Tokens) -> None:
        self.tokens = tokens
        self.outline = Outline()
        #: A name maps to None where a variable hides a typedef.
        self.typedefs: ChainMap[str, Type | None] = ChainMap()

    def block(self, span: range, place: Place) -> None:
        self.typedefs = self.typedefs.new_child()
        index = span.start
        while index < span.stop:
            token = self.tokens[index]
            previous = self.tokens[index - 1]
            starts = (
                index == span.start
                or previous.text in (";", "{", "}", ":")
                or previous.kind is Kind.PRAGMA
            )
            if starts and self._is_specifier(index):
                index = self._declaration(range(index, span.stop), place)
                continue
            if token.text == "{" or (token.text == "(" and previous.text == "for"):
                self.block(self.tokens.inside(index), place)
            else:
                self._expression(range(index, max(index, token.partner) + 1), place)
            index = max(index, token.partner) + 1
        self.typedefs = self.typedefs.parents

    def _is_specifier(self, index: int) -> bool:
        text = self.tokens[index].text
        if text in names.ATTRIBUTE:
            return self._is_specifier(self._after_group(index))
        return text in _SPECIFIERS or self.typedefs.get(text) is not None

    def _after_group(self, word: int) -> int:
        """The index after a word and its parentheses."""
        if self.tokens[word + 1].text != "(":
            raise self.tokens[word].refusal(f"expected '(' after {self.tokens[word].text}")
        return self.tokens[word + 1].partner + 1

    def _expression(self, span: range, place: Place) -> None:
        index = span.start
        while index < span.stop:
            token = self.tokens[index]
            if token.text == "{" and self.tokens[index - 1].text == "(":  # a statement expression
                self.block(self.tokens.inside(index), place)
                index = token.partner
            elif token.kind is Kind.NAME and (found := self.typedefs.get(token.text)):
                self.outline.typedef_uses[index] = found
            index += 1

    def _declaration(self, span: range, place: Place) -> int:
        """Read the declaration that the span starts with. Returns the index after it."""
        tokens = self.tokens
        specifiers, base = self._specifiers(span)
        words = frozenset(tokens[index].text for index in tokens.outer(specifiers))
        stop = specifiers.stop
        while stop < span.stop and tokens[stop].text not in (";", "{", "="):
            stop = max(stop, tokens[stop].partner) + 1
        body = range(stop, tokens[stop].partner + 1) if tokens[stop].text == "{" else None
        if tokens[stop].text == "=":
            stop = tokens.find(range(stop, span.stop), (";",)) or span.stop

        if body:  # The parameters are in scope until the body ends.
            self.typedefs = self.typedefs.new_child()
        parts = tokens.split(range(specifiers.stop, stop))
        declarators = tuple(self._declarator(part, base, place, bool(body)) for part in parts)
        self.outline.declarations.append(Declaration(place, specifiers, words, declarators, body))
        if body:
            self.block(body[1:-1], Place.KERNEL if words & names.KERNEL else Place.FUNCTION)
            self.typedefs = self.typedefs.parents
            return body.stop
        for declarator in declarators:
            self.typedefs[declarator.name] = declarator.type if "typedef" in words else None
        return stop

    def _specifiers(self, span: range) -> tuple[range, Type]:
        tokens = self.tokens
        words: list[str] = []
        named: Type | None = None
        space = None
        index = span.start
        while index < span.stop:
            text, following = tokens[index].text, index + 1
            if text in names.ATTRIBUTE | names.TYPEOF:
                following = self._after_group(index)
                named = Type("typeof") if text in names.TYPEOF else named
            elif text in names.TAGS:
                following, named = self._tagged(index)
            elif text in names.TYPES:
                words.append(text)
            elif text in names.ADDRESS_SPACES:
                space = text
            elif text not in names.QUALIFIERS:
                if words or named or not (named := self.typedefs.get(text)):
                    break
            index = following
        base = named or Type(_spelling(words))
        return range(span.start, index), replace(base, space=base.space or space)

    def _tagged(self, keyword: int) -> tuple[int, Type]:
        tokens, index = self.tokens, keyword + 1
        name = tokens[keyword].text
        while tokens[index].text in names.ATTRIBUTE:
            index = self._after_group(index)
        if tokens[index].kind is Kind.NAME:
            name += " " + tokens[index].text
            index += 1
        if tokens[index].text == "{":
            if tokens[keyword].text != "enum":
                self.block(tokens.inside(index), Place.FIELD)
            index = tokens[index].partner + 1
        return index, Type(name)

    def _declarator(self, span: range, base: Type, place: Place, has_body: bool) -> Declarator:
        tokens = self.tokens
        initialiser = None
        if equals := tokens.find(span, ("=",)):
            span, initialiser = range(span.start, equals), range(equals + 1, span.stop)
            self._expression(initialiser, place)
        name, has_star, is_array, parameters = "", False, False, None
        index = span.start
        while index < span.stop:
            token, following = tokens[index], index + 1
            if token.text in names.ATTRIBUTE:
                following = self._after_group(index)
            elif token.text == "*":
                has_star = True
            elif token.text == "[":
                is_array, following = True, token.partner + 1
            elif token.text == "(" and name:
                parameters, following = self._parameters(index, has_body), token.partner + 1
            elif token.kind is Kind.NAME and token.text not in names.QUALIFIERS:
                name = token.text
            index = following
        declared = replace(
            base, is_pointer=base.is_pointer or has_star, is_array=base.is_array or is_array
        )
        return Declarator(name, span, declared, has_star, initialiser, parameters)

    def _parameters(self, bracket: int, stay_in_scope: bool) -> tuple[Declaration, ...]:
        inside = self.tokens.inside(bracket)
        if self.tokens.texts(inside) == ["void"]:
            return ()
        if not stay_in_scope:
            self.typedefs = self.typedefs.new_child()
        found = []
        for part in self.tokens.split(inside):
            self._declaration(part, Place.PARAMETER)
            found.append(self.outline.declarations[-1])
        if not stay_in_scope:
            self.typedefs = self.typedefs.parents
        return tuple(found)


def _spelling(words: list[str]) -> str:
    """`unsigned short int` is `ushort`."""
    name = next((word for word in words if word not in ("signed", "unsigned", "int")), "int")
    return f"u{name}" if "unsigned" in words else name if words else ""
