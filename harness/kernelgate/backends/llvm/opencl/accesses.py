"""Makes a module's accesses to vectors in memory those that its source makes.

For `p[i].x` clang loads the whole vector, and to set it, stores the whole vector again. The checks
would see races and uninitialised reads in lanes that the source never names.
"""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from kernelgate.backends.llvm.ir import LOCAL_TAG, LOCATION, Function, operands, size_of
from kernelgate.backends.llvm.references import FUNCTION

_LOAD = re.compile(r"  (%\S+) = load (volatile )?<(\d+) x (\w+)>, ptr (.*), align (\d+)(.*)")
_ACCESS = re.compile(
    r"(  (?:%\S+ = load|store) (?:volatile )?(<\d+ x \w+>|\w+)[, ].*?ptr (.*), align )(\d+)(.*)"
)
#: Those that hold no struct, which might be packed.
_PLAIN_LOCAL = re.compile(rf"^(@\S*{LOCAL_TAG}\S*) = [^%\n]*$", re.MULTILINE)


def as_the_source_accesses(module: str, checked: bool) -> str:
    arrays = set(_PLAIN_LOCAL.findall(module)) if checked else set()

    def rewritten(found: re.Match[str]) -> str:
        body = found[2].split("\n")
        if any(each in found[2] for each in arrays):
            body = list(_aligned_as_cast(Function(found[1], body), arrays))
        if "load <" in found[2] or "load volatile <" in found[2]:
            body = list(_by_lanes(Function(found[1], body)))
        return "\n".join([found[1], *body]) + "}"

    return FUNCTION.sub(rewritten, module)


def _aligned_as_cast(function: Function, arrays: set[str]) -> Iterator[str]:
    """clang sees through `*(local float4 *)&tile[i]`, and assumes only a float's alignment."""
    for line in function.body:
        access = _ACCESS.fullmatch(line)
        if access and function.origins(access[3]) <= arrays:
            natural = 1 << (int(size_of(access[2])) - 1).bit_length()
            yield f"{access[1]}{max(natural, int(access[4]))}{access[5]}"
        else:
            yield line


@dataclass(frozen=True)
class _Vector:
    """One that is loaded from memory."""

    name: str
    volatile: str
    width: int
    lane: str
    pointer: str
    alignment: int

    @property
    def type(self) -> str:
        return f"<{self.width} x {self.lane}>"

    def address(self, index: str) -> tuple[str, str, str]:
        """A free name, the line that finds the lane, and the operands of an access to it."""
        number, size = index.split()[-1], int(size_of(self.lane))
        own = f"%kg.{self.name[1:]}.{number.removeprefix('%')}"
        alignment = math.gcd(self.alignment, size * (int(number) if number.isdigit() else 1))
        found = f"  {own}.at = getelementptr {self.lane}, ptr {self.pointer}, {index}"
        return own, found, f"ptr {own}.at, align {alignment}"

    def loads(self, indices: Sequence[str], place: str) -> Iterator[str]:
        """Defines its name, with only these lanes."""
        so_far = "poison"
        for index in indices:
            own, found, address = self.address(index)
            made = self.name if index == indices[-1] else own
            yield found
            yield f"  {own}.value = load {self.volatile}{self.lane}, {address}{place}"
            yield f"  {made} = insertelement {self.type} {so_far}, {self.lane} {own}.value, {index}"
            so_far = made

    def stores(self, value: str, indices: Sequence[str], place: str) -> Iterator[str]:
        for index in indices:
            own, found, address = self.address(index)
            yield found
            yield f"  {own}.value = extractelement {value}, {index}"
            yield f"  store {self.volatile}{self.lane} {own}.value, {address}{place}"

    @property
    def unread(self) -> str:
        return f"  {self.name} = bitcast {self.type} zeroinitializer to {self.type}"


def _by_lanes(function: Function) -> Iterator[str]:
    # An unnamed value has a number that is defined once, so equal lines are the same instruction.
    replaced: dict[str, list[str]] = {}
    for line in function.body:
        if load := _LOAD.fullmatch(line):
            name, volatile, width, lane, pointer, alignment, _ = load.groups("")
            if not function.definitions.get(pointer, "").startswith("alloca "):
                vector = _Vector(name, volatile, int(width), lane, pointer, int(alignment))
                replaced |= _narrowed(vector, line, function.users)
        yield from replaced.get(line, [line])


def _narrowed(vector: _Vector, load: str, users: Mapping[str, list[str]]) -> dict[str, list[str]]:
    """The lines that take the place of the load, and of its one use or the store after that."""
    uses = users.get(vector.name, [])
    if not uses:  # As for `p[i].wzyx = v`.
        return {} if vector.volatile else {load: [vector.unread]}
    result, _, instruction = uses[0].strip().partition(" = ")
    opcode, _, rest = instruction.partition(" ")
    parts = operands(LOCATION.sub("", rest))
    if len(uses) > 1 or parts[0] != f"{vector.type} {vector.name}":
        return {}
    if opcode == "extractelement":  # An index may be computed after the load.
        reading = vector.loads(parts[1:2], _place(load))
        if "%" in parts[1]:
            own = f"%kg.{vector.name[1:]}"
            lines = [re.sub(rf"^  {vector.name} =", f"  {own} =", each) for each in reading]
            use = uses[0].replace(parts[0], f"{vector.type} {own}", 1)
            return {load: [vector.unread], uses[0]: [*lines, use]}
        return {load: list(reading)}
    if opcode == "insertelement":
        written = parts[2:3]
    elif opcode == "shufflevector":
        mask = _mask(parts[2])
        kept = [each for each in mask if each is not None and each < vector.width]
        in_place = len(mask) == vector.width and all(mask[each] == each for each in kept)
        written = [f"i64 {i}" for i in range(vector.width) if i not in kept] * in_place
    else:
        return {}
    after = users.get(result, [])
    stored = f"{vector.type} {result}"
    storing = f"  store {vector.volatile}{stored}, ptr {vector.pointer}, "
    if written and len(after) == 1 and after[0].startswith(storing):
        return {
            load: [vector.unread],
            after[0]: list(vector.stores(stored, written, _place(after[0]))),
        }
    if opcode == "shufflevector" and 0 < len(set(kept)) < vector.width:
        return {load: list(vector.loads([f"i64 {i}" for i in sorted(set(kept))], _place(load)))}
    return {}


def _mask(operand: str) -> list[int | None]:
    width, _, lanes = operand[1:].partition(" x i32> ")
    if lanes == "zeroinitializer":
        return [0] * int(width)
    return [int(each) if each.isdigit() else None for each in re.findall(r"i32 (\w+)", lanes)]


def _place(line: str) -> str:
    return found[0] if (found := LOCATION.search(line)) else ""
