"""Replaces a module's inline PTX and NVVM intrinsics by calls of generated C++.

That C++ is optimised and checked with the module, so its accesses have the user's lines.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from kernelgate.backends.llvm.cuda.lockstep import IN_STEP
from kernelgate.backends.llvm.cuda.ptx.intrinsics import as_ptx
from kernelgate.backends.llvm.cuda.ptx.translate import RefusalError, translate
from kernelgate.backends.llvm.gpu import Gpu
from kernelgate.backends.llvm.ir import (
    LABEL,
    LOCATION,
    NAME,
    DebugInfo,
    Frame,
    leading_type,
    operands,
    unescaped,
)
from kernelgate.backends.llvm.pipeline import NATIVE, Cpp
from kernelgate.backends.llvm.references import FUNCTION

#: An empty statement with no operands only holds the optimiser back, and can stay.
_CALL = re.compile(
    rf"^  (?:({NAME}) = )?(?:tail )?call "
    r"(?:(?:contract|fast|n[a-z]+|afn|arcp|reassoc|range\(.*?\)) )*"
    r'([^@"\n]*?) (?:asm (?:\w+ )*(?!"", "(?:~\{\w+\},?)*")"([^"]*)", "([^"]*)"'
    r"|@llvm\.nvvm\.([\w.]+))\((.*)",
    re.MULTILINE,
)
_DECLARATION = re.compile(r"^declare .*@llvm\.nvvm\..*", re.MULTILINE)
_REFERENCE = re.compile(r"\$(?:(\$)|(\d+)|\{(\d+):\w\}|\{:uid\})")
_CPP_TYPES = {
    **{"i1": "bool", "i8": "u8", "i16": "u16", "i32": "u32", "i64": "u64", "ptr": "char *"},
    **{"float": "float", "double": "double", "half": "u16", "<2 x half>": "u32"},
}
#: C++ takes these as integers.
_AS_BITS = {"half": "i16", "<2 x half>": "i32"}
_TAKES_NO_MASK = re.compile(r"\b(?:activemask|(?:shfl|vote)\.(?![\w.]*sync))")
_PRELUDE = "#include <ptx/all.hpp>\n"


@dataclass(frozen=True)
class _Piece:
    """An `asm` statement or an intrinsic, apart from its operands' values."""

    #: Its operands are `%0`, `%1` and so on: the results, and then the arguments.
    text: str
    results: tuple[str, ...]
    arguments: tuple[str, ...]
    #: For each result that is also read, the argument that it starts as.
    tied: tuple[tuple[int, int], ...]


def lower_ptx(module: str, gpu: Gpu | None) -> tuple[str, Cpp | None]:
    """The module without PTX, and the C++ that it calls instead."""
    if not _CALL.search(module):
        return module, None
    lowering = _Lowering(module, gpu)
    module = FUNCTION.sub(lowering.function, _DECLARATION.sub("", module))
    # The checks must not take this text for the user's.
    text = [f"#line 1 {_quoted(str(NATIVE / 'ptx/generated.cpp'))}", "namespace kg::ptx {"]
    support = Cpp(_PRELUDE, "\n".join([*text, *lowering.definitions, "}\n"]))
    return "\n".join([module, *lowering.declarations, ""]), support


