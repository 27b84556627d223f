"""Reading the count logs that watched processes write. `native/counts.h` gives their format."""

import json
import os
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

TESTS, CURRENT_TEST, LOGS = "tests", "test", "logs"
#: A process that cannot write its log removes this file.
COMPLETE = "complete"
#: Holds a file named MARK-PID for each finding of a program that the stand-in for nvcc built.
FINDINGS = "findings"
#: What such a program counts its launches under.
STAND_IN_API = "llvm"
APIS = ("opencl", "cuda", STAND_IN_API)


@dataclass(frozen=True)
class Command:
    pid: int
    arguments: tuple[str, ...]
    #: Its working folder. Empty if that could not be read.
    folder: str


@dataclass(frozen=True)
class Origin:
    """Where a launch came from."""

    #: The test that was marked as running, if any.
    test: str | None
    #: The process, its parent and so on, up to but without Kernelgate's own, as they were when
    #: the process first used the device. Under ctest, the one before ctest is the test's command.
    lineage: tuple[Command, ...]


@dataclass(frozen=True)
class Count:
    origin: Origin
    #: One of `APIS`.
    api: str
    #: For OpenCL, CL_DEVICE_NAME.
    device: str
    kernel: str
    #: The launches that the driver accepted.
    launches: int


@dataclass(frozen=True)
class Counts:
    launches: tuple[Count, ...]
    #: Each kernel that was built, launched or not, as (api, name).
    built: frozenset[tuple[str, str]]
    #: The APIs for which some process loaded the counting library.
    watched: frozenset[str]
    #: Why launches may have been missed, as (api, clause). With none for an API, 0 means 0.
    problems: tuple[tuple[str, str], ...]


@dataclass(frozen=True)
class Tally:
    """A counter of a log. Its kind is "launch", or one of the recorder's."""

    origin: Origin
    kind: str
    api: str
    kernel: str
    detail: str
    value: int


def read_counts(folder: Path) -> Counts:
    launches: Counter[tuple[Origin, str, str, str]] = Counter()
    named: dict[str, set[tuple[str, str]]] = {"built": set(), "watching": set(), "problem": set()}
    for each in read_tallies(folder):
        if each.kind == "launch":
            launches[each.origin, each.api, each.detail, each.kernel] += each.value
        elif each.kind in named:
            named[each.kind].add((each.api, each.kernel or each.detail))
    if not (folder / COMPLETE).exists():
        lost = f"a process could not write its log in {folder.parent}, which may be full"
        named["problem"] |= {(api, lost) for api in APIS}
    return Counts(
        tuple(Count(*key, value) for key, value in launches.items() if value),
        frozenset(named["built"]),
        frozenset(api for api, _ in named["watching"]),
        tuple(sorted(named["problem"])),
    )


def read_tallies(folder: Path) -> Iterator[Tally]:
    tests = read_tests(folder)
    for log in sorted((folder / LOGS).glob("*.log")):
        lines = read_lines(log)
        lineage = lineage_of(lines)
        # After the lines: a process that still runs makes a counter before it names it.
        counters = memoryview(log.with_suffix("").read_bytes()).cast("Q")
        for kind, *fields in lines:
            if kind != "process":
                slot, mark, api, kernel, detail = fields
                origin = Origin(tests.get(mark), lineage)
                yield Tally(origin, kind, api, kernel, detail, counters[slot])


def read_tests(folder: Path) -> dict[int, str | None]:
    """Each test by its mark, which is where its line ends."""
    tests, end = {}, 0
    for line in (folder / TESTS).read_bytes().splitlines(keepends=True):
        end += len(line)
        if line.endswith(b"\n"):
            tests[end] = json.loads(line)
    return tests


def read_lines(path: Path) -> list[Any]:
    """Its JSON lines, without a last one that a kill cut short."""
    *whole, _ = path.read_bytes().split(b"\n")
    return [json.loads(os.fsdecode(line)) for line in whole]


def lineage_of_process(folder: Path, pid: int) -> tuple[Command, ...]:
    """Empty if it wrote no log. Of two processes with one id, it is the later one's."""
    logs = sorted((folder / LOGS).glob(f"{pid}-*.log"), key=lambda log: log.stat().st_mtime)
    return lineage_of(read_lines(logs[-1])) if logs else ()


def lineage_of(lines: list[Any]) -> tuple[Command, ...]:
    commands = [
        Command(each[1], tuple(each[3:]), each[2]) for each in lines if each[0] == "process"
    ]
    pids = [each.pid for each in commands]
    return tuple(commands[: pids.index(os.getpid())] if os.getpid() in pids else commands)
