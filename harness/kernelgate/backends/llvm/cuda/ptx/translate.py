"""Turns a piece of inline PTX into the body of a C++ function, which calls native/ptx/."""

import re
import struct
from collections import ChainMap
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from kernelgate.backends.llvm.cuda.ptx.instructions import Form, form_of
from kernelgate.backends.llvm.cuda.ptx.syntax import (
    IDENTIFIER,
    Block,
    Instruction,
    Label,
    Register,
    UnsupportedError,
    parse,
    split_operands,
)

#: The modifiers that are not just their own names in `Modifier` of registers.hpp.
_MEANINGS = {
    **{f"r{each}i": f"R{each.upper()} INTEGRAL" for each in "nzmp"},
    **{"ne": "LT GT", "le": "LT EQ", "ge": "GT EQ", "ls": "LT EQ", "hs": "GT EQ"},
    **{"equ": "EQ NAN", "ltu": "LT NAN", "gtu": "GT NAN", "num": "LT EQ GT"},
    **{"neu": "LT GT NAN", "leu": "LT EQ NAN", "geu": "GT EQ NAN"},
    **{"acq_rel": "ACQUIRE RELEASE", "cluster": "CTA"},  # A cluster is one block.
    **{"shared::cta": "SHARED", "shared::cluster": "SHARED"},
}
#: These say nothing that the function's name does not, or are hints for caches.
_NO_MEANING = re.compile(
    r"sync|aligned|weak|gpu|sys|gl|sc|c[agsv]|lu|nc|w[bt]|L[12].*|noftz|full|wrap|r|idx|param|cas"
    r"|async|bulk|mbarrier.*|proxy|alias|prefetch|fractional|\w+_(group|all|wait|count)|init|inval"
    r"|noComplete|warp|red|load|store|mma|m\d+n\d+(k\d+)?|[vx]\d"
)
_SHAPE = re.compile(r"\.m(\d+)n(\d+)k(\d+)")
_COUNT = re.compile(r"\.[vx](\d)\b")
_VIDEO = re.compile(r"v([a-z]+)([24])")
_INTEGER = re.compile(r"(?:[-+*~|&()\s]|<<|>>|\b(?:0[xX][\da-fA-F]+|0[bB][01]+|\d+)U?\b)+")
_DECIMAL = re.compile(r"-?(?:\d+\.\d*|\.\d+|\d+(?=[eE]))(?:[eE][-+]?\d+)?")
_EXACT_FLOAT = re.compile(r"0[fF]([\da-fA-F]{8})|0[dD]([\da-fA-F]{16})")
_ADDRESS = re.compile(rf"\[\s*({IDENTIFIER})\s*([-+].*)?\]", re.DOTALL)
_REGISTER_TYPE = re.compile(r"[bsuf](8|16|32|64)|(b?f16x2)")
_INDICES = {"tid": "threadIdx", "ntid": "blockDim", "ctaid": "blockIdx", "nctaid": "gridDim"}
_SPECIAL_REGISTERS = {
    **{f"%{name}.{axis}": f"{own}.{axis}" for name, own in _INDICES.items() for axis in "xyz"},
    **{f"%lanemask_{each}": f"lanes_{each}()" for each in ("eq", "lt", "le", "gt", "ge")},
    **{"%envreg0": "0u", "%envreg1": "workspace() >> 32", "%envreg2": "u32(workspace())"},
    **dict.fromkeys(("%clock", "%clock64", "%globaltimer"), "cuda::read_clock()"),
    **{"%laneid": "cuda::lane", "%warpid": "warp_number()", "%nwarpid": "64u", "WARP_SZ": "32u"},
    **{"%smid": "0u", "%nsmid": "1u"},  # One block runs at a time.
    "%dynamic_smem_size": "dynamic_shared_size()",
    "%reserved_smem_offset_1": "reserved_shared()",
}


class RefusalError(Exception):
    """Says what cannot run, and why."""


def translate(text: str, operands: Mapping[str, str], sm: int | None) -> list[str]:
    """`operands` has the C++ variable of each `%0`. The line is `at`. Raises `RefusalError`."""
    translator = _Translator(sm)
    body = list(translator.block(parse(text), ChainMap(dict(operands), _SPECIAL_REGISTERS)))
    return [*translator.declarations, *body]


