"""The results of a run. `results.json` holds these classes, field for field."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import NamedTuple

from kernelgate.backends.protocol import Check
from kernelgate.config.model import KERNEL_SUFFIXES, BuildRequest
from kernelgate.device.accuracy import Accuracy
from kernelgate.recording.replay_ids import test_of
from kernelgate.results.coverage import Coverage, Mutation
from kernelgate.results.kernel_source import KernelSource

FORMAT_VERSION = 1
#: The `kind` of a skip by a marker such as `not_on`, and of one by a replay's caps.
SKIPPED_BY_MARKER = "marker"
SKIPPED_BY_CAP = "cap"
#: Starts the message of a case that stands for the tests of a broken file or class.
NOT_COLLECTED = "it cannot be collected"
#: Starts the message of a case that an xfail kept from running.
XFAILED = "xfail: "


class Status(StrEnum):
    """What happened to a case."""

    PASS = "pass"
    FAIL = "fail"
    BUILD_ERROR = "build-error"
    CRASH = "crash"
    TIMEOUT = "timeout"
    ERROR = "error"
    SKIP = "skip"
    COMPILED = "compiled"
    NOT_RUN = "not-run"

    @property
    def ran(self) -> bool:
        """Whether the case was really tried on its device."""
        return self not in (Status.SKIP, Status.COMPILED, Status.NOT_RUN)

    @property
    def tried(self) -> bool:
        """Whether it went as far as its target can take it: to the device, or to the compiler."""
        return self not in (Status.SKIP, Status.NOT_RUN)


class Verdict(StrEnum):
    """What a status means."""

    OK = "ok"
    KNOWN = "known"
    FLAKY = "flaky"
    UNAVAILABLE = "unavailable"
    REGRESSION = "regression"
    FIXED = "fixed"
    MISSING = "missing"

    @property
    def red(self) -> bool:
        return self in (Verdict.REGRESSION, Verdict.FIXED, Verdict.MISSING)


class TargetState(StrEnum):
    READY = "ready"
    UNAVAILABLE = "unavailable"


class Level(StrEnum):
    QUICK = "quick"
    FULL = "full"
    EXHAUSTIVE = "exhaustive"


@dataclass(frozen=True)
class DeviceRecord:
    name: str
    type: str
    driver: str
    platform: str = ""
    driver_version: str = ""
    facts: dict[str, str] = field(default_factory=dict)
    features: tuple[str, ...] = ()


@dataclass(frozen=True)
class GateRecord:
    name: str
    #: None when a query failed.
    open: bool | None
    reason: str

    @property
    def state(self) -> str:
        return "unknown" if self.open is None else "open" if self.open else "closed"


@dataclass(frozen=True)
class IgnoredDevice:
    name: str
    reason: str


@dataclass(frozen=True)
class TargetRecord:
    name: str
    backend: str
    state: TargetState
    #: Why it is unavailable.
    reason: str = ""
    device: DeviceRecord | None = None
    optional: bool = False
    #: The command or step that would make it available.
    remedy: str = ""
    gates: tuple[GateRecord, ...] = ()
    ignored: tuple[IgnoredDevice, ...] = ()
    warnings: tuple[str, ...] = ()
    #: Faults of the environment on a ready target: a closed expected gate, a failed query.
    problems: tuple[str, ...] = ()
    compile_only: bool = False
    sanitize: bool = False
    #: The name of the header that came before every program. It can change any result.
    prelude: str = ""
    #: What it checks at each access. None if its backend has no such checks.
    checks: tuple[str, ...] | None = None

    @property
    def unchecked(self) -> tuple[str, ...]:
        """The checks that its `checks:` lacks."""
        if self.checks is None:
            return ()
        return tuple(check.value for check in Check if check not in self.checks)

    @property
    def mode(self) -> str:
        """What sets it apart from a target that simply runs its kernels."""
        return "compile-only" if self.compile_only else "sanitized" if self.sanitize else ""


@dataclass(frozen=True)
class SourceLine:
    file: str
    line: int


@dataclass(frozen=True)
class Unchecked:
    """A check that a case turned off."""

    check: str
    reason: str


@dataclass(frozen=True)
class KernelRecord:
    """What a target's compiler says that a kernel needs. Sizes are in bytes."""

    target: str
    #: Its file, from the config's folder. For a source given as text, the test that built it.
    program: str
    #: The macros and options that the test built it with.
    options: str
    name: str
    registers: int
    spills: int
    stack: int
    shared_memory: int

    @property
    def key(self) -> tuple[str, ...]:
        return self.target, self.program, self.options, self.name


@dataclass(frozen=True)
class AttemptRecord:
    status: Status
    duration: float = 0.0
    message: str = ""


class CaseKey(NamedTuple):
    id: str
    target: str | None

    def __str__(self) -> str:
        return f"{self.target or ''} {self.id}"


