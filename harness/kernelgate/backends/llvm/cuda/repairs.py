"""Rewrites what nvcc takes and clang refuses, at the places where clang has refused it.

So a source that clang takes is never touched. Each rewrite keeps every line where it is.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from kernelgate.backends.llvm.cuda.diagnostics import Message, Preprocessed
from kernelgate.backends.llvm.preprocessed import blank_literals

_SHARED = r"__attribute__\(\(shared\)\)"
_STORAGE = r"__attribute__\(\((?:shared|device)\)\)|\b(?:static|extern)\b"
_DEVICE = "__attribute__((device))"
_NAME = re.compile(r"\w+")
_BRACKET = re.compile(r"[][(){}]")
_INNERMOST = re.compile(r"\([^()]*\)|\[[^][]*\]|<[^][<>()]*>")
_QUALIFIER = re.compile(r"(?:::|\.|->)\s*$")
_LAST_WORD = re.compile(r"\w*\s*$")
_PRAGMA = re.compile(r"#pragma .*")
_KEPT = re.compile(r"\n(?:# \d+ .*)?")


class _Edit(NamedTuple):
    start: int
    end: int
    text: str


@dataclass(frozen=True)
class _Place:
    """Where an error or one of its notes points."""

    #: The whole source, with its literals and pragmas blank.
    code: str
    at: int
    said: str
    notes: Sequence["_Place"] = ()

    @property
    def start(self) -> int:
        """Of the statement or declaration."""
        start = max(self.code.rfind(mark, 0, self.at) for mark in ";{}") + 1
        return self.at - len(self.code[start : self.at].lstrip())

    @property
    def end(self) -> int:
        ends = (self.code.find(mark, self.at) for mark in ";{")
        return min((each for each in ends if each >= 0), default=len(self.code))

    @property
    def name(self) -> str:
        found = _NAME.match(self.code, self.at)
        return found[0] if found else ""

    def find(self, pattern: str) -> list[re.Match[str]]:
        return list(re.compile(pattern, re.DOTALL).finditer(self.code, self.start, self.end))

    def replaced(self, pattern: str, text: str) -> list[_Edit]:
        return [_Edit(*each.span(), text) for each in self.find(pattern)]

    def outline(self) -> str:
        """The statement without what is in brackets of any kind."""
        text, count = self.code[self.start : self.end], 1
        while count:
            text, count = _INNERMOST.subn(" ", text)
        return text

    def start_of_word(self, end: int) -> int:
        """Of the name that ends there, with any template arguments."""
        start, depth = self.start, 0
        while end > start and (depth or self.code[end - 1] == ">" or self.code[end - 1].isspace()):
            end -= 1
            depth += (self.code[end] == ">") - (self.code[end] == "<")
        return next(_LAST_WORD.finditer(self.code, start, end)).start()

    def start_of_qualified(self, at: int) -> int:
        """Of `a::b<c>::name` or `a.b->name`, given that of `name`."""
        while qualifier := _QUALIFIER.search(self.code, self.start, at):
            if self.code[qualifier.start() - 1].isspace():
                return qualifier.start()
            at = self.start_of_word(qualifier.start())
        return at

    def end_of_call(self, at: int) -> int:
        """After the bracket that closes the next one to open."""
        depth = 0
        for bracket in _BRACKET.finditer(self.code, at):
            if (depth := depth + (1 if bracket[0] in "([{" else -1)) <= 0:
                return bracket.end()
        return at


def repaired(read: Preprocessed, errors: Sequence[Message]) -> str | None:
    """None if no error is of a kind that nvcc lets by."""
    known = [
        (error, repair)
        for error in errors
        for said, repair in _REPAIRS
        if re.search(said, "\n".join(each.text for each in (error, *error.notes)))
    ]
    if not known:
        return None
    code = _PRAGMA.sub(lambda found: " " * len(found[0]), blank_literals(read.text))
    edits: set[_Edit] = set()

    def places(message: Message) -> list[_Place]:
        return [_Place(code, at, message.text) for at in read.offsets(message)]

    for error, repair in known:
        notes = [place for note in error.notes for place in places(note)]
        for place in places(error):
            edits.update(repair(replace(place, notes=notes)))
    text = read.text
    for start, end, new in sorted(edits, reverse=True):
        text = text[:start] + new + "".join(_KEPT.findall(text, start, end)) + text[end:]
    return text if edits else None


def _insert(at: int, text: str) -> _Edit:
    return _Edit(at, at, text)


def _template_after_typename(place: _Place) -> Iterator[_Edit]:
    """Elsewhere, nvcc needs the keyword too."""
    if place.code[: place.start_of_qualified(place.at)].rstrip().endswith("typename"):
        yield _insert(place.at, "template ")


def _alignment_among_specifiers(place: _Place) -> Iterator[_Edit]:
    """C's spelling may stand anywhere among them."""
    yield from place.replaced(r"(?<!struct )(?<!class )(?<!union )\balignas\b", "_Alignas")


def _unconstructed_shared(place: _Place) -> Iterator[_Edit]:
    """nvcc runs no constructor of a `__shared__` variable, and C++ none of a union's member."""
    outline = place.outline()
    if not place.find(_SHARED) or "=" in outline or place.code[place.end] != ";":
        return
    names = re.findall(r"(\w+)\s*(?:,|$)", outline)
    union, own = f"kg_union_{names[0]}", f"{names[0]}_"
    yield _insert(place.start, f"__attribute__((shared)) union {union} {{ struct {{ ")
    yield from place.replaced(_STORAGE, "")
    members = f"; }} all; {_DEVICE} {union}() {{}} {_DEVICE} ~{union}() {{}} }} {own}"
    references = (f"; static constexpr auto &{each} = {own}.all.{each}" for each in names)
    yield _insert(place.end, members + "".join(references))


