"""All that decides which cases a run has and how they run. Every worker gets the same one."""

import hashlib
import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from functools import cached_property
from pathlib import Path

from kernelgate.config.model import Suite
from kernelgate.config.suites import PIGLIT_SUFFIXES
from kernelgate.plugin.draws import Budget
from kernelgate.results.model import CaseKey, Level, Policy, Selection, Shard
from kernelgate.run.matrix import Matrix

#: A suite's folder may hold builds and reports too, which differ between machines.
_SOURCE_SUFFIXES = {".py", ".cu", ".cuh", ".h", ".hpp", ".hip", ".inc", ".csv", *PIGLIT_SUFFIXES}


class Scope(Enum):
    #: `kernelgate run`: the plan's suites, and nobody reads pytest's own output.
    FRONT_END = auto()
    #: pytest with one of our options.
    ALL_TESTS = auto()
    #: pytest with none of them: tests that take no `device` are left alone.
    DEVICE_TESTS = auto()


@dataclass(frozen=True)
class Plan:
    matrix: Matrix
    #: The config file as the command line named it.
    config: str = ""
    selection: Selection = field(default_factory=Selection)
    level: Level = Level.QUICK
    seed: int = 0
    shard: Shard | None = None
    policy: Policy = field(default_factory=Policy)
    #: The cases that a resumed run has behind it.
    done: frozenset[CaseKey] = frozenset()
    budget: Budget | None = None

    @cached_property
    def suites_hash(self) -> str:
        return hash_suites(self.matrix.suites)

    @cached_property
    def root(self) -> Path:
        """The project's folder, from which its files are named."""
        if not self.matrix.path:
            return Path.cwd()
        return Path(os.path.normpath(self.matrix.path.absolute().parent))

    @property
    def known_hash(self) -> str:
        """The same wherever the files lie."""
        allowed = [replace(entry, origin="") for entry in self.matrix.known]
        return hashlib.sha256(ascii(allowed).encode()).hexdigest()[:16]


def hash_suites(suites: Sequence[Suite]) -> str:
    """The same for the same source, wherever it lies and whatever its line endings."""
    digest = hashlib.sha256()
    for suite in sorted(suites, key=lambda each: (each.name, each.path.name)):
        for file in _source_files(suite.folder):
            name = f"{suite.name}/{file.relative_to(suite.folder).as_posix()}"
            try:
                source = file.read_bytes().replace(b"\r\n", b"\n")
            except OSError:  # If a test needs it, that test says so.
                continue
            digest.update(f"{name!a} {len(source)}\n".encode() + source)
    return digest.hexdigest()[:16]


def _source_files(folder: Path) -> list[Path]:
    try:
        entries = sorted(each for each in folder.iterdir() if not each.name.startswith("."))
    except OSError:
        return []
    if any(each.name in ("pyvenv.cfg", "conda-meta", "CMakeCache.txt") for each in entries):
        return []
    files = []
    for entry in entries:
        if entry.is_dir() and not entry.is_symlink():
            files += _source_files(entry)
        elif entry.suffix.lower() in _SOURCE_SUFFIXES and entry.is_file():
            files.append(entry)
    return files
