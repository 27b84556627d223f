"""What a compiler would refuse even in code that never runs: stray names and stray jumps."""

from .arithmetic import Invalid
from .syntax import (
    WORK_ITEM,
    Declare,
    DeclareArray,
    Element,
    Expression,
    If,
    Jump,
    Kernel,
    Loop,
    Node,
    Statement,
    Switch,
    Variable,
    children,
    walk,
)


def check_scopes(kernel: Kernel) -> None:
    everywhere = {*WORK_ITEM, *(each.name for each in kernel.memories), "return"}
    _check_block(kernel.body, everywhere)
    for helper in kernel.helpers:
        body = (*helper.body, Jump("return", helper.result))
        _check_block(body, everywhere | {each.name for each in helper.parameters})


def _check_block(block: tuple[Statement, ...], outer: set[str]) -> None:
    """`outer` has the names in scope, and the keywords of the jumps that have somewhere to go."""
    known = set(outer)
    for statement in block:
        for node in walk(*(each for each in children(statement) if isinstance(each, Expression))):
            _check_name(node, known)
        match statement:
            case Declare(name) | DeclareArray(name):
                known.add(name)
            case Jump(keyword) if keyword not in known:
                raise Invalid(f"{keyword} has nowhere to go")
            case If():
                _check_block(statement.then, known)
                _check_block(statement.otherwise, known)
            case Loop():
                _check_block(statement.body, known | {statement.counter, "break", "continue"})
            case Switch():
                for arm in statement.arms:
                    _check_block(arm.body, known | {"break"})


def _check_name(node: Node, known: set[str]) -> None:
    match node:
        case Variable(name=name) | Element(array=name) if name not in known:
            raise Invalid(f"{name} is not declared")
