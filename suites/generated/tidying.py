"""Dropping what cannot matter to a kernel's results."""

from dataclasses import replace

from .arithmetic import COMPARISONS, LOGICAL
from .syntax import (
    OUT,
    Apply,
    Assign,
    Call,
    Declare,
    DeclareArray,
    Element,
    Expression,
    Helper,
    If,
    Jump,
    Kernel,
    Loop,
    Node,
    Space,
    Switch,
    Swizzle,
    Variable,
    children,
    find,
    rewrite,
    walk,
)


def without_unused(kernel: Kernel) -> Kernel:
    """Without the helpers that nothing calls, and the memories that nothing names."""
    helpers: tuple[Helper, ...] = ()
    for helper in reversed(kernel.helpers):
        if any(call.helper == helper.name for call in find(Call, *kernel.body, *helpers)):
            helpers = (helper, *helpers)
    named = {each.array for each in find(Element, *kernel.body, *helpers)}
    memories = tuple(each for each in kernel.memories if each.name in named)
    if all(each.space is not Space.GLOBAL for each in memories):
        memories += (OUT,)  # There must be something to compare.
    return replace(kernel, helpers=helpers, memories=memories)


def tidied(kernel: Kernel) -> Kernel:
    """Also without empty statements, and without variables, parameters and results nobody reads."""
    while True:
        tidier = _without_unread(rewrite(without_unused(kernel), _without_idle))
        if tidier == kernel:
            return kernel
        kernel = tidier


def name_of(node: Node) -> str:
    """Of the variable or array that it declares, assigns to, or is a part of."""
    match node:
        case Variable(name=name) | Element(array=name) | Declare(name) | DeclareArray(name):
            return name
        case Assign(inner) | Swizzle(_, inner):
            return name_of(inner)
    return ""


def _without_idle(node: Node) -> Node | tuple[()]:
    match node:
        case If(_, (), ()) | Loop(body=()):
            return ()
        case Switch(_, arms) if not any(arm.body for arm in arms):
            return ()
        case Assign(place, value) if place == value:
            return ()
        case If(Apply(_, "!", (condition,)), (), otherwise):
            return replace(node, condition=condition, then=otherwise, otherwise=())
        case If(condition):
            return replace(node, condition=_truth(condition))
        case Apply(_, "?:", (condition, *choices)):
            return replace(node, operands=(_truth(condition), *choices))
        case Apply(_, function, operands) if function in LOGICAL:
            return replace(node, operands=tuple(map(_truth, operands)))
    return node


def _truth(condition: Expression) -> Expression:
    """A cast changes neither 0 nor 1."""
    match condition:
        case Apply(_, "convert", (Apply(_, test) as inner,)) if test in (*COMPARISONS, *LOGICAL):
            return inner
    return condition


def _names_read(kernel: Kernel) -> set[str]:
    """A read that only feeds the same variable does not count."""
    read = {each.name for each in kernel.memories if each.space is not Space.LOCAL}
    for node in walk(kernel):
        match node:
            case Expression():
                continue
            case Call():
                parts = node.arguments
            case Helper():
                parts = (node.result,) if node.result else ()
            case _:
                parts = tuple(each for each in children(node) if isinstance(each, Expression))
        read |= {name_of(each) for each in walk(*parts)} - {name_of(node)}
    return read


def _without_unread(kernel: Kernel) -> Kernel:
    read = _names_read(kernel)
    wanted = {call.helper for call in find(Call, kernel) if call.place}

    def edit(node: Node) -> Node | tuple[()]:
        match node:
            case Declare() | DeclareArray() | Assign() if name_of(node) not in read:
                return ()
            case Call(place, name, arguments):
                pairs = zip(kernel.helper(name).parameters, arguments, strict=True)
                kept = tuple(argument for parameter, argument in pairs if parameter.name in read)
                place = place if place and place.name in read else None
                return replace(node, place=place, arguments=kept)
            case Helper():
                node = replace(node, parameters=tuple(p for p in node.parameters if p.name in read))
                return node if node.name in wanted else _without_result(node)
        return node

    return rewrite(kernel, edit)


def _without_result(helper: Helper) -> Helper:
    bare = rewrite(helper, lambda n: replace(n, value=None) if isinstance(n, Jump) else n)
    return replace(bare, result=None)
