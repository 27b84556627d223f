"""The frozen result of reading a config, and what config needs to know of a backend."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import Any

from kernelgate.config.conditions import Condition
from kernelgate.config.facts import FactKind
from kernelgate.errors import DeviceLost

KERNEL_SUFFIXES = (".cl", ".cu", ".cuh", ".hip")
#: Each lets nvcc take code that clang takes without it.
NVCC_SWITCHES = ("--expt-relaxed-constexpr", "--extended-lambda", "-rdc=true")


class Mode(StrEnum):
    """What a backend can do with a kernel. The last two are also a target's keys."""

    RUN = "run"
    COMPILE = "compile_only"
    SANITIZE = "sanitize"


@dataclass(frozen=True)
class Prelude:
    """A header that comes before every program of a target."""

    #: Read with the config, so that a worker on another machine needs no file.
    text: str
    #: None if the config holds the text.
    path: Path | None = None

    @property
    def name(self) -> str:
        """What a compiler's log calls it."""
        return self.path.name if self.path else "prelude.h"


@dataclass(frozen=True)
class Target:
    """A named, configured use of a backend. It holds all that its device process needs."""

    name: str
    backend: str
    #: An instance of the backend's `Descriptor.options`.
    options: Any = None
    optional: bool = False
    #: Whether a target that prefers a GPU may take a CPU.
    fallback: bool = False
    requires: tuple[Condition, ...] = ()
    expects: tuple[str, ...] = ()
    #: Each gate that has an entry for this backend, with its conditions.
    gates: Mapping[str, tuple[Condition, ...]] = field(default_factory=dict)
    build_options: tuple[str, ...] = ()
    env: Mapping[str, str] = field(default_factory=dict)
    #: A command that the device process is started under.
    wrapper: tuple[str, ...] = ()
    #: Seconds for one build or launch.
    timeout: float = 60.0
    #: Set when config alone shows that the target cannot run: a kind that Kernelgate lacks.
    unavailable: str = ""
    #: How many workers of one machine may use its device. None is all of them.
    workers: int | None = None
    #: Programs are built, and never launched.
    compile_only: bool = False
    #: Kernels run under the backend's checker of memory and races.
    sanitize: bool = False
    prelude: Prelude | None = None
    #: Lower values for the facts `max_group_size`, `local_memory` and `max_allocation`.
    limits: Mapping[str, int] = field(default_factory=dict)
    #: Set by `--coverage`. A backend that can count lines and branches then does.
    coverage: bool = False


@dataclass(frozen=True)
class BuildRequest:
    """The flags of `kernelgate build`, as they were typed."""

    include_dirs: tuple[str, ...] = ()
    defines: tuple[str, ...] = ()
    compile_commands: str = ""

    @property
    def words(self) -> list[str]:
        words = [f"-I{each}" for each in self.include_dirs] + [f"-D{each}" for each in self.defines]
        return words + [f"--compile-commands={self.compile_commands}"] * bool(self.compile_commands)


@dataclass(frozen=True)
class BuildFlags:
    include_dirs: tuple[Path, ...] = ()
    defines: tuple[tuple[str, str], ...] = ()
    options: tuple[str, ...] = ()


@dataclass(frozen=True)
class KernelFile:
    path: Path
    flags: BuildFlags


@dataclass(frozen=True)
class Suite:
    #: The first part of the id of each of its cases.
    name: str
    #: An absolute path: a folder of tests, or one test file.
    path: Path
    bundled: bool = False
    #: If there are any, building these is all that the suite does.
    kernels: tuple[KernelFile, ...] = ()

    @property
    def folder(self) -> Path:
        return self.path if self.path.is_dir() else self.path.parent


