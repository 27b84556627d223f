"""One line that says how a kernel fails and what is in it, for known failures to match."""

from collections.abc import Iterator

from .arithmetic import BUILT_INS
from .evaluator import Evaluation, evaluate
from .syntax import (
    SIZE,
    UINT,
    Apply,
    Atomic,
    Barrier,
    Call,
    Constant,
    DeclareArray,
    Expression,
    If,
    Jump,
    Kernel,
    Loop,
    Node,
    Print,
    Space,
    Spin,
    Statement,
    Switch,
    children,
    find,
    walk,
)

_CONSTRUCTS: dict[type[Node], str] = {
    If: "branch",
    Loop: "loop",
    Switch: "switch",
    Call: "helper",
    DeclareArray: "private array",
    Print: "printf",
    Spin: "spin",
}


def signature(kind: str, kernel: Kernel) -> str:
    """Such as `wrong values; barriers: in a loop; built-ins: none; with: loop, vector`."""
    evaluation = evaluate(kernel)
    reached = evaluation.reached
    parts = {
        "barriers": {
            f"{'' if barrier.label in reached else 'unreached '}{_place(around)}"
            for barrier, around in _barriers(kernel, kernel.body, frozenset())
        },
        "built-ins": {each.function for each in find(Atomic, kernel)}
        | {f"{f.function}({f.type})" for f in find(Apply, kernel) if f.function in BUILT_INS},
        "with": set(_constructs(kernel)),
    }
    if _waits_after_divergent_exit(kernel, evaluation):
        parts["barriers"].add("after an untaken exit in divergent code")
    lists = (f"{title}: {', '.join(sorted(words)) or 'none'}" for title, words in parts.items())
    return "; ".join([kind, *lists])


def _place(around: frozenset[str]) -> str:
    return f"in a {' and a '.join(sorted(around))}" if around else "unconditional"


def _barriers(
    kernel: Kernel, nodes: tuple[Node, ...], around: frozenset[str]
) -> Iterator[tuple[Barrier, frozenset[str]]]:
    """Each with what it is inside of. What follows an exit is in a branch, in effect."""
    for node in nodes:
        inner = tuple(each for each in children(node) if isinstance(each, Statement))
        match node:
            case Barrier():
                yield node, around
            case Call():
                yield from _barriers(kernel, kernel.helper(node.helper).body, around)
            case _:
                word = "loop" if isinstance(node, Loop) else "branch"
                yield from _barriers(kernel, inner, around | {word})
        if any(map(_is_exit, walk(node))):
            around |= {"branch"}


def _is_exit(node: Node) -> bool:
    return isinstance(node, Spin) or (isinstance(node, Jump) and node.keyword == "return")


def _waits_after_divergent_exit(kernel: Kernel, evaluation: Evaluation) -> bool:
    """On their way to a barrier, some work-items pass an exit more often than others."""
    for n, top in enumerate(kernel.body):
        guards = (each for each in find(Statement, top) if each.label in evaluation.divergent)
        exits = (each for each in find(Statement, *guards) if _is_exit(each))
        if any(each.label not in evaluation.reached for each in exits):
            waits = _barriers(kernel, kernel.body[n:], frozenset())
            return any(barrier.label in evaluation.reached for barrier, _ in waits)
    return False


def _constructs(kernel: Kernel) -> Iterator[str]:
    if any(each.space is Space.LOCAL for each in kernel.memories):
        yield "local array"
    for node in walk(kernel):
        if type(node) in _CONSTRUCTS:
            yield _CONSTRUCTS[type(node)]
        elif isinstance(node, Jump):
            yield node.keyword
        elif isinstance(node, Expression) and node.type.lanes > 1:
            yield "vector"
        if isinstance(node, Apply) and node.function in ("/", "%") and not _keeps_in_range(node):
            yield "division"


def _keeps_in_range(node: Apply) -> bool:
    """As `lid % 3` does, which nearly every kernel has."""
    limit = node.operands[1]
    small = limit == SIZE or (isinstance(limit, Constant) and limit.value <= 8)
    return node.function == "%" and node.type == UINT and small
