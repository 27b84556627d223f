"""All that decides which cases a run has and how they run. Every worker gets the same one."""

import hashlib
import os
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from functools import cached_property
from pathlib import Path

from kernelgate.config.model import Suite, System, Target
from kernelgate.config.privacy import secret_mask
from kernelgate.config.suites import PIGLIT_SUFFIXES
from kernelgate.known.entry import KnownFailure
from kernelgate.recording.folder import INDEX
from kernelgate.recording.replay_tolerance import Tolerance
from kernelgate.results.model import CaseKey, Level, Policy, Selection, Shard

#: A suite's folder may hold builds and reports too, which differ between machines.
_SOURCE_SUFFIXES = {".py", ".cu", ".cuh", ".h", ".hpp", ".hip", ".inc", ".csv", *PIGLIT_SUFFIXES}
_LONGEST_ROUND = 1024


class Invocation(Enum):
    #: `kernelgate run`: the plan's suites, and nobody reads pytest's own output.
    COMMAND = auto()
    #: pytest with one of our options.
    PYTEST_WITH_OPTIONS = auto()
    #: pytest with none of them: tests that take no `device` are left alone.
    BARE_PYTEST = auto()


@dataclass(frozen=True)
class Matrix:
    targets: tuple[Target, ...]
    suites: tuple[Suite, ...]
    #: Every declared gate, whether or not each backend has an entry for it.
    gate_names: frozenset[str]
    #: None for the bundled default.
    path: Path | None = None
    #: What overrode what, a sentence each.
    notes: tuple[str, ...] = ()
    #: A hash of what the file says, whatever its comments, encoding and place.
    digest: str = field(default="", compare=False)
    #: The user's known failures, and then the bundled ones.
    known: tuple[KnownFailure, ...] = ()
    systems: tuple[System, ...] = ()
    #: The top-level `timeout`, which applies to a test that takes no device.
    timeout: float = 60.0
    #: Seconds for a whole case. None is ten times its `timeout`.
    case_timeout: float | None = None
    #: The file's required targets that were not selected, with their backends.
    left_out: Mapping[str, str] = field(default_factory=dict)
    #: For the floats of replayed launches.
    tolerances: tuple[Tolerance, ...] = ()

    @property
    def coverage(self) -> bool:
        return any(target.coverage for target in self.targets)

    def secret_mask(self) -> Callable[[str], str]:
        """For this process's environment as it is now, and those of the targets and systems."""
        environments = [os.environ, *(target.env for target in self.targets)]
        environments += [env for system in self.systems for env in system.env.values()]
        return secret_mask(environments)

    def with_coverage(self) -> "Matrix":
        return replace(self, targets=tuple(replace(each, coverage=True) for each in self.targets))


@dataclass(frozen=True)
class Round:
    """Further draws under a budget, in rounds because xdist needs its whole list at the start.

    A draw that has not begun at the deadline is no case of the run.
    """

    #: By the wall clock, which workers share with the controller.
    deadline: float
    #: Counted from the first draw after a test's `quick` ones.
    draws: range = range(64)

    @property
    def too_late(self) -> bool:
        return time.time() >= self.deadline

    def following(self) -> "Round":
        """Longer rounds restart the workers less often, but leave more to pass over at the end."""
        count = min(2 * len(self.draws), _LONGEST_ROUND)
        return replace(self, draws=range(self.draws.stop, self.draws.stop + count))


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
    #: Set while a budget runs further draws.
    round: Round | None = None
    #: Set while a system's fresh recording is replayed: the target on which it was made.
    recorded_on: str = ""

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
        for file in [each.path for each in suite.kernels] or _source_files(suite.folder):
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
    if folder / INDEX in entries:  # It names each of the recording's other files by its hash.
        return [folder / INDEX]
    files = []
    for entry in entries:
        if entry.is_dir() and not entry.is_symlink():
            files += _source_files(entry)
        elif entry.suffix.lower() in _SOURCE_SUFFIXES and entry.is_file():
            files.append(entry)
    return files
