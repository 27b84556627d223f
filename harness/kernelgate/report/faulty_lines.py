"""The lines of a case's kernel sources that its build error, finding or crash names."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cached_property
from pathlib import PurePath

from kernelgate.results.kernel_source import KernelSource
from kernelgate.results.model import Case, Status
from kernelgate.toolchain.source import numbered_lines

#: As in `scan.cl:14`, and nvcc's `scan.cu(14)`.
_NUMBER = re.compile(r"[:(](\d{1,9})\b")
_ERROR = re.compile(r"(?i)(?:^|\s)error\b(?![./])")
#: A build log of thousands of errors says no more than its first ones.
_MOST_LINES = 50


class _File:
    def __init__(self, source: KernelSource) -> None:
        self.source = source

    @cached_property
    def lines(self) -> list[str]:
        return self.source.text.split("\n")

    @cached_property
    def places(self) -> dict[int, list[tuple[str, int]]]:
        """By the number that a compiler gives a line: its file, and its place in the text."""
        places = defaultdict(list)
        for line, (file, number) in enumerate(numbered_lines(self.source.text, self.source.name)):
            if number:
                places[number].append((file, line + 1))
        return places


class FaultyLines:
    def __init__(self, sources: Mapping[str, KernelSource]) -> None:
        self._files = {key: _File(source) for key, source in sources.items()}

    def of(self, case: Case) -> dict[str, list[int]]:
        """By the key of a source, in the order of the message."""
        keys = [key for key in case.sources if key in self._files]
        found: dict[str, list[int]] = {}
        for before, number in _mentions(case) if keys else ():
            # Two headers, or two texts of one test, may have one name. The quoted line tells.
            candidates = [
                (self._is_quoted(key, line, case), before.endswith(file), order, key, line)
                for order, key in enumerate(keys)
                for file, line in self._files[key].places.get(number, ())
                if _ends_with_name(before, PurePath(file).name)
            ]
            if candidates:
                *_, key, line = max(candidates)
                if line not in found.setdefault(key, []):
                    found[key].append(line)
        return found

    def _is_quoted(self, key: str, line: int, case: Case) -> bool:
        text = self._files[key].lines[line - 1].strip()[:80]
        return bool(text) and text in case.message


def error_lines(log: str) -> list[str]:
    """A compiler's warnings and notes are not at fault."""
    return list(filter(_ERROR.search, log.split("\n")))


def _mentions(case: Case) -> Iterator[tuple[str, int]]:
    """Each number that may be a line's, with the text before it."""
    is_log = case.status is Status.BUILD_ERROR
    lines = error_lines(case.message) if is_log else case.message.split("\n")
    for line in lines[:_MOST_LINES]:
        for found in _NUMBER.finditer(line[:1_000]):
            yield line[: found.start()], int(found[1])


def _ends_with_name(text: str, name: str) -> bool:
    before = text.removesuffix(name)
    return before != text and not re.fullmatch(r"[\w.-]", before[-1:])
