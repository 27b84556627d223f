"""Finds a program's declarations, and what each name's type is as far as translation cares."""

from collections import ChainMap
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from enum import Enum, auto

from kernelgate.toolchain.dialect import names
from kernelgate.toolchain.dialect.tokens import Kind, Tokens
from kernelgate.toolchain.scalars import VECTOR_SIZES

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
        return self.base in VECTOR_SIZES and not (self.is_pointer or self.is_array)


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
    #: The base type at each use of a variable, function or field, by token index. A field has
    #: several if structs share its name.
    value_uses: dict[int, set[str]] = field(default_factory=dict)
    #: The base types of the fields of each name.
    fields: dict[str, set[str]] = field(default_factory=dict)


def outline(tokens: Tokens) -> Outline:
    reader = _Reader(tokens)
    reader.block(range(1, len(tokens) - 1), Place.PROGRAM)
    return reader.outline


class _Reader:
    """Reads declarations and steps over all else. The C++ compiler reports bad syntax."""

    def __init__(self, tokens: Tokens) -> None:
        self.tokens = tokens
        self.outline = Outline()
        #: Each name in scope: its type, and whether it is a typedef's.
        self.names: ChainMap[str, tuple[Type, bool]] = ChainMap()

    @contextmanager
    def _scope(self) -> Iterator[None]:
        self.names = self.names.new_child()
        yield
        self.names = self.names.parents

    def _typedef(self, name: str) -> Type | None:
        declared, is_typedef = self.names.get(name, (None, False))
        return declared if is_typedef else None

    def block(self, span: range, place: Place) -> None:
        with self._scope():
            self._statements(span, place)

    def _statements(self, span: range, place: Place) -> None:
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
            if token.text == "(" and previous.text == "for":
                index = self._loop(range(index, span.stop), place)
                continue
            if token.text == "{":
                self.block(self.tokens.inside(index), place)
            else:
                self._expression(range(index, max(index, token.partner) + 1), place)
            index = max(index, token.partner) + 1

    def _loop(self, span: range, place: Place) -> int:
        """Read a `for` from its parenthesis on. Returns the index after it."""
        last = self.tokens.find(span, (";", "{")) or span[-1]
        body = range(self.tokens[span.start].partner + 1, self.tokens[last].partner + 1)
        with self._scope():
            self._statements(self.tokens.inside(span.start), place)
            self._statements(body, place)
        return max(body.start, body.stop)

    def _is_specifier(self, index: int) -> bool:
        text = self.tokens[index].text
        if text in names.ATTRIBUTE:
            return self._is_specifier(self._after_group(index))
        return text in _SPECIFIERS or self._typedef(text) is not None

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
            elif token.kind is Kind.NAME:
                self._note_use(index)
            index += 1

    def _note_use(self, index: int) -> None:
        name = self.tokens[index].text
        declared, is_typedef = self.names.get(name, (None, False))
        if self.tokens[index - 1].text in (".", "->"):
            self.outline.value_uses[index] = self.outline.fields.get(name, set())
        elif declared and is_typedef:
            self.outline.typedef_uses[index] = declared
        elif declared:
            self.outline.value_uses[index] = {declared.base}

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

        enclosing = self.names.maps[0]
        declarators = []
        with self._scope() if body else nullcontext():  # for a function's parameters
            for part in tokens.split(range(specifiers.stop, stop)):
                declarator = self._declarator(part, base, place, bool(body))
                declarators.append(declarator)
                if place is Place.FIELD:
                    self.outline.fields.setdefault(declarator.name, set()).add(base.base)
                else:
                    enclosing[declarator.name] = (declarator.type, "typedef" in words)
            if body:
                self.block(body[1:-1], Place.KERNEL if words & names.KERNEL else Place.FUNCTION)
        declaration = Declaration(place, specifiers, words, tuple(declarators), body)
        self.outline.declarations.append(declaration)
        return body.stop if body else stop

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
            elif not (words or named) and self._typedef(text):
                named = self._typedef(text)
            elif text not in names.QUALIFIERS:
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
        found = []
        with nullcontext() if stay_in_scope else self._scope():
            for part in self.tokens.split(inside):
                self._declaration(part, Place.PARAMETER)
                found.append(self.outline.declarations[-1])
        return tuple(found)


def _spelling(words: list[str]) -> str:
    """`unsigned short int` is `ushort`."""
    name = next((word for word in words if word not in ("signed", "unsigned", "int")), "int")
    return f"u{name}" if "unsigned" in words else name if words else ""
