"""Ways to make a kernel simpler. None needs to keep it valid, or its results the same."""

from collections.abc import Collection, Iterator
from dataclasses import replace

from .arithmetic import BUILT_INS, COMPARISONS, LOGICAL
from .syntax import (
    GID,
    INT,
    LID,
    OUT,
    UINT,
    WORK_ITEM,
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
    Memory,
    Node,
    Space,
    Spin,
    Statement,
    Switch,
    Swizzle,
    Variable,
    apply,
    children,
    convert,
    find,
    gather,
    literal,
    rewrite,
)
from .tidying import name_of

Labels = Collection[int]


def replacing(kernel: Kernel, blocks: dict[int, Block]) -> Kernel:
    """`blocks` has what takes the place of a statement, by its label."""
    return rewrite(kernel, lambda n: blocks.get(n.label, n) if isinstance(n, Statement) else n)


def deleting(kernel: Kernel, labels: Labels) -> Kernel:
    return replacing(kernel, dict.fromkeys(labels, ()))


def without_barriers(kernel: Kernel) -> Kernel:
    """Each work-item keeps to its own elements, so that it needs none."""
    own = {
        m.name: LID if m.space is Space.LOCAL else GID for m in kernel.memories if not m.contents
    }

    def edit(node: Node) -> Node | Block:
        if isinstance(node, Element) and node.array in own:
            return replace(node, index=own[node.array])
        return () if isinstance(node, Barrier) else node

    return rewrite(kernel, edit) if find(Barrier, kernel) else kernel


def without_spins(kernel: Kernel) -> Kernel:
    """Each endless loop is a `return`."""
    return rewrite(kernel, lambda node: Jump("return") if isinstance(node, Spin) else node)


def in_plain_arithmetic(kernel: Kernel) -> Kernel:
    """All in `uint`, with no vector or built-in."""

    def edit(node: Node) -> Node:
        match node:
            case Constant(_, value):
                return literal(UINT, value)
            case Swizzle(_, first) | Apply(_, "convert" | "vector", (first, *_)):
                return first
            case Apply(_, function, (first, *rest)) if function in BUILT_INS:
                return apply("^", first, rest[0]) if rest else first
            case Apply(_, function) if function in COMPARISONS or function in LOGICAL:
                return convert(replace(node, type=INT), UINT)
            case Expression():
                return replace(node, type=UINT)
        return node

    memories = tuple(
        replace(each, type=UINT, contents=tuple(map(UINT.wrap, each.contents)))
        for each in kernel.memories
    )
    return replace(rewrite(kernel, edit), memories=memories)


def counting(kernel: Kernel, labels: Labels) -> Kernel:
    """These statements only leave a mark that they ran, each its own."""
    kernel, out = _with_out(kernel)
    mine = Element(out.type, out.name, GID)
    marks: dict[int, Block] = {
        label: (Assign(mine, apply("+", mine, literal(out.type, n)), label=label),)
        for n, label in enumerate(labels, 1)
    }
    return replacing(kernel, marks)


def isolating(kernel: Kernel, statement: Statement, start: Expression) -> Kernel:
    """It alone. What it needs from outside begins as `start`, and ends in the result."""
    inside = {each.counter for each in find(Loop, statement)} | set(WORK_ITEM)
    inside |= {name_of(s) for s in find(Statement, statement) if not isinstance(s, Assign)}
    outer = {v.name: v for v in find(Variable, statement) if v.name not in inside}
    before: list[Statement] = [Declare(v.name, convert(start, v.type)) for v in outer.values()]
    for array in find(DeclareArray, kernel):
        if array.name not in inside:
            before.append(
                replace(array, values=tuple(convert(start, v.type) for v in array.values))
            )
    tiles = [Element(m.type, m.name, LID) for m in kernel.memories if m.space is Space.LOCAL]
    before += [Assign(each, convert(start, each.type)) for each in tiles]
    changed = {name_of(each) for each in find(Assign, statement)}
    kernel, out = _with_out(kernel)
    after = [gather(v, out) for v in (*outer.values(), *tiles) if name_of(v) in changed]
    body = rewrite(If(start, (*before, statement, *after)), _bare_return).then
    return replace(kernel, body=body)


def _with_out(kernel: Kernel) -> tuple[Kernel, Memory]:
    out = next((each for each in kernel.memories if each.name == OUT.name), OUT)
    memories = kernel.memories if out in kernel.memories else (*kernel.memories, out)
    return replace(kernel, memories=memories), out


def as_for_loops(kernel: Kernel, labels: Labels) -> Kernel:
    def edit(node: Node) -> Node:
        chosen = isinstance(node, Loop) and node.label in labels
        return replace(node, keyword="for") if isinstance(node, Loop) and chosen else node

    return rewrite(kernel, edit)


def with_volatile_counters(kernel: Kernel, volatile: bool) -> Kernel:
    return rewrite(kernel, lambda n: replace(n, volatile=volatile) if isinstance(n, Loop) else n)


def as_variables(kernel: Kernel, labels: Labels) -> Kernel:
    """These private arrays have one element, and are no longer arrays."""
    names = {each.name for each in find(DeclareArray, kernel) if each.label in labels}

    def edit(node: Node) -> Node:
        match node:
            case DeclareArray(name, values) if name in names:
                return Declare(name, values[0], label=node.label)
            case Element(kind, name) if name in names:
                return Variable(kind, name)
        return node

    return rewrite(kernel, edit)


