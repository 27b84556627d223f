"""Puts a call of native/checks/memory.cpp before each access in a program's LLVM IR.

clang's own sanitizers would do some of this, but they tell their runtime neither the alignment
that an access assumes, nor the value that it stores, nor the pointer that it started from.
"""

import re
import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum, IntFlag
from functools import cached_property

from kernelgate.backends.llvm import spins
from kernelgate.backends.llvm.ir import (
    ENTRY,
    LOCAL_TAG,
    NAME,
    DebugInfo,
    Frame,
    Function,
    leading_type,
    operands,
    size_of,
)
from kernelgate.backends.llvm.places import Place
from kernelgate.backends.llvm.references import FUNCTION

#: They keep the optimiser to accesses that the source makes, each with its own line.
FLAGS = (
    *("-fno-vectorize", "-fno-slp-vectorize", "-fno-unroll-loops", "-fno-discard-value-names"),
    # Or the store of a struct with an unset member would lose that part, and leave it unwritten.
    "-ftrivial-auto-var-init=pattern",
    # Only for its effect on the optimiser, which then adds no speculative load.
    "-fsanitize=thread",
    *(
        word
        for option in (
            "-tsan-instrument-memory-accesses=0",
            "-tsan-instrument-func-entry-exit=0",
            "-tsan-instrument-atomics=0",
            "-tsan-instrument-memintrinsics=0",
            "-simplifycfg-hoist-common=0",
            "-simplifycfg-sink-common=0",
            "-instcombine-code-sinking=0",  # Or a read moves into the `if` that uses its value.
            "-disable-loop-idiom-all",
        )
        for word in ("-mllvm", option)
    ),
)
#: The table of a program's variables: each one's address, size and size of an element.
VARIABLES = "kg_variables"
DYNAMIC_SHARED = "kg_dynamic_shared"

_VARIABLE = re.compile(
    rf"^({NAME}) = (?!external |appending )(?:\w+ )*?(?:global|constant) (.*)$", re.MULTILINE
)
#: A `__constant__` variable, as nvvm.py marks it.
_CONSTANT = re.compile(rf'^({NAME}) = .*, section "kg_constant"', re.MULTILINE)
#: C++ gives one to a static whose type has a constructor, as a `__shared__` one may.
_GUARD = "@_ZGV"
_INSTRUCTION = re.compile(
    rf"  (?:({NAME}) = )?(?:(?:tail |notail )?(call) [^@]*?({NAME})\("
    r"|(load|store|atomicrmw|cmpxchg|fence) (atomic |weak )?(volatile )?)(.*)"
)
_ORDERING = re.compile(
    r"( syncscope\S+)?( (unordered|monotonic|acquire|release|acq_rel|seq_cst))+$"
)
_ALIGN = re.compile(r"\balign (\d+)")
_POINTER = re.compile(rf"(?:getelementptr .*|inttoptr .*|{NAME}|null|undef|poison)$")
_RELEASES = re.compile(r" (release|acq_rel|seq_cst)\b")
_ACQUIRES = re.compile(r" (acquire|acq_rel|seq_cst)\b")
_ADDS = re.compile(r" = atomicrmw (volatile )?(add|sub) ")
#: The two ways to give an atomic or a fence the scope of its block, as threads.hpp tells.
_BLOCK_SCOPE = re.compile(r'syncscope\("(block|workgroup)"\)')
_BLOCK_FUNCTION = re.compile(r"(atomic\w+_block|\w+_in_block)(<.*)?")
#: The runtime's functions that must know where they were called from.
_FOLLOWED = re.compile(
    r"@_ZN2kg(8platform|4cuda|3ptx)\d+(barrier|meet_sub_group|copy_started|check_tile)E"
)
#: Those that give an address of the runtime's own.
_GIVES_ITS_OWN = re.compile(r"@_ZN2kg(8platform|4cuda)\d+(meet|barrier|named_barrier|parcel)")
#: CUB's merge sort loads the key after the last, from a slot that it keeps for that.
_READS_AHEAD = "/cub/block/block_merge_sort.cuh"
_SWAP_CALL = re.compile(r" call .*@_Z\w*(atomicCAS|atom(ic)?_cmpxchg)")
#: The C library's functions that write through a pointer. The last group has floats' sizes.
_LIBRARY_WRITERS = re.compile(r"@(?:frexpf?|remquof?|lgammaf?_r|(?:modf|sincos)f|(modf|sincos))")
#: So far apart, an index that strays from one local array misses the next.
_LOCAL_ALIGNMENT = 1 << 16
_DECLARATIONS = """
declare hidden void @kg_read(ptr, ptr, i64, i64)
declare hidden void @kg_write(ptr, ptr, i64, i64, ptr)
declare hidden void @kg_fill(ptr, ptr, i64, i64, i8 zeroext)
declare hidden void @kg_enter(i16 zeroext, i64)
declare hidden void @kg_leave(i64)
declare hidden void @kg_release(i32, i1 zeroext)
declare hidden void @kg_acquire(i1 zeroext)
declare hidden void @kg_count(i1 zeroext)
@kg.value = private global [1024 x i8] zeroinitializer, align 64
"""
_MOST_SITES = 1 << 15
_MOST_ALIGNMENT = 1 << 15
_BOTH_SPACES = 3


