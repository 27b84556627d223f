"""Turns integer operations that could trap, or that `sanitize` must see, into calls of built-ins.

x86 traps on a division that OpenCL gives a value. And clang's own checks leave out vectors, so
their lanes go one by one through functions of native/opencl/binding.hpp, which it does check.
"""

import re
from collections.abc import Collection, Iterator

from kernelgate.backends.llvm.ir import Function
from kernelgate.backends.llvm.opencl.module import users_name
from kernelgate.backends.llvm.references import FUNCTION

#: A function's name, an opcode, and a vector's width.
Operation = tuple[str, str, str]

MAY_OVERFLOW = re.compile(r" = (?:add|sub|mul) <\d+ x i(?:32|64)> ")
_INSTRUCTION = re.compile(
    r"^  (%\S+) = ([su]?)(div|rem|add|sub|mul) (?:exact )?(?:<(\d+) x )?i(8|16|32|64)>? "
    r"(<[^>]*>|\w+ \([^)]*\)|[^,]+), (.*?)(, !dbg !\d+)?$",
    re.MULTILINE,
)
_POSITIVE = re.compile(r"[1-9]\d*|splat \(i\d+ [1-9]\d*\)")
_MANGLED_INTEGERS = {"8": "ch", "16": "st", "32": "ij", "64": "lm"}
_IN_THE_TREE = re.compile(
    r"^.-FunctionDecl [^'\n]* (\S+) '"
    r"|Operator [^'\n]*(?:'[^'\n]*':)?'(?:(?:__\w+|const|volatile) )*([\w ]+?) "
    r"__attribute__\(\(ext_vector_type\((\d+)\)\)\)[^'\n]*' (?:\w+fix )?'(\+\+|--|[-+*])=?'",
    re.MULTILINE,
)
_OPCODES = {"+": "add", "++": "add", "--": "add", "-": "sub", "*": "mul"}
_NEVER_UNSIGNED_WORDS = re.compile(r"int|long|half|float|double|.*(?:char|short)")


def signed_operations(syntax_tree: str) -> list[Operation]:
    """IR has one opcode for both signs. These are those that a function has only with a sign."""
    signed: dict[Operation, bool] = {}
    function = ""
    for name, lane, width, operator in _IN_THE_TREE.findall(syntax_tree):
        function = name or function
        if operator:
            key = (function, _OPCODES[operator], width)
            signed[key] = signed.get(key, True) and bool(_NEVER_UNSIGNED_WORDS.fullmatch(lane))
    return [key for key, always in signed.items() if always]


def with_guards(module: str, sanitize: bool, signed: Collection[Operation]) -> str:
    declarations: dict[str, None] = {}

    def guarded(function: str, found: re.Match[str]) -> str:
        _, sign, opcode, width, bits, _, right, _ = found.groups("")
        if sign:  # A division.
            if _POSITIVE.fullmatch(right) or (sanitize and not width):
                return found[0]
        elif int(bits) < 32 or (function, opcode, width) not in signed:
            return found[0]
        callee = f"@_Z6kg_{opcode}{2 * _MANGLED_INTEGERS[bits][sign == 'u']}"
        declarations[f"declare i{bits} {callee}(i{bits}, i{bits})\n"] = None
        return "\n".join(_calls(callee, found))

    def rewritten(found: re.Match[str]) -> str:
        function = users_name(Function(found[1], []).name)
        return _INSTRUCTION.sub(lambda it: guarded(function, it), found[0])

    return FUNCTION.sub(rewritten, module) + "".join(declarations)


def _calls(callee: str, instruction: re.Match[str]) -> Iterator[str]:
    result, _, _, width, bits, left, right, place = instruction.groups("")
    lane = f"i{bits}"
    if not width:
        yield f"  {result} = call {lane} {callee}({lane} {left}, {lane} {right}){place}"
        return
    vector, so_far = f"<{width} x {lane}>", "poison"
    for index in range(int(width)):
        own = f"%kg.{result[1:]}.{index}"
        yield f"  {own}.a = extractelement {vector} {left}, i32 {index}"
        yield f"  {own}.b = extractelement {vector} {right}, i32 {index}"
        yield f"  {own}.c = call {lane} {callee}({lane} {own}.a, {lane} {own}.b){place}"
        made = result if index == int(width) - 1 else own
        yield f"  {made} = insertelement {vector} {so_far}, {lane} {own}.c, i32 {index}"
        so_far = made