def names_of(case_id: str) -> list[str]:
    """What `--case` may call a case: its id, its test without parameters, its class, its file.

    A replayed launch also has the names of the test that made it.
    """
    if (test := test_of(case_id)) != case_id:
        return [case_id, *names_of(test)]
    file, separator, rest = case_id.partition("::")
    parts = [file, *rest.partition("[")[0].split("::")] if separator else [file]
    return [case_id, *("::".join(parts[:length]) for length in range(len(parts), 0, -1))]


def names_in_system(case_id: str) -> list[str]:
    """Also its folders and its system, since each of those can fail as a case of its own."""
    path = case_id.partition("::")[0].split("/")
    return [*names_of(case_id), *("/".join(path[:length]) for length in range(1, len(path)))]


@dataclass(frozen=True, slots=True)
class Case:
    #: The suite's name, the path inside it and the test: `atomics/test_add.py::test_sum[int]`.
    id: str
    #: None for a test that takes no `device`, and for a file that could not be collected.
    target: str | None
    status: Status = Status.NOT_RUN
    verdict: Verdict = Verdict.MISSING
    duration: float = 0.0
    #: What went wrong, with the compiler's log or expected against got; or why it was skipped.
    message: str = ""
    #: The gate that skipped it. Empty for a test's own skip.
    gate: str = ""
    #: For a failure: where the test stopped, and what the test and the driver printed.
    log: str = ""
    #: For a failure: keys into `Results.sources` for its programs, their preludes and headers.
    sources: tuple[str, ...] = ()
    #: For a wrong result: the size of the largest error, in the unit that the message names.
    worst_error: float | None = None
    #: Why a failure was expected of it.
    known: str = ""
    #: Where to read more of that failure.
    link: str = ""
    #: Every attempt in order, if `--retries` made more than one.
    attempts: tuple[AttemptRecord, ...] = ()
    #: What it gave to `device.record_accuracy`.
    accuracy: tuple[Accuracy, ...] = ()
    #: The programs that it built after its first launch, which a compile-only target would miss.
    built_late: tuple[str, ...] = ()
    #: How many kernels it launched. None where that could not be observed.
    launches: int | None = None
    #: For a failure: what sort it is, such as `wrong-result` or `stray-write`.
    #: For a skip that no gate made: `marker`, `cap`, or nothing if the test skipped itself.
    kind: str = ""
    #: For a wrong result: how many elements are wrong.
    wrong_elements: int | None = None
    #: For a finding or a crash: the line of the kernel's own file.
    place: SourceLine | None = None
    #: Those of its target's checks that it turned off.
    unchecked: tuple[Unchecked, ...] = ()
    #: The rows of the conformance table that it counts in.
    features: tuple[str, ...] = ()

    @property
    def key(self) -> CaseKey:
        return CaseKey(self.id, self.target)

    def masked(self, mask: Callable[[str], str]) -> "Case":
        """With no secret. Known failures judge it so, since `accept` writes them from reports."""
        if not (self.message or self.log or self.attempts):
            return self
        attempts = tuple(replace(each, message=mask(each.message)) for each in self.attempts)
        return replace(self, message=mask(self.message), log=mask(self.log), attempts=attempts)

    @property
    def builds_a_file(self) -> bool:
        """Whether it is a kernel file's own case, of which compiling is all that is asked."""
        return "::" not in self.id and self.id.lower().endswith(KERNEL_SUFFIXES)

    @property
    def suite(self) -> str:
        return self.id.partition("::")[0].partition("/")[0]


class FeatureState(StrEnum):
    PASSES = "passes"
    DEFECTS = "defects"
    UNSUPPORTED = "unsupported"
    UNTESTED = "untested"


@dataclass(frozen=True)
class Defect:
    """The cases of a cell that fail for one reason."""

    #: That of the known failure. For any other, its example's status and first line.
    reason: str
    link: str
    count: int
    #: `known`, `flaky` or `regression`.
    verdict: Verdict
    #: The id of one of the cases.
    example: str


@dataclass(frozen=True)
class FeatureCell:
    """What the cases of one feature say of one target."""

    target: str
    feature: str
    state: FeatureState
    #: The fact that closed its gate, or why evidence is lacking.
    reason: str = ""
    #: All of them. Those not counted below were skipped, only compiled, or launched nothing.
    cases: int = 0
    passed: int = 0
    #: Known, flaky or new failures.
    failed: int = 0
    #: Those that did not run, or ended in an error of the test or the harness.
    lost: int = 0
    defects: tuple[Defect, ...] = ()


@dataclass(frozen=True)
class Selection:
    """What the command line asked for. Empty means all that the config has."""

    targets: tuple[str, ...] = ()
    suites: tuple[str, ...] = ()
    keyword: str = ""
    cases: tuple[str, ...] = ()
    #: What followed `--`, and ran in place of the config's suites and systems.
    command: tuple[str, ...] = ()
    #: Set by `kernelgate build`, whose paths are the `suites`.
    build: BuildRequest | None = None

    @property
    def narrowed(self) -> bool:
        """Whether it picks among the cases of a suite."""
        return bool(self.keyword.strip() or self.cases)


@dataclass(frozen=True)
class Shard:
    #: From 1 to `count`.
    index: int
    count: int

    def __str__(self) -> str:
        return f"{self.index}/{self.count}"


