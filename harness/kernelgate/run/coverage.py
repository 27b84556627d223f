"""From a program's counts to the coverage of its files."""

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from kernelgate.backends.protocol import Counters
from kernelgate.config.textfile import read_kernel
from kernelgate.device.sources import parts_of
from kernelgate.results.coverage import Branch, FileCoverage
from kernelgate.toolchain.source import Source, numbered_lines

_KERNEL = re.compile(
    r"(?:\bkernel|__kernel|__global__)\b[^;{]*?\bvoid\s+(?:__\w+\(.*?\)+\s*)?(\w+)"
)


@dataclass(frozen=True)
class Files:
    """Finds the file and the line that a compiler's place means, in one build."""

    source: Source
    #: The project's.
    root: Path
    #: Its headers are copies, which lie in a scratch folder under their old paths.
    replayed: bool = False

    def covered(self, counters: Counters, counts: Sequence[int]) -> Iterator[FileCoverage]:
        lines: dict[str, Counter[int]] = defaultdict(Counter)
        branches: dict[str, list[Branch]] = defaultdict(list)
        for file, number, own in counters.lines:
            name, line = self._places.get((file, number), (file, number))
            lines[name][line] += max(counts[each] for each in own)
        for file, number, index, first, arms in counters.branches:
            name, line = self._places.get((file, number), (file, number))
            branches[name].append(Branch(line, 0, tuple(counts[first : first + arms]), index))
        for name, hits in lines.items():
            if found := self._file(name):
                yield replace(found, lines=dict(hits), branches=tuple(branches[name]))

    @cached_property
    def _texts(self) -> dict[str, tuple[Path | None, str]]:
        return {str(Path("/", name)): part for name, part in parts_of(self.source).items()}

    @cached_property
    def _places(self) -> dict[tuple[str, int], tuple[str, int]]:
        """Undoes their `#line` directives."""
        return {
            (str(Path("/", file)), number): (name, line)
            for name, (_, text) in self._texts.items()
            if "#" in text
            for line, (file, number) in enumerate(numbered_lines(text, name), 1)
        }

    def _file(self, name: str) -> FileCoverage | None:
        """None for what is no file, such as the text that asks for a template's instance."""
        path, text = self._texts.get(name, (None, None))
        if text is None:  # A header. One that was found by a relative path also starts with "/".
            path = next(filter(Path.is_file, [Path(name), Path(name[1:])]), None)
        if path:
            with suppress(OSError):
                text = read_kernel(path)
        if text is None:
            return None
        suffix = path.suffix if path else self.source.language.suffix
        stem = path.stem if path else next(iter(_KERNEL.findall(text)), "source")
        if path and self.replayed:
            path = _original(path, text)
        text = Source(text).readable_text
        if not path:
            digest = hashlib.sha256(text.encode()).hexdigest()[:8]
            return FileCoverage(f"{stem}-{digest}{suffix}", text, in_project=False)
        path = path.resolve()
        inside = path.is_relative_to(self.root)
        return FileCoverage((path.relative_to(self.root) if inside else path).as_posix(), text)


def _original(copy: Path, text: str) -> Path | None:
    for start in range(2, len(copy.parts)):
        with suppress(OSError):
            if read_kernel(path := Path("/", *copy.parts[start:])) == text:
                return path
    return None


def lines_reached(files: Iterable[FileCoverage]) -> dict[str, frozenset[int]]:
    """By path, for files that appear once each."""
    found = {f.path: frozenset(n for n, hits in f.lines.items() if hits) for f in files}
    return {path: lines for path, lines in found.items() if lines}
