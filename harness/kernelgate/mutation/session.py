"""A mutation run's life: the unmutated suite, and then each mutant."""

import random
import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path

from kernelgate.backends import descriptors
from kernelgate.config.textfile import read_kernel
from kernelgate.errors import ConfigError, ToolchainError
from kernelgate.mutation.mutants import Fate, Judgement, Mutant, readable
from kernelgate.mutation.order import Order
from kernelgate.mutation.pool import judge_all
from kernelgate.mutation.worker import Candidate, Job
from kernelgate.results.coverage import FileCoverage, Mutation, Survivor, project_root
from kernelgate.results.model import Status, Verdict
from kernelgate.run.messages import FinishedCase
from kernelgate.run.plan import Matrix, Plan
from kernelgate.run.recorder import ProgressListener, Recorder


def mutable_part(matrix: Matrix) -> Matrix:
    """Its suites, on the targets that can build a mutant."""
    able = {name for name, each in descriptors().items() if each.builds_mutants}
    targets = tuple(each for each in matrix.targets if each.backend in able)
    if not targets:
        raise ConfigError(f"mutate needs a target with the backend {' or '.join(sorted(able))}")
    notes = matrix.notes
    if matrix.systems:
        names = ", ".join(system.name for system in matrix.systems)
        notes += (f"The kernels of systems are not mutated, so these did not run: {names}.",)
        if not matrix.suites:
            remedy = "name a folder of tests, or one from `kernelgate record`, with --suite"
            raise ConfigError(f"the kernels of systems are not mutated: {remedy}")
    return replace(matrix, targets=targets, systems=(), notes=notes)


class MutationRun(Recorder):
    """It records the unmutated suite, whose passes then judge the mutants."""

    def __init__(self, plan: Plan, progress: ProgressListener) -> None:
        super().__init__(replace(plan, matrix=plan.matrix.with_coverage()), progress)
        self.judged: dict[Mutant, Judgement] = {}
        self._unmeasured_plan = plan
        self._order = Order()
        self._root = project_root(plan.root)
        #: Of the measured texts that a file holds, by `FileCoverage.path`.
        self._paths: dict[str, Path] = {}
        self._included: set[str] = set()

    def add(self, message: FinishedCase, for_resuming: bool = False) -> None:
        super().add(message, for_resuming)
        case = message.case
        self._paths |= {f.path: self._root / f.path for f in message.coverage if f.in_project}
        if message.coverage and message.dependencies:
            self._included.update(message.dependencies.built)
        if case.status is Status.PASS and case.verdict is Verdict.OK:
            self._order.add(Candidate(case.key, case.duration), message.coverage)

    def kernel_files(self, measured: Sequence[FileCoverage]) -> list[FileCoverage]:
        """Also the project's headers that have no line of code, since they may have macros."""
        files = list(measured)
        for path in sorted({Path(each).resolve() for each in self._included}):
            if path.is_relative_to(self._root) and path not in self._paths.values():
                with suppress(OSError):  # A build also depends on where it looked in vain.
                    name = path.relative_to(self._root).as_posix()
                    files.append(FileCoverage(name, readable(read_kernel(path))))
                    self._paths[name] = path
        return files

    def judge(
        self,
        mutants: list[Mutant],
        workers: int,
        budget: float | None,
        on_judged: Callable[[Judgement], None],
    ) -> None:
        self.judged = dict.fromkeys(mutants, Judgement())
        plan = self._unmeasured_plan
        workers = min(workers, len(mutants), *(t.workers for t in plan.matrix.targets if t.workers))
        try:
            with closing(judge_all(plan, self._jobs(mutants, budget), workers)) as judgements:
                for mutant, judgement in judgements:
                    self.judged[mutant] = judgement
                    self._order.learn(mutant, judgement)
                    on_judged(judgement)
        except KeyboardInterrupt:
            self.interrupted = True
        except ToolchainError as error:
            self.add_problem(str(error))
        self._note_faults()

    def _jobs(self, mutants: list[Mutant], budget: float | None) -> Iterator[Job]:
        if budget:  # So that the part which it allows is a fair sample.
            mutants = random.Random(self.plan.seed).sample(mutants, len(mutants))
        started = time.monotonic()
        for mutant in mutants:
            if budget and time.monotonic() - started > budget:
                return
            yield self._order.job(mutant, self._paths.get(mutant.path))

    def _note_faults(self) -> None:
        for key in sorted({key for each in self.judged.values() for key in each.unsteady}, key=str):
            why = "fails with no mutant too when it runs alone or again"
            self.note(f"{key.id} on {key.target} {why}, so it noticed nothing.")
        errors = Counter(each.reason for each in self.judged.values() if each.fate is Fate.ERROR)
        for reason, count in errors.items():
            self.add_problem(f"{count:,} of the mutants could not be judged: {reason}")
        for path, text in sorted({(each.path, each.text) for each in self.judged}):
            with suppress(KeyError, OSError):  # A test may generate a file, and remove it.
                if readable(read_kernel(self._paths[path])) != text:
                    self.add_problem(f"{path} changed during the run, so its mutants mean nothing")


def summarise(judged: Mapping[Mutant, Judgement]) -> Mutation:
    killed = Counter(mutant.path for mutant, each in judged.items() if each.fate.noticed)
    survivors = (
        Survivor(
            mutant.path, mutant.lines[0], *mutant.diff, mutant.kind, each.fate is Fate.SURVIVED
        )
        for mutant, each in judged.items()
        if each.fate.missed
    )
    untried = sum(each.fate in (Fate.UNTRIED, Fate.ERROR) for each in judged.values())
    return Mutation(dict(killed), tuple(survivors), untried)
