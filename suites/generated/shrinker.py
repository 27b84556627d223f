"""Shrinking a kernel while it fails the same way. It makes no random choice.

A build is the cost. So the evaluator refuses invalid candidates first, the boldest edits come
early, and an edit is tried on many statements at once before it is tried on halves of them.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import dataclass, replace
from functools import cache

from . import edits
from .arithmetic import Invalid
from .evaluator import Evaluation, evaluate
from .printer import source_of
from .syntax import (
    LID,
    SIZE,
    Assign,
    Atomic,
    Barrier,
    Call,
    Declare,
    DeclareArray,
    Expression,
    If,
    Kernel,
    Loop,
    Node,
    Statement,
    Switch,
    children,
    find,
    rewrite,
)
from .tidying import tidied

MOST_BUILDS = 250
#: A second round of edits costs many builds and gains little, so a kernel this short has none.
_SHORT_LINES = 18
#: An expression that weighs no more, such as `lid & 3`, is left alone.
_READABLE = 3
_MOST_ISOLATED = 4

FailsAlike = Callable[[Kernel, Evaluation], bool]


class Capped(Exception):
    """Ends a shrink early. `fails_alike` may raise it too. Its text says what ran out."""


@dataclass(frozen=True)
class Shrunk:
    kernel: Kernel
    builds: int
    #: The limit that ended it, if any.
    cap: str = ""


@dataclass(frozen=True)
class Lookahead:
    """Hears of candidates before they are asked about. It cannot change the result."""

    start: Callable[[Kernel, Evaluation], None]
    #: How many at a time.
    width: int


class _FarEnough(Exception):
    pass


def shrink(
    kernel: Kernel,
    fails_alike: FailsAlike,
    most_builds: int = MOST_BUILDS,
    lookahead: Lookahead | None = None,
) -> Shrunk:
    search = _Search(kernel, fails_alike, most_builds, lookahead)
    try:
        search.run()
    except Capped as cap:
        return Shrunk(search.kernel, len(search.built), str(cap))
    return Shrunk(search.kernel, len(search.built))


def _evaluation_of(kernel: Kernel) -> Evaluation | None:
    try:
        return evaluate(kernel)
    except Invalid:
        return None


class _Search:
    def __init__(
        self, kernel: Kernel, fails_alike: FailsAlike, most_builds: int, lookahead: Lookahead | None
    ) -> None:
        self.kernel = kernel
        #: With the group's size, for which a driver may compile again.
        self.built: set[tuple[str, int]] = set()
        self._reached = evaluate(kernel).reached
        self._seen = {kernel}
        self._fails_alike, self._most_builds = fails_alike, most_builds
        self._lookahead = lookahead
        self._tidied, self._evaluation_of = cache(tidied), cache(_evaluation_of)
        self._answers: dict[Kernel, bool] = {}
        self._started: set[Kernel] = set()

    def run(self) -> None:
        self._steps(_Search._barriers, _Search._isolate, _Search._launch, _Search._wholesale)
        while True:
            before = self.kernel
            self._steps(_Search._statements, _Search._control_flow, _Search._wholesale)
            self._steps(_Search._variables, _Search._expressions, _Search._variables)
            if self.kernel == before or source_of(self.kernel).count("\n") <= _SHORT_LINES:
                break
        self._steps(_Search._plain_counters, _Search._launch, _Search._inputs)

    def _steps(self, *steps: Callable[["_Search"], None]) -> None:
        for step in steps:
            self._step, self._before_step = step, self._copy()
            step(self)

    def _copy(self) -> "_Search":
        other = copy(self)
        other.built, other._seen = set(self.built), set(self._seen)
        return other

    def _try(self, candidate: Kernel) -> bool:
        candidate = self._tidied(candidate)
        if candidate in self._seen:
            return False
        self._seen.add(candidate)
        if not (evaluation := self._evaluation_of(candidate)):
            return False
        if len(self.built) >= self._most_builds:
            raise Capped(f"{self._most_builds} builds")
        self.built.add((source_of(candidate), candidate.group_size))
        if self._lookahead and candidate not in self._started:
            self._look_ahead(self._lookahead)
        self._answers[candidate] = self._fails_alike(candidate, evaluation)
        if not self._answers[candidate]:
            return False
        self.kernel, self._reached = candidate, evaluation.reached
        return True

    def _look_ahead(self, lookahead: Lookahead) -> None:
        """Goes through this step again on a copy, and then on as if no new candidate failed."""
        enough = len(self._started) + lookahead.width

        def guess(candidate: Kernel, evaluation: Evaluation) -> bool:
            if candidate not in self._started:
                self._started.add(candidate)
                lookahead.start(candidate, evaluation)
            if len(self._started) >= enough:
                raise _FarEnough
            return self._answers.get(candidate, False)

        scout = self._before_step._copy()
        scout._fails_alike, scout._lookahead, scout._answers = guess, None, {}
        with suppress(_FarEnough, Capped):
            self._step(scout)

    def _barriers(self) -> None:
        # First, so that a new fault does not give way to a known one with barriers.
        self._try(edits.without_barriers(self.kernel))
        if find(Barrier, self.kernel):
            # An optimiser turns `i < n` into `i != n`, and then a work-item that is wrongly sent
            # into the loop hangs. Such candidates are slow, and do not fail alike.
            self._try(edits.with_volatile_counters(self.kernel, True))

    def _plain_counters(self) -> None:
        self._try(edits.with_volatile_counters(self.kernel, False))

    def _bisect(
        self, edit: Callable[[Kernel, edits.Labels], Kernel], statements: Sequence[Statement]
    ) -> None:
        present = {each.label for each in find(Statement, self.kernel)}
        statements = [each for each in statements if each.label in present]
        if not statements or self._try(edit(self.kernel, [each.label for each in statements])):
            return
        if half := len(statements) // 2:
            self._bisect(edit, statements[half:])
            self._bisect(edit, statements[:half])

    def _isolate(self) -> None:
        """A fault that needs a barrier often needs only one statement around it."""
        whole = self.kernel
        around = [each for each in find(Statement, whole) if isinstance(each, Loop | If | Switch)]
        around = [each for each in around if self._waits(each) and len(find(Statement, each)) > 2]
        around.sort(key=lambda each: (not isinstance(each, Loop), len(find(Statement, each))))
        for statement in around[:_MOST_ISOLATED]:
            for start in (LID, SIZE):
                if self._try(edits.isolating(whole, statement, start)):
                    return

    def _launch(self) -> None:
        for size in (2, 4, self.kernel.group_size):
            if size <= self.kernel.group_size:
                self._try(replace(self.kernel, groups=1, group_size=size))

    def _wholesale(self) -> None:
        self._try(edits.without_barriers(self.kernel))
        unreached = [s for s in self._deletable() if s.label not in self._reached]
        for doomed in (unreached, [each for each in unreached if not self._waits(each)]):
            if self._try(edits.deleting(self.kernel, [each.label for each in doomed])):
                break
        if not self._try(edits.in_plain_arithmetic(self.kernel)):
            self._try(edits.in_scalars(self.kernel))
        self._try(edits.counting(self.kernel, [each.label for each in self._effects()]))

    def _statements(self) -> None:
        """From the outside in. Those with barriers are the likeliest to be needed."""
        depth = 0
        while level := _at_depth(self.kernel, depth):
            level = [each for each in level if not isinstance(each, Declare | DeclareArray)]
            self._bisect(edits.deleting, [each for each in level if not self._waits(each)])
            self._bisect(edits.deleting, [each for each in level if self._waits(each)])
            depth += 1

    def _control_flow(self) -> None:
        for label in [each.label for each in find(Statement, self.kernel)]:
            if statement := self._labelled(label):
                blocks = edits.unwrapped(self.kernel, statement)
                any(self._try(edits.replacing(self.kernel, {label: each})) for each in blocks)
        self._bisect(edits.as_for_loops, find(Loop, self.kernel))

    def _variables(self) -> None:
        self._bisect(edits.as_variables, find(DeclareArray, self.kernel))
        self._bisect(edits.substituting, edits.substitutable(self.kernel))

    def _expressions(self) -> None:
        """The last first, since what it stops reading needs no work."""
        for label in reversed([each.label for each in find(Statement, self.kernel)]):
            while (statement := self._labelled(label)) and any(
                self._try(edits.replacing(self.kernel, {label: (each,)}))
                for each in _simpler_statements(statement)
            ):
                pass

    def _inputs(self) -> None:
        self._try(edits.with_fewer_inputs(self.kernel))
        for memory in self.kernel.memories:
            for index, held in enumerate(memory.contents):
                for value in (each for each in (0, 1, 99) if each < abs(held)):
                    if self._try(edits.with_input(self.kernel, memory.name, index, value)):
                        break

    def _labelled(self, label: int) -> Statement | None:
        return next((each for each in find(Statement, self.kernel) if each.label == label), None)

    def _deletable(self) -> list[Statement]:
        """A declaration goes by itself, with the last use."""
        statements = find(Statement, self.kernel)
        return [each for each in statements if not isinstance(each, Declare | DeclareArray)]

    def _effects(self) -> list[Statement]:
        return [each for each in find(Statement, self.kernel) if isinstance(each, Assign | Atomic)]

    def _waits(self, node: Node) -> bool:
        helpers = {each.name: each for each in self.kernel.helpers}
        called = (helpers[each.helper] for each in find(Call, node) if each.helper in helpers)
        return bool(find(Barrier, node)) or any(map(self._waits, called))


def _at_depth(kernel: Kernel, depth: int) -> list[Statement]:
    level = list(kernel.body)
    for _ in range(depth):
        called = dict.fromkeys(each.helper for each in level if isinstance(each, Call))
        parents: list[Node] = [*level, *map(kernel.helper, called)]
        level = [part for each in parents for part in children(each) if isinstance(part, Statement)]
    return level


def _simpler_statements(statement: Statement) -> Iterator[Statement]:
    """It with one expression made simpler. A constant would only unwrap a branch or a switch."""
    place = getattr(statement, "place", None)
    for root in children(statement):
        if not isinstance(root, Expression):
            continue
        for part in find(Expression, root):
            if edits.weight(part) <= _READABLE or part is place:
                continue
            may_be_constant = part is not root or not isinstance(statement, If | Switch)
            for simpler in edits.simpler(part, may_be_constant):
                yield _swapping(statement, part, simpler)


def _swapping(statement: Statement, old: Expression, new: Expression) -> Statement:
    return rewrite(statement, lambda node: new if node == old else node)
