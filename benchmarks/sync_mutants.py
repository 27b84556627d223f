"""Which tools notice that a bundled kernel has lost a barrier or an atomic."""

import argparse
import json
import math
import re
import sys
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from enum import StrEnum
from functools import cache, partial
from pathlib import Path
from unittest import mock

import pytest
from sync_sites import Mutant, mutants, reached

from kernelgate.backends import descriptors
from kernelgate.config.bundled import SUITES
from kernelgate.device.api import Array, Device, Program
from kernelgate.device.session import Session
from kernelgate.errors import ConfigError, KernelgateError, SanitizerFinding, ToolchainError
from kernelgate.matrix import load_matrix
from kernelgate.results.model import Case, Level, Status
from kernelgate.run.messages import FinishedCase, Listing
from kernelgate.run.plan import Plan
from kernelgate.run.recorder import Recorder
from kernelgate.run.session import run_suites
from kernelgate.toolchain.source import Source

TOOLS: dict[str, dict[str, object]] = {
    "llvm": {"backend": "llvm"},
    "oclgrind": {"backend": "opencl-cpu", "sanitize": True},
    "racecheck": {"backend": "cuda", "sanitize": True, "tools": ["racecheck"]},
    "synccheck": {"backend": "cuda", "sanitize": True, "tools": ["synccheck"]},
}
MOST_CASES = 3
#: A case with an array of this size has several groups and tiles. More is slow under Oclgrind.
ENOUGH_ELEMENTS = 1000
#: These may never end on a GPU: two compare-and-swap loops, and the barrier that guards the
#: number of rounds of loops that hold barriers.
ENDLESS_ON_GPU = {"atomics/idioms.cl#1", "tensor/scatter.cl#2", "language/barriers.cl#2"}


class Outcome(StrEnum):
    """A mutant's is the first of these that any of its cases has."""

    FLAGGED = "flagged"
    WRONG = "wrong values"
    BROKEN = "broken"
    NOTHING = "nothing"
    NOT_RUN = "not run"


@dataclass(frozen=True)
class Launch:
    source: Source
    kernel: str
    #: In its largest array.
    elements: int


class Cases(Recorder):
    """A session in which `work` runs any case, as often as it likes."""

    def __init__(
        self, tool: str, level: Level, files: Iterable[Path], work: Callable[["Cases"], None]
    ) -> None:
        with tempfile.TemporaryDirectory() as folder:
            config = Path(folder, "kernelgate.yaml")
            config.write_text(json.dumps({"targets": [{"name": tool, **TOOLS[tool]}]}))
            suites = sorted({str(each) for each in files})
            matrix = load_matrix(config, descriptors(), suites=suites, environ={}, cwd=Path.cwd())
        super().__init__(Plan(matrix, level=level))
        self._tool, self._work = tool, work
        self.items: dict[str, pytest.Item] = {}

    def start_work(self) -> None:
        # Every tool gets the small sizes that a sanitizer does.
        with mock.patch.object(Device, "sanitized", True):
            run_suites(self, workers=0)
        if self.breakdown or not self.items:
            raise ToolchainError(f"the run broke down: {self.breakdown or 'it found no case'}")

    def expect(self, listing: Listing) -> None:
        super().expect(listing)
        self._ids = {node: key.id for node, key in listing.cases.items()}

    def add(self, message: FinishedCase, for_resuming: bool = False) -> None:
        self._latest = message.case

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        self.items = {self._ids[item.nodeid]: item for item in session.items}
        if self._tool == "llvm":  # It runs CUDA source too, which the suites keep for cuda.
            for node in {node for item in session.items for node in item.listchain()}:
                node.own_markers[:] = [mark for mark in node.own_markers if mark.name != "only_on"]
        self._work(self)
        return True

    def run(self, case: str, build: Callable[[Session, Source], object]) -> Case:
        item = self.items[case]
        # No traceback is shown, and making one parses each frame's file.
        item.config.option.tbstyle = "no"
        with mock.patch("kernelgate.device.api.Program", build):
            item.ihook.pytest_runtest_protocol(item=item, nextitem=None)
        if self._latest.status is Status.NOT_RUN:
            raise ToolchainError(self._latest.message)
        return self._latest


