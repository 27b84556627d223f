"""The syntax tree of a generated kernel, and how to walk and rewrite one.

Expressions have no effects, so their order of evaluation never matters. What keeps an operation
defined, such as the `| 1` on a divisor, is an ordinary node that the shrinker may try without.
"""

import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Any, TypeVar


@dataclass(frozen=True)
class Type:
    bits: int
    signed: bool
    lanes: int = 1

    def __str__(self) -> str:
        name = {8: "char", 16: "short", 32: "int", 64: "long"}[self.bits]
        return f"{'' if self.signed else 'u'}{name}{self.lanes if self.lanes > 1 else ''}"

    @property
    def lane(self) -> "Type":
        return Type(self.bits, self.signed)

    @property
    def least(self) -> int:
        return -(1 << self.bits - 1) if self.signed else 0

    @property
    def most(self) -> int:
        return (1 << self.bits - self.signed) - 1

    @property
    def is_promoted(self) -> bool:
        """Whether C's operators work on it as an `int`."""
        return self.bits < 32 and self.lanes == 1

    def wrap(self, value: int) -> int:
        least = self.least
        return (value - least) % (1 << self.bits) + least


INT, UINT, ULONG = Type(32, True), Type(32, False), Type(64, False)


@dataclass(frozen=True)
class Node:
    pass


@dataclass(frozen=True)
class Expression(Node):
    type: Type


@dataclass(frozen=True)
class Constant(Expression):
    """A scalar."""

    value: int


@dataclass(frozen=True)
class Variable(Expression):
    name: str


@dataclass(frozen=True)
class Element(Expression):
    array: str
    index: Expression


@dataclass(frozen=True)
class Swizzle(Expression):
    vector: Expression
    lanes: tuple[int, ...]


@dataclass(frozen=True)
class Apply(Expression):
    """An operator, a built-in, or one of `convert`, `convert_sat` and `vector`."""

    function: str
    operands: tuple[Expression, ...]


#: Every function may read these, and declares those that it does.
WORK_ITEM = {
    "lid": "get_local_id",
    "gid": "get_global_id",
    "group": "get_group_id",
    "size": "get_local_size",
}
LID, GID, GROUP, SIZE = (Variable(UINT, name) for name in WORK_ITEM)


@dataclass(frozen=True)
class Statement(Node):
    #: Tells it from every other statement, also after an edit.
    label: int = field(default_factory=itertools.count().__next__, kw_only=True, compare=False)


Block = tuple[Statement, ...]


@dataclass(frozen=True)
class Declare(Statement):
    name: str
    value: Expression


@dataclass(frozen=True)
class DeclareArray(Statement):
    name: str
    values: tuple[Expression, ...]


@dataclass(frozen=True)
class Assign(Statement):
    #: A variable, one lane of a variable, or an element.
    place: Expression
    value: Expression


@dataclass(frozen=True)
class Atomic(Statement):
    """Its result is dropped, since that depends on the order."""

    function: str
    place: Element
    value: Expression


@dataclass(frozen=True)
class Call(Statement):
    place: Variable | None
    helper: str
    arguments: tuple[Expression, ...]


@dataclass(frozen=True)
class Barrier(Statement):
    #: Every barrier fences local memory.
    fences_global: bool = False


@dataclass(frozen=True)
class If(Statement):
    condition: Expression
    then: Block
    otherwise: Block = ()


@dataclass(frozen=True)
class Loop(Statement):
    """Its counter starts at 0, and only the loop changes it."""

    keyword: str
    counter: str
    bound: Expression
    body: Block
    volatile: bool = False


@dataclass(frozen=True)
class Arm(Statement):
    #: None for `default`.
    value: int | None
    body: Block


@dataclass(frozen=True)
class Switch(Statement):
    selector: Expression
    arms: tuple[Arm, ...]


@dataclass(frozen=True)
class Jump(Statement):
    keyword: str
    value: Expression | None = None


