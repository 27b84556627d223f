"""A syntax tree as source in the portable subset, a statement to a line."""

from collections.abc import Iterator

from .arithmetic import COMPARISONS, OPERATORS
from .syntax import (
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
    Helper,
    If,
    Jump,
    Kernel,
    Loop,
    Memory,
    Node,
    Print,
    Space,
    Spin,
    Statement,
    Switch,
    Swizzle,
    Variable,
    find,
)

KERNEL_NAME = "generated"
_INFIX = {*OPERATORS, *COMPARISONS, "&&", "||", "?:"} - {"~"}


def source_of(kernel: Kernel) -> str:
    lines = [line for helper in kernel.helpers for line in (*_helper(kernel, helper), "")]
    local = [each for each in kernel.memories if each.space is Space.LOCAL]
    lines += [
        f"__kernel void {KERNEL_NAME}({', '.join(map(_pointer, kernel.buffers))}) {{",
        *(f"    __local {each.type} {each.name}[{kernel.group_size}];" for each in local),
        *_function_body(kernel, kernel.body),
    ]
    return "\n".join(lines) + "\n"


def _helper(kernel: Kernel, helper: Helper) -> Iterator[str]:
    parameters = [f"{each.type} {each.name}" for each in helper.parameters]
    parameters += map(_pointer, _memories_of(kernel, helper))
    returned = helper.result.type if helper.result else "void"
    yield f"{returned} {helper.name}({', '.join(parameters) or 'void'}) {{"
    last = [Jump("return", helper.result)] if helper.result else []
    yield from _function_body(kernel, (*helper.body, *last))


def _function_body(kernel: Kernel, body: Block) -> Iterator[str]:
    used = {each.name for each in find(Variable, *body)}
    yield from (
        f"    uint {name} = {query}(0);" for name, query in WORK_ITEM.items() if name in used
    )
    yield from _block(kernel, body)
    yield "}"


def _pointer(memory: Memory) -> str:
    return f"{memory.space} {memory.type} *{memory.name}"


def _memories_of(kernel: Kernel, helper: Helper) -> list[Memory]:
    used = {each.array for each in find(Element, helper)}
    for call in find(Call, helper):
        used |= {each.name for each in _memories_of(kernel, kernel.helper(call.helper))}
    return [each for each in kernel.memories if each.name in used]


def _block(kernel: Kernel, block: Block) -> Iterator[str]:
    return (f"    {line}" for statement in block for line in _statement(kernel, statement))


def _statement(kernel: Kernel, statement: Statement) -> Iterator[str]:
    match statement:
        case Declare(name, value):
            yield f"{value.type} {name} = {_text(value)};"
        case DeclareArray(name, values):
            yield f"{values[0].type} {name}[{len(values)}] = {{{', '.join(map(_text, values))}}};"
        case Assign(place, value):
            yield f"{_text(place)} = {_text(value)};"
        case Atomic(function, place, value):
            yield f"{function}(&{_text(place)}, {_text(value)});"
        case Call(result, name, arguments):
            pointers = [each.name for each in _memories_of(kernel, kernel.helper(name))]
            call = f"{name}({', '.join([*map(_text, arguments), *pointers])});"
            yield f"{result.name} = {call}" if result else call
        case Barrier(fences_global):
            yield f"barrier(CLK_LOCAL_MEM_FENCE{' | CLK_GLOBAL_MEM_FENCE' * fences_global});"
        case Jump(keyword, returned):
            yield f"{keyword} {_text(returned)};" if returned else f"{keyword};"
        case Print(value):
            yield f'printf("stopped at %u\\n", {_text(value)});'
        case Spin():
            yield "for (;;) {}"
        case If(condition, then, otherwise):
            yield f"if ({_text(condition)}) {{"
            yield from _block(kernel, then)
            if otherwise:
                yield "} else {"
                yield from _block(kernel, otherwise)
            yield "}"
        case Loop():
            yield from _loop(kernel, statement)
        case Switch():
            yield from _switch(kernel, statement)


def _loop(kernel: Kernel, loop: Loop) -> Iterator[str]:
    i, bound = loop.counter, _operand(loop.bound)
    start = f"{'volatile ' * loop.volatile}uint {i} = 0;"
    if loop.keyword == "for":
        yield f"for ({start} {i} < {bound}; {i}++) {{"
    else:
        yield start
        yield "do {" if loop.keyword == "do" else f"while ({i}++ < {bound}) {{"
    yield from _block(kernel, loop.body)
    yield f"}} while (++{i} < {bound});" if loop.keyword == "do" else "}"


def _switch(kernel: Kernel, switch: Switch) -> Iterator[str]:
    yield f"switch ({_text(switch.selector)}) {{"
    for arm in switch.arms:
        label = "default:" if arm.value is None else f"case {arm.value}:"
        # C wants a statement after a label, and C++ no jump past a declaration.
        bare = not any(map(_declares, arm.body)) and (arm.body or arm is not switch.arms[-1])
        yield label if bare else f"{label} {{"
        yield from _block(kernel, arm.body)
        if not bare:
            yield "}"
    yield "}"


def _declares(node: Node) -> bool:
    return isinstance(node, Declare | DeclareArray) or (
        isinstance(node, Loop) and node.keyword != "for"
    )


def _text(node: Expression) -> str:
    match node:
        case Variable(_, name):
            return name
        case Constant():
            return _constant(node)
        case Element(_, array, index):
            return f"{array}[{index.value if isinstance(index, Constant) else _text(index)}]"
        case Swizzle(_, vector, lanes):
            whole = (
                _text(vector) if isinstance(vector, Variable | Element) else f"({_text(vector)})"
            )
            return f"{whole}.s{''.join(f'{lane:x}' for lane in lanes)}"
    assert isinstance(node, Apply)
    kind, function, operands = node.type, node.function, node.operands
    if function in _INFIX or function in ("~", "!"):
        first, *rest = map(_operand, operands)
        if function == "?:":
            text = f"{first} ? {rest[0]} : {rest[1]}"
        else:
            text = f"{first} {function} {rest[0]}" if rest else f"{function}{first}"
        return f"({kind})({text})" if kind.is_promoted else text
    if function == "convert" and kind.lanes == 1:
        return f"({kind}){_operand(operands[0])}"
    special = {"vector": f"({kind})", "convert": f"convert_{kind}"}
    name = f"convert_{kind}_sat" if function == "convert_sat" else special.get(function, function)
    return f"{name}({', '.join(map(_text, operands))})"


def _operand(node: Expression) -> str:
    loose = isinstance(node, Apply) and node.function in _INFIX and not node.type.is_promoted
    return f"({_text(node)})" if loose else _text(node)


def _constant(node: Constant) -> str:
    kind, value = node.type, node.value
    if kind.is_promoted:
        return f"({kind}){value}"
    suffix = ("" if kind.signed else "u") + ("L" if kind.bits == 64 else "")
    if kind.signed and value == kind.least:  # Its magnitude has no literal of this type.
        return f"({value + 1}{suffix} - 1)"
    return f"{value:#x}{suffix}" if value > 9999 else f"{value}{suffix}"
