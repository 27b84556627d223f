"""Running a kernel in plain Python: the oracle, and the judge of whether a kernel is valid.

Each work-item is a generator that yields at a barrier. Any order of them will do, because a
kernel whose results could depend on the order is refused.
"""

from collections import Counter
from collections.abc import Generator
from dataclasses import dataclass, field
from typing import cast

from .arithmetic import Invalid, one_lane
from .memory import Cells, Value
from .scopes import check_scopes
from .syntax import (
    Apply,
    Assign,
    Atomic,
    Barrier,
    Block,
    Call,
    Constant,
    Declare,
    DeclareArray,
    Element,
    Expression,
    If,
    Jump,
    Kernel,
    Loop,
    Print,
    Space,
    Spin,
    Statement,
    Switch,
    Swizzle,
    Variable,
)

#: For one work-item. The generator stays far below it.
MOST_STEPS = 20_000

#: Yields each barrier, with the calls and iterations that led there. Returns the jump that ends it.
Running = Generator[tuple[Barrier, tuple[int, ...]], None, Jump | None]


@dataclass
class Evaluation:
    #: What each buffer that the kernel can write holds at the end.
    outputs: dict[str, list[Value | None]] = field(default_factory=dict)
    #: The labels of the statements that some work-item ran.
    reached: set[int] = field(default_factory=set)
    #: Of those, the ones that some work-items of a group ran more often than others.
    divergent: set[int] = field(default_factory=set)


def evaluate(kernel: Kernel) -> Evaluation:
    """Raises `Invalid` unless OpenCL promises exactly these results."""
    check_scopes(kernel)
    result = Evaluation()
    buffers = {each.name: Cells(each.name, values) for each, values in kernel.buffers.items()}
    for group in range(kernel.groups):
        _run_group(kernel, group, buffers, result)
    written = (each.name for each in kernel.memories if each.space is Space.GLOBAL)
    result.outputs = {name: buffers[name].values for name in written}
    return result


def _run_group(kernel: Kernel, group: int, buffers: dict[str, Cells], result: Evaluation) -> None:
    names = (each.name for each in kernel.memories if each.space is Space.LOCAL)
    local = {name: Cells(name, [None] * kernel.group_size) for name in names}
    visits = [Counter[int]() for _ in range(kernel.group_size)]
    items = [
        _WorkItem(kernel, group, lid, buffers | local, own).run(kernel.body, ())
        for lid, own in enumerate(visits)
    ]
    while any(stops := [next(item, None) for item in items]):
        if not stops[0] or any(stop != stops[0] for stop in stops):
            raise Invalid("divergent barrier")
        for cells in (buffers | local if stops[0][0].fences_global else local).values():
            cells.fence()
    for cells in buffers.values():
        cells.end_group()
    reached = set[int]().union(*visits)
    result.reached |= reached
    result.divergent |= {label for label in reached if len({own[label] for own in visits}) > 1}