@dataclass(frozen=True)
class System:
    """An existing test suite. Its arguments, paths and variables may hold `{target}`."""

    #: The first part of the id of each of its cases.
    name: str
    #: The config's folder, where its processes start.
    folder: Path
    build: tuple[str, ...] = ()
    #: pytest's arguments. None if it has a `command` instead.
    pytest: tuple[str, ...] | None = None
    #: Empty for the interpreter that runs Kernelgate.
    python: str = ""
    command: tuple[str, ...] = ()
    #: Empty if the command is one case, judged by its exit code.
    junit: str = ""
    #: The names of the matrix's targets on which it runs.
    targets: tuple[str, ...] = ()
    #: It is recorded on the first of these that is available, which the matrix need not have.
    record_on: tuple[Target, ...] = ()
    #: The names of the matrix's targets that replay the recording.
    replay: tuple[str, ...] = ()
    #: By the name of each target on which it may run.
    env: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    #: A pattern of case ids, and a gate that those cases need.
    gates: tuple[tuple[str, str], ...] = ()
    min_passed: int = 1
    #: By the name of each target on which it may run.
    min_launches: Mapping[str, int] = field(default_factory=dict)
    #: Patterns of the ids of tests that fail if they launch nothing.
    must_launch: tuple[str, ...] = ()
    #: Seconds for one pytest test, or for the whole command.
    timeout: float | None = None
    build_timeout: float = 3600.0


#: Gives the targets that one target becomes under an environment, and a note on each override.
EnvironmentHook = Callable[[Target, Mapping[str, str]], tuple[list[Target], list[str]]]


@dataclass(frozen=True)
class Sanitizer:
    """How a backend's sanitizer watches a foreign process. Neither function loads a driver."""

    #: Adds the `env` and `wrapper` that make it report to a named pipe.
    attach: Callable[[Target, Path], Target]
    #: What a part of its log holds, by the kernel's name. What concerns no kernel is under "".
    read: Callable[[str], Mapping[str, DeviceLost]]


@dataclass(frozen=True)
class Exposure:
    """How variables decide which of a backend's devices a foreign process sees."""

    #: Runs as a `device.call`, and gives those that show only that device. None unsets one.
    show: Callable[[Any], Mapping[str, str | None]]
    #: Those that hide all its devices, on the targets of other backends.
    hide: Mapping[str, str] = field(default_factory=dict)
    #: Without it, `systems` skip its sanitized targets.
    sanitizer: Sanitizer | None = None


@dataclass(frozen=True)
class Descriptor:
    """A backend as config sees it. Making one loads no driver."""

    name: str
    #: The module whose `connect(target)` runs in the device process.
    driver: str
    #: A frozen dataclass of the backend's own target keys, each with a default.
    options: type
    #: Its facts beyond `COMMON_FACTS`.
    facts: Mapping[str, FactKind]
    #: Its default gates. Each is a list of conditions, written as in a config.
    gates: Mapping[str, tuple[str, ...]]
    #: The default of a target's `requires`.
    requires: tuple[str, ...] = ()
    #: The backend whose gate entries cover this one too.
    family: str = ""
    #: The extension and feature names that conditions may use.
    features: frozenset[str] = frozenset()
    #: A regular expression for further names, which vendors are free to invent.
    vendor_features: str = ""
    #: Given a fact and a version in lower case, turns the backend's own spellings into dotted
    #: numbers. Raises ValueError for one that would be misread.
    respell_version: Callable[[str, str], str] = lambda fact, text: text
    apply_environment: EnvironmentHook | None = None
    #: Without `Mode.RUN`, each of its targets is compile-only.
    modes: frozenset[Mode] = frozenset({Mode.RUN})
    #: An option that holds a tuple. Each value written for it becomes a target with only that one.
    split_on: str = ""
    #: The same for a target with `sanitize`, where the option's default is split too.
    split_sanitized_on: str = ""
    #: Raises ValueError for a target whose keys do not go together.
    check: Callable[[Target], None] | None = None
    #: Adds to `wrapper` and `env` as a device process starts. Raises `MissingTool` for a program
    #: that is absent. It runs in the pytest process, so it must load no driver.
    prepare: Callable[[Target], Target] | None = None
    #: From a target and its device's facts, one that fills the same cache and opens no device.
    compile_only_twin: Callable[[Target, Mapping[str, str]], Target] | None = None
    #: The gates that `sanitize` closes, each with a reason that names the tool.
    sanitizer_closes: Mapping[str, str] = field(default_factory=dict)
    #: Whether it measures coverage and obeys `Source.overlay`, as `kernelgate mutate` needs.
    builds_mutants: bool = False
    #: Without it, `systems` cannot run on its targets.
    exposure: Exposure | None = None
    #: The languages that a target builds, as `device.build` names them. None is all of them.
    languages: Callable[[Target], Collection[str]] | None = None
    #: Ends the sentence "It also needs ..." in the README of a repro folder.
    needs: str = ""
    #: Whether it runs kernels on the host with no driver, so that all workers find the same.
    emulates: bool = False
