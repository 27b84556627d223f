"""What tests need to know of C++'s mangled names, as the Itanium ABI defines them."""

import re
from collections.abc import Iterable

#: nvcc and NVRTC put what is static or anonymous into namespaces named by a hash of the source.
_HIDDEN_NAMESPACE = re.compile(r"(\d\d)(?=_INTERNAL_|_GLOBAL__N_)")
_SUBSTITUTION = re.compile(r"S([0-9A-Z]*)_")


def without_hashes(symbol: str) -> str:
    """It is the same in two builds of nearly the same source."""
    while found := _HIDDEN_NAMESPACE.search(symbol):
        symbol = symbol[: found.start()] + symbol[found.end() + int(found[1]) :]
    return symbol


def variable_name(symbol: str) -> str:
    """As in `tables::gain`. A function's or a template's variable keeps its symbol."""
    if not symbol.startswith("_Z"):
        return symbol
    parts, rest = [], re.sub(r"^_ZN?", "", symbol)
    while length := re.match(r"L?(\d+)", rest):
        end = length.end() + int(length[1])
        parts.append(rest[length.end() : end])
        rest = rest[end:]
    named = [each for each in parts if not each.startswith(("_INTERNAL_", "_GLOBAL__N_"))]
    return "::".join(named) if named and rest in ("", "E") else without_hashes(symbol)


def template_argument(holder: str, symbols: Iterable[str]) -> str | None:
    """Which function's address is the argument of `holder`, a template outside any namespace.

    The holder's symbol contains the function's, but its own name has taken the first of the
    numbers by which a symbol refers to its earlier parts.
    """
    inner = holder.partition("XadL")[2]
    best: tuple[int, str | None] = (-1, None)
    for symbol in symbols:
        pattern = _SUBSTITUTION.sub(_this_or_next, re.escape(symbol))
        if found := re.fullmatch(f"{pattern}EEEvv", inner):
            # Part of an identifier can look like such a number, and that stays as it is.
            shifted = sum(each is not None for each in found.groups())
            best = max(best, (shifted, symbol), key=lambda each: each[0])
    return best[1]


def _this_or_next(substitution: re.Match[str]) -> str:
    number, digits = int(substitution[1], 36) + 1 if substitution[1] else 0, ""
    while number or not digits:
        number, digit = divmod(number, 36)
        digits = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"[digit] + digits
    return f"(?:(S{digits}_)|{substitution[0]})"