def substitutable(kernel: Kernel) -> list[Declare]:
    """The variables that never change, and whose value would not make the source longer."""
    changed = {name_of(each) for each in find(Assign, kernel)}
    changed |= {call.place.name for call in find(Call, kernel) if call.place}
    uses = [each.name for each in find(Variable, kernel)]
    return [
        each
        for each in find(Declare, kernel)
        if each.name not in changed and (uses.count(each.name) == 1 or weight(each.value) == 1)
    ]


def substituting(kernel: Kernel, labels: Labels) -> Kernel:
    for label in labels:
        for declaration in (each for each in substitutable(kernel) if each.label == label):
            kernel = _substituting(kernel, declaration)
    return kernel


def _substituting(kernel: Kernel, declaration: Declare) -> Kernel:
    variable = Variable(declaration.value.type, declaration.name)
    return rewrite(kernel, lambda node: declaration.value if node == variable else node)


def unwrapped(kernel: Kernel, statement: Statement) -> Iterator[Block]:
    """What could stand for it, with less control flow."""
    match statement:
        case If(_, then, otherwise):
            yield from filter(None, (then, otherwise))
        case Loop(_, counter, _, body):
            yield (Declare(counter, literal(UINT, 0)), *body)
        case Switch(selector, arms):
            for arm in arms:
                body = tuple(each for each in arm.body if each != Jump("break"))
                yield body
                if arm.value is not None:
                    test = Apply(INT, "==", (selector, literal(selector.type, arm.value)))
                    yield (If(test, body),)
        case Call(place, name, arguments):
            helper = kernel.helper(name)
            # A second copy of its body would repeat names and labels.
            if sum(call.helper == name for call in find(Call, kernel)) == 1:
                given = map(Declare, (each.name for each in helper.parameters), arguments)
                result = [Assign(place, helper.result)] if place and helper.result else []
                inner = rewrite(helper, _bare_return).body
                yield (*given, *inner, *result)
        case Atomic(_, place, value):
            yield (Assign(place, value),)


def _bare_return(node: Node) -> Node:
    return replace(node, value=None) if isinstance(node, Jump) else node


def weight(node: Expression) -> int:
    """How hard it is to read. Built-ins and vectors weigh more, as a signature names them."""
    parts = sum(weight(each) for each in children(node) if isinstance(each, Expression))
    match node:
        case Apply(function=function) if function in BUILT_INS:
            return parts + 4
        case Expression(kind) if kind.lanes > 1:
            return parts + 4
        case Element():
            return parts
    return parts + 1


def simpler(node: Expression, may_be_constant: bool) -> Iterator[Expression]:
    """Expressions of the same type that weigh less, the boldest first."""
    parts = [each for each in children(node) if isinstance(each, Expression)]
    choices = [literal(node.type, 1)] if may_be_constant else []
    for part in sorted(parts, key=weight):
        while isinstance(part, Apply) and part.function in ("convert", "vector"):
            part = max(part.operands, key=weight)
        if not isinstance(part, Constant):
            choices.append(convert(part, node.type))
    if isinstance(node, Apply) and node.type.lanes == 1 and node.function in BUILT_INS:
        choices.append(convert(LID, node.type))
    return (each for each in choices if weight(each) < weight(node))


def in_scalars(kernel: Kernel) -> Kernel:
    """Each vector is its first lane."""

    def edit(node: Node) -> Node:
        match node:
            case Swizzle(_, first) | Apply(_, "vector", (first, *_)):
                return first
            case Apply(kind, function) if function in COMPARISONS:
                return convert(replace(node, type=INT), kind.lane)
            case Expression(kind):
                return replace(node, type=kind.lane)
        return node

    memories = tuple(replace(each, type=each.type.lane) for each in kernel.memories)
    return replace(rewrite(kernel, edit), memories=memories)


def with_fewer_inputs(kernel: Kernel) -> Kernel:
    """Without the elements that no constant index names, where there is no other index."""
    kept: dict[str, list[int]] = {}
    for memory in (each for each in kernel.memories if each.contents):
        indices = [each.index for each in find(Element, kernel) if each.array == memory.name]
        values = [each.value for each in indices if isinstance(each, Constant)]
        if len(values) == len(indices) and max(values) < len(memory.contents):
            kept[memory.name] = sorted(set(values))

    def edit(node: Node) -> Node:
        match node:
            case Element(_, name, Constant(_, index)) if name in kept:
                return replace(node, index=literal(UINT, kept[name].index(index)))
        return node

    memories = tuple(
        replace(m, contents=tuple(m.contents[i] for i in kept[m.name])) if m.name in kept else m
        for m in kernel.memories
    )
    return replace(rewrite(kernel, edit), memories=memories)


def with_input(kernel: Kernel, name: str, index: int, value: int) -> Kernel:
    memories = tuple(
        replace(m, contents=(*m.contents[:index], value, *m.contents[index + 1 :]))
        if m.name == name
        else m
        for m in kernel.memories
    )
    return replace(kernel, memories=memories)
