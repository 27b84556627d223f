"""The statements of a piece of inline PTX."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

IDENTIFIER = r"[A-Za-z_$%][\w$]*"
_COMMENT = re.compile(r"//.*|/\*(?s:.*?)\*/")
_PIECE = re.compile(rf"\s*(?:([{{}}])|({IDENTIFIER})\s*:(?!:)|([^;]*)(?:;|$))")
_INSTRUCTION = re.compile(rf"(?:@\s*(!?\s*{IDENTIFIER})\s+)?([\w.:]+)\s*(.*)", re.DOTALL)
_DECLARATION = re.compile(r"\.reg\s*\.(\w+)\s+([^.]*)")
_RANGE = re.compile(rf"({IDENTIFIER})\s*<\s*(\d+)\s*>")
_OPERAND = re.compile(r"(?:\{[^{}]*\}|\[[^][]*\]|[^,])+")
_TEMPLATE = re.compile(r'asm(?:__)?[\w\s]*\((?:\s*"(?:\\.|[^"\\\n])*"|\s*\n# \d.*\n)+\s*:')
_REGISTER = re.compile(r"%%|%(?=[A-Za-z_]\D)")
_TYPE = re.compile(r"pred|[bsuf]\d+(x2)?|bf16(x2)?|tf32|u?e\dm\d(x2)?")


class UnsupportedError(Exception):
    """Its text completes "the PTX instruction ..."."""


@dataclass(frozen=True)
class Instruction:
    #: Such as `ld.global.v2.f32`.
    opcode: str
    operands: tuple[str, ...]
    #: The predicate after `@`.
    guard: str | None = None

    @property
    def name(self) -> str:
        return self.opcode.partition(".")[0]

    @property
    def types(self) -> list[str]:
        return [each for each in self.opcode.split(".")[1:] if _TYPE.fullmatch(each)]

    @property
    def modifiers(self) -> list[str]:
        return [each for each in self.opcode.split(".")[1:] if not _TYPE.fullmatch(each)]


@dataclass(frozen=True)
class Register:
    name: str
    type: str


@dataclass(frozen=True)
class Label:
    name: str


@dataclass(frozen=True)
class Block:
    """Its registers and labels hide those outside it."""

    statements: tuple["Instruction | Register | Label | Block", ...]


def with_registers_escaped(source: str) -> str:
    """nvcc takes `%laneid` in an `asm` statement with operands, where clang needs `%%laneid`."""
    return _TEMPLATE.sub(lambda found: _REGISTER.sub("%%", found[0]), source)


def parse(text: str) -> Block:
    return _block(_PIECE.finditer(_COMMENT.sub(" ", text)))


def split_operands(text: str) -> tuple[str, ...]:
    return tuple(filter(None, (each.strip() for each in _OPERAND.findall(text))))


def _block(pieces: Iterator[re.Match[str]]) -> Block:
    found: list[Instruction | Register | Label | Block] = []
    for piece in pieces:
        brace, label, text = piece.groups()
        if brace == "}":
            break
        if brace:
            found.append(_block(pieces))
        elif label:
            found.append(Label(label))
        elif declared := _DECLARATION.fullmatch(text):
            found += [Register(name, declared[1]) for name in _declared_names(declared[2])]
        elif parts := _INSTRUCTION.fullmatch(text):
            found.append(Instruction(parts[2], split_operands(parts[3]), parts[1]))
        elif text:
            found.append(Instruction(text.split()[0], ()))
    return Block(tuple(found))


def _declared_names(text: str) -> Iterator[str]:
    for each in split_operands(text):
        if many := _RANGE.fullmatch(each):
            yield from (f"{many[1]}{number}" for number in range(int(many[2])))
        else:
            yield each
