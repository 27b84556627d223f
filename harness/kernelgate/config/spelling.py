"""Matching names as people type them, and suggesting the one they meant."""

from collections.abc import Iterable
from difflib import get_close_matches
from glob import glob
from pathlib import Path

_MOST_LISTED = 24


def name_key(name: str) -> str:
    """The form in which names are compared: letter case, and - or _, make no difference."""
    return name.strip().casefold().replace("-", "_")


def find(word: str, valid: Iterable[str]) -> str | None:
    """The valid name that `word` is a way to write."""
    return next((name for name in valid if name_key(name) == name_key(word)), None)


def nearest(word: str, valid: Iterable[str], likeness: float = 0.6) -> str | None:
    """The valid name most like `word`, if they share at least that fraction of their letters."""
    names = {name_key(name): name for name in valid}
    key = name_key(word)[:200]
    matches = get_close_matches(key, names, n=5, cutoff=likeness)
    # Swapped letters are the likeliest slip: fp61 is as like fp64 as fp16 to difflib.
    swapped = [match for match in matches if sorted(match) == sorted(key)]
    return names[(swapped or matches)[0]] if matches else None


def garbled(word: str, valid: Iterable[str]) -> str | None:
    """The valid name that `word` differs from only in letter order, separators or a final s.

    This is for places where new names are allowed: `fp61` is a slip there, but `fp32` is not.
    """

    def letters(name: str) -> list[str]:
        return sorted(filter(str.isalnum, name_key(name).removesuffix("s")))

    return next((name for name in sorted(valid) if letters(name) == letters(word)), None)


def suggest(word: str, valid: Iterable[str]) -> str:
    """A sentence's tail: "; did you mean 'fp16'?", or the valid names when none is near."""
    names = sorted(set(valid))
    if match := nearest(word, names):
        return f"; did you mean {match!r}?"
    if not names:
        return ""
    more = f" and {len(names) - _MOST_LISTED} more" if len(names) > _MOST_LISTED else ""
    return f"; the valid names are {', '.join(names[:_MOST_LISTED])}{more}"


def neighbours(missing: Path, pattern: str) -> list[str]:
    """The names beside a missing file, to suggest from. An unreadable folder has none."""
    return glob(pattern, root_dir=missing.parent)  # noqa: PTH207 - Path's raises for that.