class _Translator:
    def __init__(self, sm: int | None) -> None:
        self._sm = sm
        self._count = 0
        #: They come first, since C++ lets no jump pass one.
        self.declarations: list[str] = []

    def block(self, block: Block, outer: ChainMap[str, str]) -> Iterator[str]:
        names = outer.new_child()
        for each in block.statements:
            if isinstance(each, Label):
                names[f"{each.name}:"] = self._fresh("label")
        for each in block.statements:
            match each:
                case Block():
                    yield from self.block(each, names)
                case Label():
                    yield f"{names[f'{each.name}:']}:;"
                case Register():
                    names[each.name] = self._fresh("r")
                    self.declarations.append(f"{_storage(each.type)} {names[each.name]}{{}};")
                case Instruction() if each.opcode != ".pragma":
                    if each.name == "llvm":
                        raise RefusalError(f"the built-in {each.opcode} is not supported on llvm")
                    try:
                        yield _Statement(_spelt_out(each), names, self._sm).text()
                    except UnsupportedError as why:
                        raise RefusalError(f"the PTX instruction {each.opcode} {why}") from None

    def _fresh(self, stem: str) -> str:
        self._count += 1
        return f"{stem}{self._count}"


def _storage(type_name: str) -> str:
    if type_name == "pred":
        return "bool"
    if not (found := _REGISTER_TYPE.fullmatch(type_name)):
        raise RefusalError(f"a PTX register of type .{type_name} is not supported on llvm")
    return f"u{found[1] or 32}"


def _spelt_out(instruction: Instruction) -> Instruction:
    """With the types that `wmma.mma` leaves out, and without the operand of a cache policy."""
    opcode, types = instruction.opcode, instruction.types
    if opcode.startswith("wmma.mma") and len(types) == 2:
        opcode = opcode.replace(f".{types[0]}", f".{types[0]}.f16.f16", 1)
    hinted = "L2::cache_hint" in instruction.modifiers
    return replace(
        instruction, opcode=opcode, operands=instruction.operands[: -1 if hinted else None]
    )


