"""Reading the text of LLVM IR, as far as this backend needs to."""

import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

NAME = r'[%@](?:"[^"]*"|[-\w.$]+)'
#: The line that starts a block.
LABEL = re.compile(r"([-\w.$]+):")
#: How the functions start that unpack kernels' arguments.
ENTRY = "@kg.entry."
#: The `abi_tag` of KG_SHARED, as C++ mangles it.
LOCAL_TAG = "B8kg_local"
_NAMES = re.compile(NAME)
_PUNCTUATION = re.compile(r'"[^"]*"|[][(){}<>,]')
_NESTING = re.compile(r'["(\[{<]')
_NODE = re.compile(r"\n!(\d+) = (?:distinct )?!DI\w+\((.*)\)")
FIELD = re.compile(r'(\w+): (?:"([^"]*)"|!?(\w+))')
LOCATION = re.compile(r", !dbg !(\d+)")
_ESCAPE = re.compile(rb"\\([0-9A-F]{2}|\\)")
_SCALAR = re.compile(r"(?:<(\d+) x )?(?:i(\d+)|(half|bfloat|float|double|ptr))>?")
_BITS = {"half": 16, "bfloat": 16, "float": 32, "double": 64, "ptr": 64}


def operands(text: str) -> list[str]:
    """The parts between the commas that lie outside all brackets, up to one that closes."""
    if not _NESTING.search(text) and ")" not in text:
        return text.split(", ")
    parts, depth, start = [], 0, 0
    for mark in _PUNCTUATION.finditer(text):
        depth += (mark[0] in "([{<") - (mark[0] in ")]}>")
        if depth < 0 or (mark[0] == "," and not depth):
            parts.append(text[start : mark.start()].strip())
            start = mark.end()
            if depth < 0:
                return parts
    return [*parts, text[start:].strip()]


def leading_type(text: str) -> str:
    """The type that a typed value starts with."""
    depth = 0
    for mark in re.finditer(r'"[^"]*"|[][{}<> ]', text):
        depth += (mark[0] in "[{<") - (mark[0] in "]}>")
        if mark[0] == " " and not depth:
            return text[: mark.start()]
    return text


def size_of(type_name: str) -> str:
    """The bytes that a load or store of this type touches, as an IR constant."""
    if scalar := _SCALAR.fullmatch(type_name):
        bits = int(scalar[1] or 1) * (int(scalar[2]) if scalar[2] else _BITS[scalar[3]])
        return str((bits + 7) // 8)
    return f"ptrtoint (ptr getelementptr ({type_name}, ptr null, i64 1) to i64)"


@dataclass(frozen=True)
class Frame:
    file: str
    line: int
    column: int
    function: str


class DebugInfo:
    def __init__(self, module: str) -> None:
        self._nodes: dict[str, str] = dict(_NODE.findall(module))
        self._frames: dict[str, tuple[Frame, ...]] = {}
        self._scopes: dict[str, tuple[str, str]] = {}

    def frames(self, instruction: str) -> tuple[Frame, ...]:
        """Where it stands, innermost first, through inlined calls. Empty if that was lost."""
        location = LOCATION.search(instruction)
        return self._frames_at(location[1]) if location else ()

    def is_implicit(self, header: str) -> bool:
        """Whether the compiler wrote the function that starts so, as it does a struct's `=`."""
        number = re.search(r" !dbg !(\d+)", header)
        return not number or "DIFlagArtificial" in self._nodes[number[1]]

    def _frames_at(self, number: str) -> tuple[Frame, ...]:
        if number not in self._frames:
            place = self._fields(number)
            file, function = self._scope(place["scope"])
            line, column = int(place["line"]), int(place.get("column", 0))
            outer = self._frames_at(place["inlinedAt"]) if "inlinedAt" in place else ()
            self._frames[number] = (Frame(file, line, column, function), *outer)
        return self._frames[number]

    def _scope(self, number: str) -> tuple[str, str]:
        """Its file and its function."""
        if number not in self._scopes:
            scope = self._fields(number)
            file = self._fields(scope["file"]) if "file" in scope else {}
            path = str(Path(file.get("directory", ""), file.get("filename", "")))
            self._scopes[number] = unescaped(path), scope.get("name", "")
        return self._scopes[number]

    def _fields(self, number: str) -> dict[str, str]:
        return {key: text or word for key, text, word in FIELD.findall(self._nodes[number])}


def unescaped(text: str) -> str:
    raw = _ESCAPE.sub(
        lambda it: b"\\" if it[1] == b"\\" else bytes([int(it[1], 16)]), text.encode()
    )
    return raw.decode(errors="surrogateescape")


@dataclass(frozen=True)
class Function:
    #: Its line that starts with `define`.
    header: str
    body: list[str]

    @cached_property
    def name(self) -> str:
        return next(it[0] for it in _NAMES.finditer(self.header) if it[0].startswith("@"))

    @cached_property
    def parameters(self) -> dict[str, str]:
        """Each one's type and attributes, by its name."""
        listed = operands(self.header.partition(f"{self.name}(")[2])
        return {each.rpartition(" ")[2]: each for each in listed}

    @cached_property
    def definitions(self) -> dict[str, str]:
        """The instruction that gives each value."""
        parts = (line.strip().partition(" = ") for line in self.body if line.startswith("  %"))
        return {name: instruction for name, _, instruction in parts}

    @cached_property
    def users(self) -> dict[str, list[str]]:
        """The instructions that use each value, but for those that only describe it."""
        found: dict[str, list[str]] = {}
        for line in self.body:
            if "#dbg_" not in line and "@llvm.dbg." not in line:
                for name in _NAMES.findall(line)[line.startswith("  %") :]:
                    found.setdefault(name, []).append(line)
        return found

    def origins(self, pointer: str) -> set[str]:
        """The values that a pointer may have been computed from."""
        found, seen, pending = set(), set(), [pointer]
        while pending:
            if (value := pending.pop()) in seen:
                continue
            seen.add(value)
            instruction = self.definitions.get(value, value)
            if instruction.startswith("getelementptr"):
                inside = instruction if value.startswith("%") else instruction.partition("(")[2]
                pending.append(operands(inside)[1].removeprefix("ptr "))
            elif instruction.startswith("phi "):
                pairs = operands(instruction[instruction.index("[") :])
                pending += [operands(each[1:])[0] for each in pairs if each.startswith("[")]
            elif instruction.startswith("select "):
                pending += [each.removeprefix("ptr ") for each in operands(instruction)[1:3]]
            elif value not in ("poison", "undef"):
                found.add(value)
        return found
