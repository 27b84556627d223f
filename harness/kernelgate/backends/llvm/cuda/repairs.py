"""Rewrites what nvcc takes and clang refuses, at the places where clang has refused it.

So a source that clang takes is never touched. Each rewrite keeps every line where it is.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from kernelgate.backends.llvm.cuda.diagnostics import Message, Preprocessed
from kernelgate.backends.llvm.cuda.text import blank_literals

_SHARED = re.compile(r"__attribute__\(\(shared\)\)")
_STORAGE = re.compile(r"__attribute__\(\((?:shared|device)\)\)|\b(?:static|extern)\b")
_EXTERN = re.compile(r"\bextern\b")
_NAME = re.compile(r"\w+")
_ALIGNAS = re.compile(r"\balignas\b")
_LAUNCH = re.compile(r"<<<.*?>>>\s*\(", re.DOTALL)
_LAST_NAME = re.compile(r"(?:::\s*)?(?:\w+\s*::\s*)*\w+\s*$")
_BRACKET = re.compile(r"[()]")
_NO_LAUNCH = 'kg::cuda::fail("llvm cannot launch a kernel from a kernel (dynamic parallelism)")'


class _Edit(NamedTuple):
    start: int
    end: int
    text: str


class _Place(NamedTuple):
    #: The whole source, with its literals blank.
    code: str
    at: int
    #: Of the statement or declaration, as far as a semicolon or a brace.
    start: int
    end: int
    #: The same for each of the error's notes.
    notes: Sequence["_Place"] = ()

    def find(self, pattern: re.Pattern[str]) -> list[re.Match[str]]:
        return list(pattern.finditer(self.code, self.start, self.end))


def repaired(read: Preprocessed, errors: Sequence[Message]) -> str | None:
    """None if no error is of a kind that nvcc lets by."""
    known = [(it, way) for it in errors for said, way in _REPAIRS if re.search(said, it.text)]
    if not known:
        return None
    code, edits = blank_literals(read.text), set[_Edit]()
    for error, repair in known:
        notes = [_place(code, at) for note in error.notes for at in read.offsets(note)]
        for at in read.offsets(error):
            edits.update(repair(_place(code, at)._replace(notes=notes)))
    text = read.text
    for start, end, new in sorted(edits, reverse=True):
        # Line markers and line ends stay.
        kept = re.findall(r"\n(?:# \d+ .*)?", text[start:end])
        text = text[:start] + new + "".join(kept) + text[end:]
    return text if edits else None


def _place(code: str, at: int) -> _Place:
    start = max(code.rfind(mark, 0, at) for mark in ";{}") + 1
    end = min((it for it in (code.find(mark, at) for mark in ";{") if it >= 0), default=len(code))
    while code[start : start + 1].isspace():
        start += 1
    return _Place(code, at, start, end)


def _insert(word: str) -> Callable[[_Place], Iterator[_Edit]]:
    return lambda place: iter([_Edit(place.at, place.at, word)])


def _alignment_among_specifiers(place: _Place) -> Iterator[_Edit]:
    """C's spelling may stand anywhere among them."""
    if not re.search(r"\b(?:struct|class|union)\b", place.code[place.start : place.end]):
        yield from (_Edit(*each.span(), "_Alignas") for each in place.find(_ALIGNAS))


def _unconstructed_shared(place: _Place) -> Iterator[_Edit]:
    """nvcc runs no constructor of a `__shared__` variable, and C++ none of a union's member."""
    name = _NAME.match(place.code, place.at)
    if (
        name
        and place.find(_SHARED)
        and re.fullmatch(r"[^=,({]*;", place.code[name.end() : place.end + 1])
    ):
        union, device = f"kg_union_{name[0]}", "__attribute__((device))"
        yield _Edit(place.start, place.start, f"__attribute__((shared)) union {union} {{ ")
        yield from (_Edit(*each.span(), "") for each in place.find(_STORAGE))
        members = f"; {device} {union}() {{}} {device} ~{union}() {{}} }} {name[0]}_"
        reference = f"; static constexpr auto &{name[0]} = {name[0]}_.{name[0]}"
        yield _Edit(place.end, place.end, members + reference)


def _dynamic_shared_of_any_type(place: _Place) -> Iterator[_Edit]:
    name = _NAME.match(place.code, place.at)
    if name and place.find(_SHARED) and place.find(_EXTERN):
        kind = f"kg_type_{name[0]}"
        for each in place.find(_STORAGE):
            yield _Edit(*each.span(), "typedef" if each[0] == "extern" else "")
        yield _Edit(*name.span(), kind)
        memory = f"reinterpret_cast<{kind} &>(kg::cuda::dynamic_shared)"
        yield _Edit(place.end, place.end, f"; {kind} &{name[0]} = {memory}")


def _sized_shared_is_static(place: _Place) -> Iterator[_Edit]:
    """As nvcc has it, where nothing is linked."""
    yield from (_Edit(*each.span(), "") for each in place.find(_EXTERN))


def _refused_launch(place: _Place) -> Iterator[_Edit]:
    code = place.code
    if not (launch := _LAUNCH.search(code, max(place.start, place.at - 2), place.end)):
        return
    start, depth = launch.start(), 0
    while start > place.start and (depth or code[start - 1] == ">" or code[start - 1].isspace()):
        start -= 1
        depth += (code[start] == ">") - (code[start] == "<")
    kernel, depth = _LAST_NAME.search(code, place.start, start), 1
    for bracket in _BRACKET.finditer(code, launch.end()):
        if not (depth := depth + (1 if bracket[0] == "(" else -1)):
            yield from [_Edit(kernel.start(), bracket.end(), _NO_LAUNCH)] if kernel else []
            return


_REPAIRS: Sequence[tuple[str, Callable[[_Place], Iterator[_Edit]]]] = (
    (r"^missing 'typename' prior", _insert("typename ")),
    (r"^use 'template' keyword|^missing 'template' keyword", _insert("template ")),
    (
        r"attribute list cannot appear|^misplaced attributes|^'alignas' attribute cannot",
        _alignment_among_specifiers,
    ),
    (r"^initialization is not supported for __shared__", _unconstructed_shared),
    (r"^redeclaration of .* with a different type", _dynamic_shared_of_any_type),
    (r"^__shared__ variable .* cannot be 'extern'", _sized_shared_is_static),
    (
        r"^kernel launch from|__global__ function .* in __(?:global|device)__ function",
        _refused_launch,
    ),
)