class Unbuilt:
    """Stands in for a program, and notes what is launched."""

    def __init__(self, source: Source, launches: list[Launch]) -> None:
        self._source, self._launches = source, launches

    def __getitem__(self, kernel: str) -> Callable[..., None]:
        def launch(*arguments: object, **_: object) -> None:
            sizes = [math.prod(each.shape) for each in arguments if isinstance(each, Array)]
            self._launches.append(Launch(self._source, kernel, max(sizes, default=0)))

        return launch

    __getattr__ = __getitem__


@cache
def tests_of(file: str) -> frozenset[Path]:
    """The test files that name a kernel's file, themselves or through their neighbours."""
    path = SUITES / file
    if path.name.startswith("test_"):
        return frozenset({path})
    name = rf"\.{path.stem} import" if path.suffix == ".py" else rf'"{re.escape(path.name)}"'
    near = (each for each in path.parent.iterdir() if each.is_file() and each != path)
    users = [each for each in near if re.search(name, each.read_text(errors="replace"))]
    return frozenset().union(*(tests_of(each.relative_to(SUITES).as_posix()) for each in users))


def choose_cases(cases: Cases, wanted: Iterable[Mutant]) -> dict[str, list[str]]:
    """For each mutant, a few cases whose kernels hold its site. Nothing is built or launched."""
    ranks: dict[Mutant, dict[str, tuple[int, ...]]] = defaultdict(dict)
    skipped = []
    for case, item in cases.items.items():
        launches: list[Launch] = []
        ran = cases.run(case, lambda _, source, seen=launches: Unbuilt(source, seen))
        if ran.status is Status.SKIP:
            skipped.append(case)
        words, gated = re.findall(r"[a-z]+", case), bool(item.get_closest_marker("gate"))
        for launch in launches:
            for mutant in reached(launch.source, launch.kernel):
                # An atomic function may be chosen at run time, and then the id names it.
                unnamed = mutant.function not in words
                rank = (unnamed, gated, -min(launch.elements, ENOUGH_ELEMENTS), launch.elements)
                ranks[mutant][case] = min(rank, ranks[mutant].get(case, rank))
    chosen = {}
    for mutant in wanted:
        files = tests_of(mutant.file)
        ranked = sorted(ranks[mutant], key=ranks[mutant].__getitem__) or [
            each for each in reversed(skipped) if SUITES / each.partition("::")[0] in files
        ]
        # The best case of each test comes before the second best of any.
        tests = [each.partition("[")[0] for each in ranked]
        turns = {each: tests[:at].count(tests[at]) for at, each in enumerate(ranked)}
        chosen[mutant.key] = sorted(ranked, key=turns.__getitem__)[:MOST_CASES]
    return chosen


def outcome_of(cases: Cases, case: str, mutant: Mutant | None) -> tuple[Outcome, str]:
    sessions = []

    def build(session: Session, source: Source) -> Program:
        sessions.append(session)
        return Program(session, mutant.apply(source) if mutant else source)

    ran = cases.run(case, build)
    if any(isinstance(each.evidence.fault, SanitizerFinding) for each in sessions):
        return Outcome.FLAGGED, ran.message
    named = {Status.PASS: Outcome.NOTHING, Status.FAIL: Outcome.WRONG, Status.SKIP: Outcome.NOT_RUN}
    return named.get(ran.status, Outcome.BROKEN), ran.message


def judge(cases: Cases, tool: str, chosen: dict[Mutant, list[str]], out: Path) -> None:
    """Add a line to `out` for each mutant. A case counts only if it passes with no change."""
    clean = cache(lambda case: outcome_of(cases, case, None))
    for mutant, ids in chosen.items():
        runs = []
        for case in ids:
            outcome, message = clean(case)
            if outcome is Outcome.NOTHING:
                outcome, message = outcome_of(cases, case, mutant)
            else:
                outcome, message = Outcome.NOT_RUN, f"unchanged, {outcome}: {message}"
            runs.append({"case": case, "outcome": outcome, "message": message[:1000]})
            if outcome is Outcome.FLAGGED:
                break
        best = min((run["outcome"] for run in runs), key=list(Outcome).index, default="not run")
        row = {"tool": tool, "mutant": mutant.key, "outcome": best, "runs": runs}
        with out.open("a") as file:
            print(json.dumps(row), file=file)