class Access(IntEnum):
    READ = 0
    #: Volatile, or atomic.
    FLAG_READ = 1
    WRITE = 2
    FLAG_WRITE = 3
    ATOMIC = 5
    #: Atomic only for its own block.
    BLOCK_ATOMIC = 7


class Trait(IntFlag):
    #: In a function of ours that was not inlined, so the user's line is that of its call.
    IN_HEADER = 1
    #: A read of a constant, or through a parameter that is only read. It needs no shadow memory.
    NEVER_WRITTEN = 2
    #: It may read a whole struct, padding included.
    MAY_BE_PADDED = 4
    #: It may be the piece of a struct's copy that has only padding.
    MAY_BE_PADDING = 8
    RESULT_USED = 16
    VOLATILE = 32
    #: A volatile write to an array on which the kernel also waits in a loop.
    SPUN_ON = 64
    #: Atomic only for its own block.
    IN_BLOCK = 128
    #: An atomic that does not read.
    ONLY_STORES = 256
    #: A library reads ahead, and ignores what nothing has written.
    READS_AHEAD = 512


@dataclass(frozen=True)
class Instrumented:
    text: str
    #: By the number that the runtime knows each under. The first is that of an unknown place.
    sites: list[Place]
    #: The symbols in the table `VARIABLES`.
    variables: list[str]


def instrument(module: str, is_users: Callable[[str], bool]) -> Instrumented:
    """`is_users` tells a user's file from our headers."""
    return _Module(module, is_users).instrumented()


class _Module:
    def __init__(self, text: str, is_users: Callable[[str], bool]) -> None:
        self.text = text
        self.is_users = is_users
        self.debug = DebugInfo(text)
        definitions = "".join(re.findall(r"\n@.*", text))
        self.variables = {
            name: leading_type(rest)
            for name, rest in _VARIABLE.findall(definitions)
            if not name.startswith((_GUARD, ENTRY))
        }
        self.constants = set(_CONSTANT.findall(definitions))
        self.kernel_table = "".join(re.findall(r"^@kg_kernels = .*", definitions, re.MULTILINE))
        self.defined = set(re.findall(rf"\ndefine [^@]*({NAME})\(", text))
        self._sites: dict[Place, int] = {(): 0}

    def instrumented(self) -> Instrumented:
        text = FUNCTION.sub(self._function, self.text)
        local = rf"(\n@\S*{LOCAL_TAG}\S* = .*, align )\d+"
        text = re.sub(local, rf"\g<1>{_LOCAL_ALIGNMENT}", text)
        rows = [
            f"{{ptr, i64, i64}} {{ptr {name}, i64 {size_of(kind)}, i64 {size_of(_element(kind))}}}"
            for name, kind in self.variables.items()
        ]
        table = f"@{VARIABLES} = constant [{len(rows)} x {{ptr, i64, i64}}] [{', '.join(rows)}]\n"
        names = [name[1:].strip('"') for name in self.variables]
        return Instrumented(text + _DECLARATIONS + table, list(self._sites), names)

    def _function(self, found: re.Match[str]) -> str:
        function = Function(found[1], found[2].split("\n"))
        if function.name.startswith(("@_ZN2kg4host", ENTRY)):  # It unpacks a kernel's arguments.
            return found[0]
        return "\n".join([function.header, *_Rewriter(self, function).lines()]) + "}"

    def site_number(self, frames: Sequence[Frame]) -> int:
        site = tuple((each.file, each.line) for each in frames)
        if len(self._sites) == _MOST_SITES:
            return self._sites.get(site, 0)
        return self._sites.setdefault(site, len(self._sites))