@dataclass(frozen=True)
class Print(Statement):
    """Nobody may reach it, since what a kernel prints is not compared."""

    #: A `uint`.
    value: Expression


@dataclass(frozen=True)
class Spin(Statement):
    """An endless loop, which nobody may reach. No helper has one."""


@dataclass(frozen=True)
class Helper(Node):
    """It also takes a pointer to each `Memory` that it uses."""

    name: str
    parameters: tuple[Variable, ...]
    body: Block
    result: Expression | None


class Space(StrEnum):
    INPUT = "__global const"
    GLOBAL = "__global"
    LOCAL = "__local"


@dataclass(frozen=True)
class Memory:
    name: str
    space: Space
    type: Type
    #: Without any it has an element for each work-item: zero if global, unwritten if local.
    contents: tuple[int, ...] = ()


@dataclass(frozen=True)
class Kernel(Node):
    memories: tuple[Memory, ...]
    #: Each calls only earlier ones.
    helpers: tuple[Helper, ...]
    body: Block
    groups: int
    group_size: int

    def helper(self, name: str) -> Helper:
        return next(each for each in self.helpers if each.name == name)

    @property
    def buffers(self) -> dict[Memory, tuple[int, ...]]:
        """The arguments, with what they hold at the launch."""
        zeros = (0,) * (self.groups * self.group_size)
        return {m: m.contents or zeros for m in self.memories if m.space is not Space.LOCAL}


#: Where results are gathered.
OUT = Memory("out", Space.GLOBAL, ULONG)

N = TypeVar("N", bound=Node)
#: Gives a node's replacement. That of a statement may be a block.
Edit = Callable[[Any], Any]


def children(node: Node) -> Iterator[Node]:
    for value in vars(node).values():
        for each in value if isinstance(value, tuple) else (value,):
            if isinstance(each, Node):
                yield each


def walk(*nodes: Node) -> Iterator[Node]:
    """In the order of the source."""
    for node in nodes:
        yield node
        yield from walk(*children(node))


def find(kind: type[N], *nodes: Node) -> list[N]:
    return [each for each in walk(*nodes) if isinstance(each, kind)]


def rewrite(node: N, edit: Edit) -> N:
    """Apply `edit` to everything below `node`, from the leaves up."""
    changes: dict[str, Any] = {}
    for name, value in vars(node).items():
        if isinstance(value, Node):
            changes[name] = edit(rewrite(value, edit))
        elif isinstance(value, tuple) and value and isinstance(value[0], Node):
            edited = (edit(rewrite(each, edit)) for each in value)
            changes[name] = tuple(x for e in edited for x in (e if isinstance(e, tuple) else (e,)))
    return replace(node, **changes) if changes else node


def apply(function: str, *operands: Expression) -> Apply:
    """For a function whose result has the type of its first operand."""
    return Apply(operands[0].type, function, operands)


def literal(kind: Type, value: int) -> Expression:
    return convert(Constant(kind.lane, kind.wrap(value)), kind)


def convert(value: Expression, kind: Type) -> Expression:
    """Between different widths, the first lane stands for all."""
    if value.type.lanes not in (1, kind.lanes):
        value = Swizzle(value.type.lane, value, (0,))
    if isinstance(value, Constant):
        value = Constant(kind.lane, kind.wrap(value.value))
    if value.type.lane != kind.lane:
        value = Apply(replace(kind, lanes=value.type.lanes), "convert", (value,))
    return value if value.type == kind else Apply(kind, "vector", (value,))


def gather(value: Expression, out: Memory = OUT) -> Assign:
    """Mix a scalar into the work-item's result. An odd factor loses no earlier difference."""
    mine = Element(out.type, out.name, GID)
    scaled = apply("*", mine, literal(out.type, 31))
    return Assign(mine, apply("+", scaled, convert(value, out.type)))