class _Statement:
    def __init__(self, instruction: Instruction, names: Mapping[str, str], sm: int | None) -> None:
        self._instruction = instruction
        self._names = names
        self._sm = sm
        self._types = instruction.types

    def text(self) -> str:
        guard = self._instruction.guard
        return f"{f'if ({self._value(guard, _PREDICATE)}) ' if guard else ''}{{ {self._action()} }}"

    def _action(self) -> str:
        instruction, operands = self._instruction, self._instruction.operands
        if instruction.name == "bra" and len(operands) == 1:
            return f"goto {self._named(f'{operands[0]}:')};"
        form = form_of(instruction, self._sm)
        if instruction.name == "mov" and len(operands) == 2 and "{" in "".join(operands):
            return self._repacked(*operands)
        kinds = form.operands.split()
        if kinds[:1] != ["d"]:
            return f"{self._call(form, kinds, operands)};"
        if not operands:
            raise UnsupportedError("has no destination")
        return self._assigned(operands[0], self._call(form, kinds[1:], operands[1:]))

    def _call(self, form: Form, kinds: Sequence[str], sources: Sequence[str]) -> str:
        given = [each for each in kinds if each != "@"]
        if not sum(not each.endswith("?") for each in given) <= len(sources) <= len(given):
            raise UnsupportedError("is not supported on llvm with that number of operands")
        typed = [(each, kind.rstrip("?")) for each, kind in zip(sources, given, strict=False)]
        if form.name in ("atom", "red", "mov") or not any(
            each.endswith("x2") for each in self._types
        ):
            arguments = ["at"] * ("@" in kinds) + [self._source(*each) for each in typed]
            return f"{self._function(form, self._types)}({', '.join(arguments)})"
        return self._in_halves(form, typed)

    def _in_halves(self, form: Form, typed: Sequence[tuple[str, str]]) -> str:
        """An instruction on pairs acts on each half."""
        types = [each.removesuffix("x2") for each in self._types]
        if form.name == "set" and types[0] in ("u32", "s32"):
            types[0] = "u16"

        def half(which: int) -> str:
            if not self._types[-1].endswith("x2"):  # The first of two floats becomes the high half.
                arguments = [self._source(*typed[1 - which])]
            else:
                arguments = [
                    f"part<{types[-1]}>({self._value(operand, 'u64')}, {which})"
                    if kind == "T"
                    else self._source(operand, kind)
                    for operand, kind in typed
                ]
            return f"{self._function(form, types)}({', '.join(arguments)})"

        return f"pair({half(0)}, {half(1)})"

    def _function(self, form: Form, types: Sequence[str]) -> str:
        instruction = self._instruction
        name = form.function.format(instruction.name) or instruction.name
        modifiers = [
            word
            for each in instruction.modifiers
            if not _NO_MEANING.fullmatch(each)
            for word in _MEANINGS.get(each, each.upper()).split()
        ]
        more = list(types)
        if video := _VIDEO.fullmatch(name):
            name, more = "video", [f"Video::{video[1]}", video[2], *types]
        elif shape := _SHAPE.search(instruction.opcode):
            more.append(f"Shape<{', '.join(shape.groups())}>")
        elif name in ("ld", "ldmatrix"):
            more.append(count[1] if (count := _COUNT.search(instruction.opcode)) else "1")
        arguments = ", ".join([f"With<{', '.join(modifiers)}>", *more])
        return f"ptx::{name}<{arguments}>"

    def _source(self, operand: str, kind: str) -> str:
        if kind.startswith("["):
            return self._address(operand, kind[1:-1])
        if kind == "any":
            return self._value(operand, _PREDICATE) if "!" in operand else self._raw(operand, "u32")
        type_name = self._type(kind.strip("{}"))
        if not kind.startswith("{"):
            return self._value(operand, type_name)
        if self._instruction.name.endswith("mma"):  # Its elements come packed in registers.
            type_name = type_name if type_name in ("f32", "f64") else "u32"
        values = [self._value(each, type_name) for each in _elements(operand)]
        return f"Array<{type_name}, {len(values)}>{{{', '.join(values)}}}"

    def _type(self, kind: str) -> str:
        if kind.isdigit():
            return self._types[int(kind)]
        if kind == "W" and "wide" in self._instruction.modifiers:
            return f"{self._types[-1][0]}{2 * int(self._types[-1][1:])}"
        return self._types[-1] if kind in ("T", "W") else kind

    def _address(self, operand: str, space: str) -> str:
        if not (found := _ADDRESS.fullmatch(operand)):
            raise UnsupportedError(f"is not supported on llvm with the address {operand}")
        modifiers = [space] if space else self._instruction.modifiers
        function = "shared_address" if any("shared" in each for each in modifiers) else "address"
        offset = self._raw((found[2] or "0").removeprefix("+").strip(), "s64")
        return f"{function}({self._named(found[1])}, {offset})"

    def _value(self, operand: str, type_name: str) -> str:
        if operand.startswith("!"):
            return f"!{self._value(operand[1:].strip(), _PREDICATE)}"
        return f"get<{type_name}>({self._raw(operand, type_name)})"

    def _raw(self, operand: str, type_name: str) -> str:
        """A register, or a number that has the bits of a literal."""
        if exact := _EXACT_FLOAT.fullmatch(operand):
            if type_name != ("f64" if exact[1] else "f32"):
                return f"0x{exact[1] or exact[2]}ul"
            (number,) = struct.unpack(">f" if exact[1] else ">d", bytes.fromhex(operand[2:]))
            return _float_literal(repr(number), type_name)
        if _DECIMAL.fullmatch(operand):
            return _float_literal(operand, type_name)
        if _INTEGER.fullmatch(operand):
            text = re.sub(r"(\w+?)U?\b", r"\1ul", operand)
            return _float_literal(f"s64({text})", type_name) if type_name in _FLOATS else text
        return self._named(operand)

    def _named(self, name: str) -> str:
        if name not in self._names:
            raise UnsupportedError(f"is not supported on llvm with the operand {name.rstrip(':')}")
        return self._names[name]

    def _assigned(self, destination: str, value: str) -> str:
        if "|" in destination:
            targets = dict(zip((".value", ".flag"), destination.split("|"), strict=False))
        elif destination.startswith("{") and len(elements := _elements(destination)) > 1:
            targets = {f"[{number}]": each for number, each in enumerate(elements)}
        else:
            targets = {"": destination.strip("{}")}
        puts = [
            f"put({self._named(each.strip())}, result{part});"
            for part, each in targets.items()
            if each.strip() != "_"
        ]
        return " ".join([f"const auto result = {value};", *puts])

    def _repacked(self, destination: str, source: str) -> str:
        parts = _elements(source if source.startswith("{") else destination)
        piece = f"u{int(self._types[0][1:]) // len(parts)}"
        if source.startswith("{"):
            values = ", ".join(self._value(each, piece) for each in parts)
            return self._assigned(destination, f"joined({values})")
        whole = self._value(source, self._types[0])
        return self._assigned(destination, f"get<Array<{piece}, {len(parts)}>>({whole})")


_PREDICATE = "pred"
_FLOATS = ("f32", "f64")


def _float_literal(text: str, type_name: str) -> str:
    text = text.replace("inf", "__builtin_inf()").replace("nan", '__builtin_nan("")')
    return f"{'double' if type_name.endswith('64') else 'float'}({text})"


def _elements(operand: str) -> Sequence[str]:
    return split_operands(operand.strip("{}"))
