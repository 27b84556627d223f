"""Which mutants a run judges: those of some files, of changed lines, or that survived before."""

import difflib
import os
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path

from kernelgate.errors import ConfigError
from kernelgate.mutation import stryker
from kernelgate.mutation.mutants import Mutant
from kernelgate.results.coverage import FileCoverage


@dataclass(frozen=True)
class MutantSelection:
    #: The project's, from which files are named.
    root: Path
    #: Files, folders and glob patterns.
    paths: Sequence[str] = ()
    #: A commit's hash.
    since: str | None = None
    unnoticed: set[stryker.Identity] | None = None

    def choose(self, mutants: Sequence[Mutant]) -> list[Mutant]:
        is_named, changed_lines = cache(self._is_named), cache(self._changed_lines)
        return [
            each
            for each in mutants
            if not self.paths or any(is_named(each.path, name) for name in self.paths)
            if not self.since or changed_lines(each.path, each.text).intersection(each.lines)
            if self.unnoticed is None or stryker.identity(each) in self.unnoticed
        ]

    def unmatched(self, files: Sequence[FileCoverage]) -> list[str]:
        return [name for name in self.paths if not any(self._is_named(f.path, name) for f in files)]

    def _is_named(self, path: str, name: str) -> bool:
        file, named = self.root / path, Path(name).resolve()
        if named.exists():
            return file.is_relative_to(named)
        return fnmatchcase(str(file), str(named)) or fnmatchcase(str(file), f"*/{name}")

    def _changed_lines(self, path: str, text: str) -> set[int]:
        """All of a file that the commit lacks, and none of one outside the repository."""
        if Path(path).is_absolute() or not (self.root / path).is_file():
            return set()
        old = _git(self.root, "cat-file", "blob", f"{self.since}:{path}").stdout
        before = old.decode("utf-8-sig", "replace").replace("\r\n", "\n").split("\n")
        edits = difflib.SequenceMatcher(None, before, text.split("\n"), False).get_opcodes()
        return {at + 1 for tag, _, _, *span in edits if tag != "equal" for at in range(*span)}


def find_commit(root: Path, revision: str) -> str:
    found = _git(root, "rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}")
    if found.returncode:
        said = os.fsdecode(found.stderr).strip().removeprefix("fatal: ")
        raise ConfigError(f"--since: git finds no revision {revision!r} in {root}: {said}")
    return found.stdout.decode().strip()


def _git(root: Path, *words: str) -> subprocess.CompletedProcess[bytes]:
    return subprocess.run(["git", *words], cwd=root, capture_output=True, check=False)