class _WorkItem:
    """No two variables of a kernel have one name and nothing recurses, so one table holds all."""

    def __init__(
        self, kernel: Kernel, group: int, lid: int, arrays: dict[str, Cells], visits: Counter[int]
    ) -> None:
        self._kernel, self._arrays, self._visits = kernel, arrays, visits
        self._id = group * kernel.group_size + lid
        self._steps = 0
        self._variables: dict[str, Value] = {
            "lid": lid,
            "gid": self._id,
            "group": group,
            "size": kernel.group_size,
        }

    def run(self, block: Block, path: tuple[int, ...]) -> Running:
        self._steps += len(block) + 1
        if self._steps > MOST_STEPS:
            raise Invalid(f"no end after {MOST_STEPS:,} steps")
        for statement in block:
            self._visits[statement.label] += 1
            jump = None
            match statement:
                case Jump():
                    jump = statement
                case Barrier():
                    yield statement, (*path, statement.label)
                case If(condition, then, otherwise):
                    jump = yield from self.run(then if self._value(condition) else otherwise, path)
                case Loop():
                    jump = yield from self._loop(statement, path)
                case Switch():
                    jump = yield from self._switch(statement, path)
                case Call():
                    yield from self._call(statement, path)
                case _:
                    self._perform(statement)
            if jump:
                return jump
        return None

    def _loop(self, loop: Loop, path: tuple[int, ...]) -> Running:
        done = 0
        while (loop.keyword == "do" and not done) or done < self._scalar(loop.bound):
            # `while (i++ < n)` has counted before its body runs.
            self._variables[loop.counter] = done + (loop.keyword == "while")
            jump = yield from self.run(loop.body, (*path, loop.label, done))
            if jump and jump.keyword != "continue":
                return jump if jump.keyword == "return" else None
            done += 1
        return None

    def _switch(self, switch: Switch, path: tuple[int, ...]) -> Running:
        values = [arm.value for arm in switch.arms]
        wanted = (self._scalar(switch.selector), None)
        first = next((values.index(each) for each in wanted if each in values), len(values))
        for arm in switch.arms[first:]:
            self._visits[arm.label] += 1
            if jump := (yield from self.run(arm.body, path)):
                return None if jump.keyword == "break" else jump
        return None

    def _call(self, call: Call, path: tuple[int, ...]) -> Running:
        helper = self._kernel.helper(call.helper)
        for parameter, argument in zip(helper.parameters, call.arguments, strict=True):
            self._variables[parameter.name] = self._value(argument)
        jump = yield from self.run(helper.body, (*path, call.label))
        if result := (jump.value if jump else helper.result):
            value = self._value(result)
            if call.place:
                self._variables[call.place.name] = value
        return None

    def _perform(self, statement: Statement) -> None:
        match statement:
            case Declare(name, value) | Assign(Variable(name=name), value):
                self._variables[name] = self._value(value)
            case DeclareArray(name, values):
                self._arrays[name] = Cells(name, map(self._value, values))
            case Assign(Element(_, array, index), value):
                self._arrays[array].write(self._scalar(index), self._id, self._value(value))
            case Assign(Swizzle(_, Variable(name=name) as vector, (lane,)), value):
                lanes = list(self._lanes(vector))
                lanes[lane] = self._scalar(value)
                self._variables[name] = tuple(lanes)
            case Atomic(function, Element(kind, array, index), value):
                operand = self._scalar(value)
                self._arrays[array].update(self._scalar(index), self._id, function, kind, operand)
            case Print() | Spin():
                raise Invalid("a work-item reaches a printf or an endless loop")
            case _:
                raise Invalid(f"not a statement: {statement}")

    def _scalar(self, node: Expression) -> int:
        return cast("int", self._value(node))

    def _lanes(self, node: Expression) -> tuple[int, ...]:
        return cast("tuple[int, ...]", self._value(node))

    def _value(self, node: Expression) -> Value:
        match node:
            case Apply():
                return self._applied(node)
            case Variable():
                return self._variables[node.name]
            case Constant():
                return node.value
            case Element():
                return self._arrays[node.array].read(self._scalar(node.index), self._id)
        assert isinstance(node, Swizzle)
        whole = self._lanes(node.vector)
        return tuple(whole[i] for i in node.lanes) if node.type.lanes > 1 else whole[node.lanes[0]]

    def _applied(self, node: Apply) -> Value:
        operands = node.operands
        match node.function:
            case "!":
                return int(not self._value(operands[0]))
            case "&&":
                return int(all(map(self._value, operands)))
            case "||":
                return int(any(map(self._value, operands)))
            case "?:":
                return self._value(operands[1 if self._value(operands[0]) else 2])
            case "vector":
                return tuple(map(self._scalar, operands)) * (node.type.lanes // len(operands))
        if node.type.lanes == 1:
            return one_lane(node, *map(self._scalar, operands))
        return tuple(
            one_lane(node, *each) for each in zip(*map(self._lanes, operands), strict=True)
        )