def plan(arguments: argparse.Namespace) -> int:
    if not (wanted := [each for each in mutants() if re.search(arguments.only, str(each))]):
        raise ConfigError(f"no mutant matches {arguments.only!r}")

    def work(cases: Cases) -> None:
        planned = {"level": arguments.level, "cases": choose_cases(cases, wanted)}
        arguments.plan.write_text(json.dumps(planned, indent=1))

    files = [path for each in wanted for path in tests_of(each.file)]
    Cases("llvm", arguments.level, files, work).start_work()
    return 0


def run(arguments: argparse.Namespace) -> int:
    planned, tool = json.loads(arguments.plan.read_text()), arguments.tool
    left_out = ENDLESS_ON_GPU if TOOLS[tool]["backend"] == "cuda" else set()
    wanted = [m for m in mutants() if m.key in planned["cases"].keys() - left_out]
    part, parts = arguments.part
    # Neighbours share cases, so a part is a run of them.
    share = wanted[(part - 1) * len(wanted) // parts : part * len(wanted) // parts]
    chosen = {each: planned["cases"][each.key] for each in share}
    files = [SUITES / case.partition("::")[0] for ids in chosen.values() for case in ids]
    if not files:
        raise ToolchainError("the plan has no case for these mutants")
    work = partial(judge, tool=tool, chosen=chosen, out=arguments.out)
    Cases(tool, Level(planned["level"]), files, work).start_work()
    return 0


def table(arguments: argparse.Namespace) -> int:
    rows = [json.loads(line) for path in arguments.results for line in path.open()]
    # A later result replaces an earlier one.
    outcomes = {(row["tool"], row["mutant"]): row["outcome"] for row in rows}
    tools = [tool for tool in TOOLS if any(row["tool"] == tool for row in rows)]
    groups: dict[tuple[Outcome, ...], list[Mutant]] = defaultdict(list)
    for mutant in mutants():
        found = (outcomes.get((tool, mutant.key), Outcome.NOT_RUN) for tool in tools)
        groups[tuple(map(Outcome, found))].append(mutant)
    print(f"| {' | '.join(tools)} | Mutants | Where |\n|{'---|' * (len(tools) + 2)}")
    for key in sorted(groups, key=lambda each: list(map(list(Outcome).index, each))):
        lines = defaultdict(list)
        for mutant in groups[key]:
            lines[mutant.file].append(str(mutant.line))
        where = "; ".join(f"`{file}` {', '.join(each)}" for file, each in lines.items())
        print(f"| {' | '.join(key)} | {len(groups[key])} | {where} |")
    flagged = {key for key, outcome in outcomes.items() if outcome == Outcome.FLAGGED}
    return any(("llvm", mutant) not in flagged for _, mutant in flagged)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    modes = parser.add_subparsers(required=True)
    mode = modes.add_parser("plan", help="choose the cases of each mutant")
    mode.add_argument("plan", type=Path)
    mode.add_argument("--only", default="", help="a regular expression for FILE:LINE")
    mode.add_argument("--level", type=Level, choices=list(Level), default=Level.QUICK)
    mode.set_defaults(function=plan)
    mode = modes.add_parser("run", help="run the mutants under one tool")
    mode.add_argument("plan", type=Path)
    mode.add_argument("tool", choices=TOOLS)
    mode.add_argument("out", type=Path, help="gets a line of JSON for each mutant")
    mode.add_argument("--part", type=int, nargs=2, default=(1, 1), metavar=("NUMBER", "OF"))
    mode.set_defaults(function=run)
    mode = modes.add_parser("table", help="join results; exit 1 if llvm lacks another's finding")
    mode.add_argument("results", type=Path, nargs="+")
    mode.set_defaults(function=table)
    arguments = parser.parse_args()
    try:
        return int(arguments.function(arguments))
    except (OSError, ValueError, re.error, KernelgateError) as error:
        parser.exit(2, f"{parser.prog}: {error}\n")


if __name__ == "__main__":
    sys.exit(main())
