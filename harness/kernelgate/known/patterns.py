"""Patterns of case ids, and an index that finds the few of many that match an id."""

import itertools
import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Generic, TypeVar

from kernelgate.config import limits

T = TypeVar("T")

_TOKEN = re.compile(r"\\u\{[0-9a-fA-F]{1,5}\}|\\[*{},\\]|[^*{},\\]+|.", re.DOTALL)
_KEY_SIZES = (16, 8, 4, 1)


@dataclass(frozen=True)
class Pattern:
    #: As it was written.
    text: str
    #: With its braces expanded. Each is the literal pieces between its stars.
    alternatives: tuple[tuple[str, ...], ...]

    @classmethod
    def exact(cls, case_id: str) -> "Pattern":
        return cls(case_id, ((case_id,),))

    @classmethod
    def parse(cls, text: str) -> "Pattern":
        """`*` is any text and `{a,b}` is either. Brackets are plain, since ids are full of them."""
        slots = _slots(text)
        return cls(text, tuple(_pieces(itertools.chain(*c)) for c in itertools.product(*slots)))


class BraceBudget:
    """What braces add to one file's patterns, counted before any is expanded."""

    def __init__(self) -> None:
        self._added = 0

    def spend(self, text: str) -> None:
        """Raises ValueError, also for a pattern that does not parse."""
        self._added += brace_growth(text)
        if self._added > limits.BRACED_MEGABYTES * limits.MEGABYTE:
            most = f"{limits.BRACED_MEGABYTES} MB"
            raise ValueError(f"braces expand this file's patterns to over {most}; use a '*'")


def brace_growth(text: str) -> int:
    """The characters that a pattern with a choice expands to. Raises ValueError for a bad one."""
    slots = _slots(text) if "{" in text or "}" in text else []
    count = math.prod(map(len, slots))
    # An empty alternative costs time too, so each counts for one character more.
    sizes = (sum(len("".join(run)) + 1 for run in slot) * count // len(slot) for slot in slots)
    return sum(sizes) if count > 1 else 0


def has_star(text: str) -> bool:
    return "*" in _TOKEN.findall(text)


def escape(case_id: str) -> str:
    """The printable pattern that matches this id alone."""
    marked = re.sub(r"[*{}\\]", r"\\\g<0>", case_id)
    return "".join(c if c.isprintable() or c > "\uffff" else f"\\u{{{ord(c):x}}}" for c in marked)


def _slots(text: str) -> list[list[list[str]]]:
    """For each place in a pattern, the runs of tokens that may stand there.

    A shell's brace expansion would misread `{a}`, `{1..3}` and `{a, b}` in stored patterns.
    """
    slots: list[list[list[str]]] = []
    braced, count = False, 1
    for token in _TOKEN.findall(text):
        if token == ("{" if braced else "}"):
            raise ValueError(f"{text!r} has a stray {token!r}; write \\{token} for the sign")
        if token in ("{", "}"):
            if braced and (count := count * len(slots[-1])) > limits.PATTERN_ALTERNATIVES:
                most = f"{limits.PATTERN_ALTERNATIVES:,}"
                raise ValueError(f"{text!r} has over {most} alternatives; use a '*'")
            braced = not braced
            slots.append([[]])
        elif not braced:
            slots.append([[token]])
        elif token == ",":
            slots[-1].append([])
        elif slots[-1][-1] or (token := token.lstrip(" ")):
            slots[-1][-1].append(token)
    if braced:
        raise ValueError(f"{text!r} has a '{{' that is not closed; write \\{{ for the sign")
    return slots


def _pieces(tokens: Iterable[str]) -> tuple[str, ...]:
    pieces = [""]
    for token in tokens:
        if token == "*":
            pieces.append("")
        elif token.startswith("\\u{"):
            pieces[-1] += chr(int(token[3:-1], 16))
        else:
            pieces[-1] += token.removeprefix("\\") or token
    return tuple(pieces)


class PatternIndex(Generic[T]):
    """A pattern is filed under its rarest run of characters, so that an id meets few patterns."""

    def __init__(self, items: Iterable[tuple[Pattern, T]]) -> None:
        self._exact: dict[str, list[T]] = defaultdict(list)
        self._filed: dict[str, list[tuple[tuple[str, ...], T]]] = defaultdict(list)
        starred = []
        for pattern, value in items:
            for pieces in pattern.alternatives:
                if len(pieces) == 1:
                    self._exact[pieces[0]].append(value)
                else:
                    starred.append((pieces, value))
        counts = Counter(key for pieces, _ in starred for key in _keys(pieces))
        for pieces, value in starred:
            key = min(_keys(pieces), key=counts.__getitem__, default="")
            self._filed[key].append((pieces, value))
        self._sizes = {len(key) for key in self._filed}

    def find(self, case_id: str) -> list[T]:
        found = list(self._exact.get(case_id, ()))
        for key in self._filed.keys() & _runs(case_id, self._sizes):
            found += [value for pieces, value in self._filed[key] if _matches(pieces, case_id)]
        return found


def _keys(pieces: tuple[str, ...]) -> Iterator[str]:
    for piece in filter(None, pieces):
        yield from _runs(piece, [next(size for size in _KEY_SIZES if size <= len(piece))])


def _runs(text: str, sizes: Iterable[int]) -> list[str]:
    return [text[at : at + size] for size in sizes for at in range(len(text) - size + 1)]


def _matches(pieces: tuple[str, ...], text: str) -> bool:
    """Takes each piece at its first place, and so never backtracks as a regex would."""
    if not (text.startswith(pieces[0]) and text.endswith(pieces[-1])):
        return False
    at, end = len(pieces[0]), len(text) - len(pieces[-1])
    for piece in pieces[1:-1]:
        if (at := text.find(piece, at, end)) < 0:
            return False
        at += len(piece)
    return at <= end