def _element(type_name: str) -> str:
    if array := re.fullmatch(r"\[\d+ x (.*)\]", type_name):
        return _element(array[1])
    if type_name.startswith("<{ "):  # An array whose initialiser leaves out many elements.
        return _element(operands(type_name.removeprefix("<{ "))[0])
    return type_name


def _site_word(number: int, access: Access, traits: Trait, alignment: int) -> int:
    return number | access << 16 | traits << 32 | min(alignment, _MOST_ALIGNMENT) << 48


def _alignment(text: str) -> int:
    found = _ALIGN.search(text)
    return int(found[1]) if found else 1


def _pointer(operand: str) -> str:
    """The value of an operand such as `ptr noundef align 4 %x`."""
    found = _POINTER.search(_ORDERING.sub("", operand))
    assert found, operand
    return found[0]


class _Rewriter:
    """One function."""

    def __init__(self, module: _Module, function: Function) -> None:
        self._module = module
        self._function = function
        self._is_kernel = f"ptr {function.name}," in module.kernel_table
        self._index = 0

    def lines(self) -> Iterator[str]:
        for index, line in enumerate(self._function.body):
            self._index = index
            if not (found := _INSTRUCTION.match(line)):
                yield line
                continue
            result, call, callee, opcode, atomic, volatile, rest = found.groups()
            if call:
                yield from self._call(line, callee, operands(rest))
                continue
            parts = operands(rest)
            if opcode == "fence":
                yield from self._ordered(opcode, [line])
                continue
            alignment = _alignment(next(each for each in parts if each.startswith("align ")))
            if self._needs_no_check(_pointer(parts[opcode in ("load", "store")])):
                checks = []
            elif opcode == "load":
                checks = self._load(result, parts, alignment, bool(atomic), bool(volatile))
            elif opcode == "store":
                checks = self._store(parts, alignment, bool(atomic), bool(volatile))
            else:
                checks = self._atomic(result, parts, alignment)
            if atomic or opcode not in ("load", "store"):
                yield from self._ordered(opcode, [*checks, line])
                continue
            yield from checks
            # Where it is not checked, a misaligned access must not crash in an aligned instruction.
            yield line.replace(f", align {alignment}", ", align 1")

    def _ordered(self, opcode: str, lines: list[str]) -> Iterator[str]:
        """An atomic or a fence, which is the last line, with what its ordering does."""
        line, wide = lines[-1], f"i1 {str(not self._is_in_block()).lower()}"
        if opcode == "fence" and _ACQUIRES.search(line):
            yield f"  call void @kg_acquire({wide})"
        if opcode != "load" and _RELEASES.search(line):
            yield f"  call void @kg_release(i32 {_BOTH_SPACES}, {wide})"
        # Our headers make some atomics of a load and a swap, which nothing may come between.
        starts_update = opcode == "load" and _pointer(operands(line)[1]) in self._swapped
        if starts_update or _ADDS.search(line):
            yield f"  call void @kg_count({wide})"
        yield from lines
        if opcode not in ("store", "fence") and _ACQUIRES.search(line):
            yield f"  call void @kg_acquire({wide})"

    def _is_in_block(self) -> bool:
        line = self._function.body[self._index]
        names = (each.function for each in self._module.debug.frames(line))
        return bool(_BLOCK_SCOPE.search(line)) or any(map(_BLOCK_FUNCTION.fullmatch, names))

    def _load(
        self, result: str, parts: list[str], alignment: int, atomic: bool, volatile: bool
    ) -> list[str]:
        kind, pointer = parts[0], _pointer(parts[1])
        size, traits = size_of(kind), Trait(0)
        # The optimiser turns the copy of a struct into loads of integers, and names the pieces.
        if "copyload" in result and self._is_only_stored(result):
            traits = Trait.MAY_BE_PADDED | Trait.MAY_BE_PADDING
        elif kind == "i64" or (kind == "i32" and (alignment < 4 or self._is_only_stored(result))):
            traits = Trait.MAY_BE_PADDED
        frames = self._module.debug.frames(self._function.body[self._index])
        if frames and frames[0].file.endswith(_READS_AHEAD):
            traits |= Trait.READS_AHEAD
        # The first guess of a compare-and-swap loop may be stale, so reading it is no race.
        guess = pointer in self._swapped or self._calls_a_swap
        access = Access.FLAG_READ if atomic or volatile or guess else Access.READ
        if atomic and self._is_in_block():
            traits |= Trait.IN_BLOCK
        return self._check("read", pointer, size, access, traits, alignment)

    def _store(self, parts: list[str], alignment: int, atomic: bool, volatile: bool) -> list[str]:
        value, pointer = parts[0], _pointer(parts[1])
        size, traits = size_of(leading_type(value)), Trait(0)
        if volatile:
            spun_on = self._spun_on & spins.arrays(self._function, pointer)
            traits = Trait.VOLATILE | (Trait.SPUN_ON if spun_on else 0)
        access = Access.WRITE
        if atomic and self._is_in_block():
            access, traits = Access.BLOCK_ATOMIC, Trait.IN_BLOCK | Trait.ONLY_STORES
        elif atomic:  # Also an exchange whose result is not used.
            access, traits = Access.FLAG_WRITE, Trait.SPUN_ON
        stored = "ptr @kg.value" if size.isdigit() else "ptr null"
        check = self._check("write", pointer, size, access, traits, alignment, stored)
        return (
            [f"  store {value}, {stored}, align 1", *check] if check and size.isdigit() else check
        )

    def _atomic(self, result: str, parts: list[str], alignment: int) -> list[str]:
        access, traits = Access.ATOMIC, Trait(0)
        if self._is_in_block():
            access, traits = Access.BLOCK_ATOMIC, Trait.IN_BLOCK
        if result in self._function.users or _ACQUIRES.search(self._function.body[self._index]):
            traits |= Trait.RESULT_USED
        size = size_of(leading_type(parts[1]))
        return self._check("write", _pointer(parts[0]), size, access, traits, alignment, "ptr null")

    def _call(self, line: str, callee: str, arguments: list[str]) -> list[str]:
        if callee.startswith(("@llvm.memcpy.", "@llvm.memmove.", "@llvm.memset.")):
            return [*self._bulk(callee, arguments), _ALIGN.sub("align 1", line)]
        if writer := _LIBRARY_WRITERS.fullmatch(callee):
            pointers = [_pointer(each) for each in arguments if each.startswith("ptr ")]
            written = ("8" if writer[1] else "4", Access.WRITE, Trait(0), 4, "ptr null")
            return [*(c for each in pointers for c in self._check("write", each, *written)), line]
        followed = callee in self._module.defined or _FOLLOWED.match(callee)
        if not (followed and (frames := self._users_frames())):
            return [line]
        # A sum, so that a route is the same whichever of its calls were inlined.
        route = sum(
            zlib.crc32(ascii((each.file, each.line, each.column)).encode()) for each in frames
        )
        return [
            f"  call void @kg_enter(i16 {self._module.site_number(frames)}, i64 {route})",
            line,
            f"  call void @kg_leave(i64 {route})",
        ]

    def _bulk(self, callee: str, arguments: list[str]) -> list[str]:
        to, source, size = arguments[0], arguments[1], arguments[2].split()[-1]
        written = (_pointer(to), size, Access.WRITE, Trait(0), _alignment(to))
        if callee.startswith("@llvm.memset."):
            return self._check("fill", *written, f"i8 {source.split()[-1]}")
        padded = Trait.MAY_BE_PADDED | (Trait.MAY_BE_PADDING if self._is_piece(source) else 0)
        return [
            *self._check("read", _pointer(source), size, Access.READ, padded, _alignment(source)),
            *self._check("write", *written, f"ptr {_pointer(source)}"),
        ]

    def _check(
        self,
        hook: str,
        pointer: str,
        size: str,
        access: Access,
        traits: Trait,
        alignment: int,
        *value: str,
    ) -> list[str]:
        """The call of a hook; or none, for private memory and the runtime's own."""
        if self._needs_no_check(pointer):
            return []
        origins = self._function.origins(pointer)
        # Only these are sure to be defined wherever the pointer is.
        base = next(iter(origins))
        if len(origins) > 1 or not (base.startswith("@") or base in self._function.parameters):
            base = pointer
        attributes = [self._function.parameters.get(each, "") for each in origins]
        if self._is_kernel and all(" readonly " in each for each in attributes):
            traits |= Trait.NEVER_WRITTEN
        if hook == "read" and self._module.constants.issuperset(origins):
            traits |= Trait.NEVER_WRITTEN
        if not (frames := self._users_frames()):
            traits |= Trait.IN_HEADER
        word = _site_word(self._module.site_number(frames), access, traits, alignment)
        arguments = ", ".join(
            [f"ptr {pointer}", f"ptr {base}", f"i64 {size}", f"i64 {word}", *value]
        )
        return [f"  call void @kg_{hook}({arguments})"]

    def _needs_no_check(self, pointer: str) -> bool:
        return all(map(self._is_unchecked, self._function.origins(pointer)))

    def _is_unchecked(self, origin: str) -> bool:
        if origin.startswith("@"):
            return origin not in self._module.variables and DYNAMIC_SHARED not in origin
        attributes = self._function.parameters.get(origin, "")
        made_by = self._function.definitions.get(origin, "")
        return (
            made_by.startswith("alloca ")
            or bool(_GIVES_ITS_OWN.search(made_by))
            or " byval(" in attributes
        )

    def _users_frames(self) -> list[Frame]:
        """An instruction that the optimiser moved has lost its line, and takes that of its use."""
        body, debug = self._function.body, self._module.debug
        candidates = [body[self._index]]
        for line in candidates:
            if (frames := debug.frames(line)) and frames[0].line:
                break
            if line.startswith("  %") and len(candidates) < 20:
                candidates += self._function.users.get(line.split()[0], ())
        else:
            nearby = (*body[self._index :: -1][:20], *body[self._index :][:20])
            frames = next((it for it in map(debug.frames, nearby) if it and it[0].line), ())
        return [each for each in frames if each.line and self._module.is_users(each.file)]

    def _is_only_stored(self, value: str) -> bool:
        return all(each.startswith("  store ") for each in self._function.users.get(value, ()))

    @staticmethod
    def _is_piece(operand: str) -> bool:
        return "sroa_idx" in operand

    @cached_property
    def _swapped(self) -> set[str]:
        swaps = (it for it in self._function.definitions.values() if it.startswith("cmpxchg "))
        return {_pointer(operands(each)[0]) for each in swaps}

    @cached_property
    def _calls_a_swap(self) -> bool:
        """Without the optimiser, nothing tells which of its loads starts the loop."""
        return any(map(_SWAP_CALL.search, self._function.body))

    @cached_property
    def _spun_on(self) -> set[str]:
        return spins.spun_on(self._function)