class _Lowering:
    def __init__(self, module: str, gpu: Gpu | None) -> None:
        self._gpu = gpu
        self._debug = DebugInfo(module)
        self._functions: dict[_Piece, str] = {}
        self._files: dict[str, str] = {}
        self.declarations: list[str] = []
        self.definitions: list[str] = []

    def function(self, found: re.Match[str]) -> str:
        first: list[str] = []

        def lowered(call: re.Match[str]) -> str:
            slot = f"%kg.ptx.{call.start()}"
            if call[1]:
                first.append(f"  {slot} = alloca {call[2]}, align 8")
            return "\n".join(self._call(call, slot))

        lines = _CALL.sub(lowered, found[2]).split("\n")
        start = bool(LABEL.match(lines[0]))
        return "\n".join([found[1], *lines[:start], *first, *lines[start:]]) + "}"

    def _call(self, call: re.Match[str], slot: str) -> Iterator[str]:
        result, returned, text, constraints, intrinsic, rest = call.groups()
        given = [(leading_type(each), each) for each in operands(rest) if each]
        values = [_value(*each) for each in given]
        results = tuple(operands(returned.strip("{ }"))) if result else ()
        arguments = tuple(kind for kind, _ in given)
        if intrinsic:
            piece = _Piece(as_ptx(intrinsic, len(results), len(given)), results, arguments, ())
        else:
            piece = _statement(unescaped(text), constraints, results, arguments, values)
        location = found[0] if (found := LOCATION.search(rest)) else ""
        passed = [f"ptr {slot if result else 'null'}"]
        for number, (kind, value) in enumerate(zip(arguments, values, strict=True)):
            if kind in _AS_BITS:
                yield f"  {slot}.{number} = bitcast {kind} {value} to {_AS_BITS[kind]}"
                passed.append(f"{_AS_BITS[kind]} {slot}.{number}")
            elif kind in _CPP_TYPES:
                passed.append(f"{_parameter(kind)} {value}")
        frame = next(iter(self._debug.frames(call[0])), Frame("", 0, 0, ""))
        passed += [f"ptr {self._file(frame.file)}", f"i32 {frame.line}"]
        yield f"  call void @{self._defined(piece)}({', '.join(passed)}){location}"
        if result:
            yield f"  {result} = load {returned}, ptr {slot}, align 8{location}"

    def _defined(self, piece: _Piece) -> str:
        if piece in self._functions:
            return self._functions[piece]
        stem = IN_STEP if _TAKES_NO_MASK.search(piece.text) else "kg_ptx_"
        name = self._functions[piece] = f"{stem}{len(self._functions)}"
        known = {n: kind for n, kind in enumerate(piece.arguments) if kind in _CPP_TYPES}
        types = ", ".join(["ptr", *map(_parameter, known.values()), "ptr", "i32"])
        self.declarations.append(f"declare hidden void @{name}({types})")
        parameters = "".join(f"{_CPP_TYPES[kind]} in{n}, " for n, kind in known.items())
        try:
            body = self._body(piece)
        except RefusalError as refusal:
            body = [f"cuda::fail({_quoted(str(refusal))}, at);"]
        self.definitions += [
            f'extern "C" [[gnu::always_inline]] void {name}(void *results, {parameters}'
            "const char *file, int line) {",
            "const Place at(file, line);",
            *body,
            "}",
        ]
        return name

    def _body(self, piece: _Piece) -> list[str]:
        gpu, count, tied = self._gpu, len(piece.results), dict(piece.tied)
        if gpu and gpu.is_amd and (words := piece.text.split()):
            raise RefusalError(f"inline assembly ({words[0]}) is not supported for {gpu.name}")
        for kind in (*piece.results, *piece.arguments):
            if kind not in _CPP_TYPES:
                raise RefusalError(f"an operand of type {kind} in PTX is not supported on llvm")
        names = {f"%{n}": f"out{n}" for n in range(count)}
        names |= {f"%{count + n}": f"in{n}" for n in range(len(piece.arguments))}
        sm = gpu.version.major * 10 + gpu.version.minor if gpu else None
        types = [_CPP_TYPES[each] for each in piece.results]
        members = " ".join(f"{kind} out{n};" for n, kind in enumerate(types))
        outs = ", ".join(f"out{n}" for n in range(count))
        return [
            f"struct Results {{ {members} }};",
            *(f"{kind} out{n}{{}};" for n, kind in enumerate(types)),
            *(f"put(out{n}, in{argument});" for n, argument in tied.items()),
            *translate(piece.text, names, sm),
            *([f"*static_cast<Results *>(results) = {{{outs}}};"] if count else []),
        ]

    def _file(self, path: str) -> str:
        if path not in self._files:
            name = self._files[path] = f"@kg.ptx.file.{len(self._files)}"
            # As `__FILE__` spells it: the source's own name has no folder.
            spelt = path if path.count("/") > 1 else path.removeprefix("/")
            raw = spelt.encode(errors="surrogateescape") + b"\0"
            text = "".join(f"\\{each:02X}" for each in raw)
            self.declarations.append(f'{name} = private constant [{len(raw)} x i8] c"{text}"')
        return self._files[path]


def _statement(
    text: str,
    constraints: str,
    results: tuple[str, ...],
    arguments: tuple[str, ...],
    values: Sequence[str],
) -> _Piece:
    inputs = [each for each in constraints.split(",") if each and each[0] not in "=~"]
    constants = {
        len(results) + number: value
        for number, (constraint, value) in enumerate(zip(inputs, values, strict=False))
        if constraint in ("n", "i") and re.fullmatch(r"-?\d+", value)
    }

    def spelt(found: re.Match[str]) -> str:
        if number := found[2] or found[3]:
            return constants.get(int(number), f"%{number}")
        return found[1] or "_"

    tied = tuple((int(each), number) for number, each in enumerate(inputs) if each.isdigit())
    if "*" in constraints:
        arguments = tuple("in memory" if each == "ptr" else each for each in arguments)
    return _Piece(_REFERENCE.sub(spelt, text), results, arguments, tied)


def _value(kind: str, typed: str) -> str:
    return re.sub(r"^(?:noundef |immarg |zeroext |signext )*", "", typed.removeprefix(f"{kind} "))


def _parameter(kind: str) -> str:
    kind = _AS_BITS.get(kind, kind)
    return f"{kind} zeroext" if kind in ("i1", "i8", "i16") else kind


def _quoted(text: str) -> str:
    raw = text.encode(errors="surrogateescape")
    plain = b" ./_-,:"
    return '"{}"'.format(
        "".join(chr(b) if b in plain or bytes([b]).isalnum() else f"\\{b:03o}" for b in raw)
    )