@dataclass(frozen=True)
class Policy:
    """How cases are repeated and judged."""

    #: The files that `--known` named.
    known: tuple[str, ...] = ()
    no_known: bool = False
    retries: int = 0
    repeat: int = 1
    fail_on_flaky: bool = False
    #: How many cases in a row may cost a target its process. 0 is no limit.
    give_up_after: int = 20
    #: The seconds that `--budget` gave to tests that draw their inputs. 0 is none.
    budget: float = 0.0
    #: The percentage of the kernels' lines that must be reached. None is no gate.
    coverage_fail_under: float | None = None


@dataclass(frozen=True)
class SystemOnTarget:
    """What is known of a system's launches on one target, beside the counts in its cases."""

    target: str
    #: The launches that it owes there. 0 under `-k` or `--case`.
    min_launches: int
    #: Why they could not be counted. Empty if they were.
    uncounted: str = ""
    #: Those of a command as a whole, if they cannot be told apart by test.
    launches: int = 0
    #: Those on other devices than the target's, which do not count.
    elsewhere: int = 0
    #: Names of kernels. `built` is empty unless every test had its turn, as a shard's did.
    built: tuple[str, ...] = ()
    launched: tuple[str, ...] = ()


@dataclass(frozen=True)
class SystemRecord:
    """An existing test suite that the run was to include."""

    name: str
    #: The passes that it owes on each target that runs kernels. 0 under `-k` or `--case`.
    min_passed: int
    #: Where it was to run. None in older results, where it ran on every target, uncounted.
    targets: tuple[SystemOnTarget, ...] | None = None
    #: The targets that were to replay its launches. Empty under `-k` or `--case`.
    replay: tuple[str, ...] = ()
    #: Those that its `gates` give its tests.
    features: tuple[str, ...] = ()


@dataclass(frozen=True)
class Run:
    #: The version of Kernelgate.
    kernelgate: str = ""
    #: ISO 8601, in UTC.
    started: str = ""
    duration: float = 0.0
    #: The config file as the command line named it; empty if it named none.
    config: str = ""
    #: The working directory, against which the command line's paths are meant.
    directory: str = ""
    selection: Selection = Selection()
    level: Level = Level.QUICK
    seed: int = 0
    #: A hash of the suites' source.
    suites_hash: str = ""
    interrupted: bool = False
    #: What overrode what, and other things that a reader should know.
    notes: tuple[str, ...] = ()
    #: A hash of what the config file says.
    config_hash: str = ""
    #: A hash of what the known failures allow.
    known_hash: str = ""
    shard: Shard | None = None
    #: In a shard, a hash of the ids of all shards' cases.
    case_list_hash: str = ""
    policy: Policy = Policy()
    #: The user's known failures that matched no case. A shard's may match in another shard.
    unmatched_known: tuple[str, ...] = ()
    #: Faults such as a missing shard or JUnit file. They keep the results from being green.
    problems: tuple[str, ...] = ()
    systems: tuple[SystemRecord, ...] = ()
    #: A hash of each project file that its cases depended on, by its path from the config's folder
    #: or, after `import:`, from Python's search path. In a merge, each part has its own.
    files: dict[str, str] = field(default_factory=dict)
    #: The config's required targets that were not selected, with their backends. In a merge, each
    #: part has its own.
    left_out: dict[str, str] = field(default_factory=dict)
    #: Whether it has cases of the bundled suites. False in older results.
    bundled: bool = False


@dataclass(frozen=True)
class Part:
    """One of the runs or shards in a merge."""

    run: Run
    targets: tuple[TargetRecord, ...]
    #: The suites that it had cases of.
    suites: tuple[str, ...] = ()
    #: Whether it measured coverage.
    coverage: bool = False
    #: Whether its cases name their features, as those of older results do not.
    conformance: bool = False


@dataclass(frozen=True)
class Results:
    targets: tuple[TargetRecord, ...]
    cases: tuple[Case, ...]
    run: Run = Run()
    #: Kernel sources of failed cases, by hash, so that each is stored once.
    sources: dict[str, KernelSource] = field(default_factory=dict)
    version: int = FORMAT_VERSION
    #: What a merge was made of. Empty for a single run.
    parts: tuple[Part, ...] = ()
    #: In a merge, the index in `parts` of each case that may need a rerun, by `TARGET ID`.
    origins: dict[str, int] = field(default_factory=dict)
    #: Each kernel once for each target whose compiler tells what it needs, by target.
    kernels: tuple[KernelRecord, ...] = ()
    #: None unless the run measured it.
    coverage: Coverage | None = None
    #: Set by `kernelgate mutate`.
    mutation: Mutation | None = None
    #: A cell for each feature and target. None in older results, whose cases name no features.
    conformance: tuple[FeatureCell, ...] | None = None

    def part_of(self, case: Case) -> Part:
        """The run that a case came from."""
        index = self.origins.get(str(case.key), -1)
        return self.parts[index] if 0 <= index < len(self.parts) else Part(self.run, self.targets)

    def directory_of(self, case: Case) -> str:
        return self.part_of(case).run.directory
