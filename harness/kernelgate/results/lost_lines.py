"""The lines that one run reached and a later one did not, wherever edits have moved them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher

from kernelgate.results.coverage import Coverage, FileCoverage


@dataclass(frozen=True)
class LostLines:
    #: The new run's, or the old one's if the file is `gone`.
    file: FileCoverage
    lines: tuple[int, ...]
    #: No case builds the file any more. It may also have been deleted.
    gone: bool = False


def lost_lines(old: Coverage, new: Coverage) -> tuple[LostLines, ...]:
    before = {(file.path, file.text): file for file in old.files}
    after = {(file.path, file.text): file for file in new.files}
    changed = [file for key, file in after.items() if key not in before]
    found = []
    for key, was in before.items():
        if now := after.get(key) or _successor(was, changed):
            found.append(LostLines(now, _lost(was, now)))
        elif was.in_project:  # Generated sources come and go with the seed.
            numbers = range(1, len(was.source_lines) + 1)
            found.append(LostLines(was, tuple(filter(was.lines.get, numbers)), gone=True))
    return tuple(each for each in found if each.lines)


def _successor(was: FileCoverage, changed: Sequence[FileCoverage]) -> FileCoverage | None:
    """What it became: the same text under another name, or the likest under the same name."""
    lines = set(was.source_lines)
    candidates = [file for file in changed if was.text == file.text or was.path == file.path]
    return min(candidates, key=lambda file: len(lines ^ set(file.source_lines)), default=None)


def _lost(was: FileCoverage, now: FileCoverage) -> tuple[int, ...]:
    old, new = (["".join(line.split()) for line in file.source_lines] for file in (was, now))
    return tuple(
        sorted(
            after + 1
            for before, after in _same_lines(old, new)
            if was.lines.get(before + 1) and not now.lines.get(after + 1)
            # One that is no longer compiled is lost too, but any brace looks like any other.
            if after + 1 in now.lines or new[after].strip("{};")
        )
    )


def _same_lines(old: Sequence[str], new: Sequence[str]) -> Iterator[tuple[int, int]]:
    """Pairs of indices. A diff keeps the order, so blocks that moved are sought in its rest."""
    once = {line for line, count in Counter([*old, *new]).items() if count == 2}
    left, right, moved = list(range(len(old))), list(range(len(new))), False
    while True:
        matcher = SequenceMatcher(None, [old[n] for n in left], [new[n] for n in right])
        pairs: dict[int, int] = {}
        for start, other, size in matcher.get_matching_blocks():
            block = left[start : start + size]
            # A `return;` deleted here and another added there did not move.
            if not moved or any(old[n] in once for n in block):
                pairs.update(zip(block, right[other : other + size], strict=True))
        if not pairs:
            return
        yield from pairs.items()
        taken = set(pairs.values())
        left, right = [n for n in left if n not in pairs], [n for n in right if n not in taken]
        moved = True
