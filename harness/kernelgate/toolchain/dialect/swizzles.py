"""Rewrites swizzles such as `.xy`, `.s3a` and `.hi.lo`."""

import re
from collections.abc import Container

from kernelgate.toolchain.dialect.tokens import Kind, Tokens

ASSIGNMENTS = frozenset({"=", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<=", ">>="})

_HALVES = ("lo", "hi", "even", "odd")
_NUMBERED = re.compile(r"[sS][0-9a-fA-F]+")
# These are real members of kg::vec.
_MEMBER = re.compile(r"[xyzw]|s\d")
_STEPS = ("++", "--")


def lanes(name: str) -> list[int] | None:
    """The lanes that a swizzle lists, or None if the name is not such a list."""
    if _NUMBERED.fullmatch(name):
        return [int(digit, 16) for digit in name[1:]]
    for letters in ("xyzw", "rgba"):
        if len(name) <= 4 and all(letter in letters for letter in name):
            return [letters.index(letter) for letter in name]
    return None


def rewrite_swizzles(tokens: Tokens, fields: Container[str], vectors: Container[int]) -> None:
    """A name that is also a struct's field is a swizzle only after a token in `vectors`.

    A wrong guess does not compile: a struct has no `kg_read`, and a vector no such field.
    """
    index = 1
    while index < len(tokens) - 1:
        name = tokens[index].text
        if (
            tokens[index - 1].text in (".", "->")
            and _is_swizzle(name)
            and not _MEMBER.fullmatch(name)
            and (name not in fields or _owner(tokens, index - 2) in vectors)
        ):
            index = _rewrite_chain(tokens, index)
        index += 1


def _is_swizzle(name: str) -> bool:
    return name in _HALVES or lanes(name) is not None


def _owner(tokens: Tokens, index: int) -> int:
    """The token that ends the expression before a dot, apart from subscripts and arguments."""
    while tokens[index].text in ("]", ")"):
        before = tokens[index].partner - 1
        is_group = tokens[index].text == ")" and tokens[before].kind is not Kind.NAME
        index = index - 1 if is_group else before
    return index


def _rewrite_chain(tokens: Tokens, first: int) -> int:
    last = first
    while tokens[last + 1].text == "." and _is_swizzle(tokens[last + 2].text):
        last += 2
    is_written = _is_written(tokens, first, last)
    swizzle = ""
    for token in tokens[first : last + 1 : 2]:
        picked = lanes(token.text) or []
        if picked and len(picked) not in (1, 2, 3, 4, 8, 16):
            raise token.refusal(f"no vector has the {len(picked)} lanes of .{token.text}")
        if is_written and len(set(picked)) < len(picked):
            raise token.refusal(f"cannot assign to .{token.text}, which names a lane twice")
        step = "::kg::swizzle::" + (f"pick<{str(picked)[1:-1]}>" if picked else token.text)
        swizzle = f"::kg::swizzle::then<{swizzle}, {step}>" if swizzle else step
    tokens.erase(range(first, last + 1))
    tokens[first].output = f"{'kg_write' if is_written else 'kg_read'}<{swizzle}>()"
    return last


def _is_written(tokens: Tokens, first: int, last: int) -> bool:
    start = first
    while tokens[start - 1].text in (".", "->") or tokens[start].text == "[":
        start -= 1 if tokens[start].text == "[" else 2
        start = min(start, tokens[start].partner)
    while tokens[last + 1].text == ")" and tokens[last + 1].partner == start - 1:
        if tokens[start - 2].kind is Kind.NAME and tokens[start - 2].text not in ("else", "do"):
            break  # a call, or the condition of a statement
        start, last = start - 1, last + 1
    following = tokens[last + 1].text
    return following in ASSIGNMENTS or following in _STEPS or tokens[start - 1].text in _STEPS