def _dynamic_shared_of_any_type(place: _Place) -> Iterator[_Edit]:
    if place.find(_SHARED) and place.find(r"\bextern\b"):
        kind = f"kg_type_{place.name}"
        for each in place.find(_STORAGE):
            yield _Edit(*each.span(), "typedef" if each[0] == "extern" else "")
        yield _insert(place.at, "kg_type_")
        memory = f"reinterpret_cast<{kind} &>(kg::cuda::dynamic_shared)"
        yield _insert(place.end, f"; {kind} &{place.name} = {memory}")


def _sized_shared_is_static(place: _Place) -> Iterator[_Edit]:
    yield from place.replaced(r"\bextern\b", "")


def _on_both_sides(place: _Place) -> Iterator[_Edit]:
    """To nvcc, declarations that differ in `__host__` and `__device__` are of one function."""
    same = ("previous declaration is here", "member declaration nearly matches")
    if others := [each for each in place.notes if each.said in same]:
        for each in (place, *others):
            yield _insert(each.start_of_qualified(each.at), " __attribute__((host, device)) ")


def _refused_host_call(place: _Place) -> Iterator[_Edit]:
    """nvcc warns, and makes code that is wrong if a kernel gets there."""
    call = re.compile(r"\w+\s*(?:<[^;(){}]*>\s*)?(?=\()").match(place.code, place.at)
    if call and re.search(rf"function '{place.name}\b", place.said):
        reason = f'"device code calls the host function {place.name}"'
        yield _insert(place.start_of_qualified(place.at), "kg::cuda::refuse<decltype(")
        yield _insert(place.end_of_call(call.end()), f")>({reason})")


def _refused_launch(place: _Place) -> Iterator[_Edit]:
    for launch in place.find(r"<<<.*?>>>\s*(?=\()")[:1]:
        start = place.start_of_qualified(place.start_of_word(launch.start()))
        reason = '"llvm cannot launch a kernel from a kernel (dynamic parallelism)"'
        yield _Edit(start, place.end_of_call(launch.end()), f"kg::cuda::fail({reason})")


def _launch_without_spaces(place: _Place) -> Iterator[_Edit]:
    """Some editors put them there."""
    for launch in place.find(r"(<\s*<\s*<).*?(>\s*>\s*>)\s*\("):
        if launch.groups() != ("<<<", ">>>"):
            yield from (_Edit(*launch.span(1), "<<<"), _Edit(*launch.span(2), ">>>"))


def _null_as_a_pointer(place: _Place) -> Iterator[_Edit]:
    if null := re.compile(r"[<>]=?\s*(0|__null)\b").match(place.code, place.at):
        yield _Edit(*null.span(1), "(void *)0")


def _assigned_after_declaration(place: _Place) -> Iterator[_Edit]:
    """A jump may pass a scalar's declaration, if that gives it no value."""
    for note in place.notes:
        plain = re.fullmatch(r"[\w\s:*]+=[^,]*", note.outline())
        assigned = re.compile(r"\w+\s*=").match(note.code, note.at)
        if plain and assigned and note.said == "jump bypasses variable initialization":
            yield _insert(note.at, f"{note.name}; ")
            consts = note.replaced(r"\bconst\b(?![^=]*\*)", "")
            yield from (each for each in consts if each.end < note.at)


def _zeroed_after_declaration(place: _Place) -> Iterator[_Edit]:
    """An array of variable length, as gcc has them."""
    zeros = re.compile(r"=\s*\{\s*(?:0|0\.0?f?|__null|false)?\s*\}(?=\s*;)")
    found = zeros.search(place.code, place.at, place.code.find(";", place.at) + 1)
    if found and (array := re.fullmatch(r"[^,]*?(\w+)\s*=\s*", place.outline())):
        yield _Edit(*found.span(), f"; __builtin_memset({array[1]}, 0, sizeof {array[1]})")


def _comma_between_operands(place: _Place) -> Iterator[_Edit]:
    if place.find(r"\b(?:__)?asm(?:__)?\b") and place.code[place.at] == '"':
        yield _insert(place.at, ", ")


_REPAIRS: Sequence[tuple[str, Callable[[_Place], Iterator[_Edit]]]] = (
    (r"^(?:use|missing) 'template' keyword", _template_after_typename),
    (r"attribute list cannot|^misplaced attributes|^'alignas' attr", _alignment_among_specifiers),
    (r"^initialization is not supported for __shared__", _unconstructed_shared),
    (r"^redeclaration of .* with a different type", _dynamic_shared_of_any_type),
    (r"^__shared__ variable .* cannot be 'extern'", _sized_shared_is_static),
    (r"^(?!.*__global__).* cannot overload __|^out-of-line definition of", _on_both_sides),
    (r"^reference to __host__ function .* in __host__ __device__", _refused_host_call),
    (r"^kernel launch from|__global__ function .*(?:in|from) __(?:global|device)", _refused_launch),
    (r"^expected (?:expression|'>>>')", _launch_without_spaces),
    (r"^ordered comparison between pointer and zero", _null_as_a_pointer),
    (r"^variable-sized object may not be init", _zeroed_after_declaration),
    (r"^expected '\)'", _comma_between_operands),
    (r"^cannot jump from switch", _assigned_after_declaration),
)
