"""Counts the lines and branches that a program reaches, in its LLVM IR before optimisation.

clang's own coverage works most counts out from others, which is wrong for a launch that stops
half-way. Here each is counted. Until the checks have been added, a count is a call that touches no
memory of the program's, so the optimiser treats the accesses around it as it would without it.
"""

import itertools
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path

from kernelgate.backends.llvm.ir import LABEL, NAME, DebugInfo, Frame, Function
from kernelgate.backends.llvm.references import FUNCTION
from kernelgate.backends.protocol import Counters
from kernelgate.toolchain.source import numbered_lines

#: A pointer to the 64-bit counts, which whoever loads the program must set.
POINTER = "kg_counts"
TICK = "@kg_tick"
DECLARATION = (
    f"\ndeclare hidden void {TICK}(i32, i1) inaccessiblememonly nounwind willreturn nosync\n"
)

_TICK = re.compile(rf"^  (?:tail )?call void {TICK}\(i32 (.+?), i1 (.+?)\).*", re.MULTILINE)
_CONDITIONAL = re.compile(rf"  br i1 ({NAME}), label %(\S+), label %([-\w.$]+)")
_SELECT = re.compile(rf"  %cond\d* = select (?:\w+ )*?i1 ({NAME}),")
_SWITCH = re.compile(rf"  switch (i\d+) ({NAME}), label %sw\.")
_CASE = re.compile(r"    i\d+ (\S+), label ")
_JOINED = re.compile(rf"phi i1 .*\[ ({NAME}), %(\S+) \]")
_NEGATED = re.compile(rf"xor i1 ({NAME}), true")
#: clang names blocks after their statements. Those of its own loops and tests have other names.
_OF_A_CONDITION = re.compile(r"if\.then|(for|while|do)\.body|land\.|lor\.|cond\.true")
_JUMP = re.compile(r"  (br label |ret |store i32 \d+, ptr %cleanup\.dest\.slot)")
_NO_CODE = re.compile(
    r"   |  (\]|br i1 |switch |unreachable|\S+ = (phi|alloca|getelementptr) )"
    r"|  \S+ = load [^,]+, ptr %retval\b"
    r"|.*(@llvm\.(lifetime|dbg)\.|%cleanup\.dest|!nosanitize |!annotation )"
)
#: A launch may end, or a work-item may wait for ever, in one of these.
_MAY_STOP = re.compile(r"\b(call|atomicrmw|cmpxchg|[su]div|[su]rem) ")
_ACCESS = re.compile(rf"\b(?:load|store) .*, ptr (?:addrspace\(\d+\) )?({NAME}|\w+)")
_JUMP_WORD = re.compile(rb"(return|break|continue|goto)\b")
_MACRO = re.compile(rb"(?!(do|for|while|if|else|switch|case|default)\b)[A-Za-z_]")


def with_counters(module: str, text: str, is_users: Callable[[str], bool]) -> tuple[str, Counters]:
    """`text` is what clang read, and the module still has the names that clang gave its blocks."""
    counted = _Module(module, text, is_users)
    module = FUNCTION.sub(counted.function, module)
    return module, Counters(counted.size, counted.lines, counted.branches)


def with_increments(module: str) -> str:
    """The last step. One work-item runs at a time, so none needs to be atomic."""
    numbers = itertools.count()

    def increment(found: re.Match[str]) -> str:
        own = f"%kg.count{next(numbers)}"
        return (
            f"  {own}.all = load ptr, ptr @{POINTER}, !invariant.load !{{}}\n"
            f"  {own}.at = getelementptr i64, ptr {own}.all, i32 {found[1].split()[-1]}\n"
            f"  {own}.old = load i64, ptr {own}.at\n"
            f"  {own}.one = zext i1 {found[2].split()[-1]} to i64\n"
            f"  {own}.new = add i64 {own}.old, {own}.one\n"
            f"  store i64 {own}.new, ptr {own}.at"
        )

    return f"{_TICK.sub(increment, module)}\n@{POINTER} = protected global ptr null\n"


class _Module:
    def __init__(self, module: str, text: str, is_users: Callable[[str], bool]) -> None:
        self.debug = DebugInfo(module)
        self.is_users = cache(is_users)
        self.size = 0
        self.lines: list[tuple[str, int, list[int]]] = []
        self.branches: list[tuple[str, int, int, int, int]] = []
        absolute = cache(lambda file: str(Path("/", file)))
        self._read = {
            (absolute(file), number): line.encode(errors="surrogateescape")
            for (file, number), line in zip(numbered_lines(text), text.split("\n"), strict=True)
        }
        self._files: dict[str, list[bytes]] = {}

    def function(self, found: re.Match[str]) -> str:
        function = Function(found[1], found[2].splitlines())
        # A constructor or a destructor has two symbols, and the first only calls the second.
        second = re.sub(r"(?<=[CD])1(?=[EI])", "2", function.name)
        delegates = second != function.name and f"{second}(" in found[2]
        if delegates or self.debug.is_implicit(found[1]):
            return found[0]
        return "\n".join([found[1], *_Function(self, function).counted(), "}"])

    def take(self, count: int) -> int:
        self.size += count
        return self.size - count

    def text_at(self, place: Frame) -> bytes:
        """The rest of the line, from that column on."""
        if (line := self._read.get((place.file, place.line))) is None:
            if place.file not in self._files:
                self._files[place.file] = []
                with suppress(OSError):
                    self._files[place.file] = Path(place.file).read_bytes().splitlines()
            line = b"".join(self._files[place.file][place.line - 1 : place.line])
        return line[max(place.column - 1, 0) :]


class _Function:
    def __init__(self, module: _Module, function: Function) -> None:
        self._module = module
        self._function = function
        self._body = function.body
        self._branches_on: Counter[tuple[str, int]] = Counter()
        self._jumps: set[Frame] = set()
        #: For a block to which only one arm of a branch leads, that arm's counter.
        self._arms: dict[str, int] = {}

    def counted(self) -> Iterator[str]:
        """Lines share a counter as long as nothing between them can stop a work-item."""
        counters: dict[tuple[str, int], set[int]] = defaultdict(set)
        block, counter, last, may_stop = "entry", None, None, False
        for at, line in enumerate(self._body):
            if label := LABEL.match(line):
                block, counter, last, may_stop = label[1], self._arms.get(label[1]), None, False
            elif (place := self._place(line)) and self._is_code(line, place, block, last is None):
                if counter is None or (may_stop and last != (place.file, place.line)):
                    counter, may_stop = self._module.take(1), False
                    yield _tick(str(counter))
                counters[last := (place.file, place.line)].add(counter)
            may_stop = may_stop or self._may_stop(line)
            yield from self._count_branch(at, block)
            yield line
        self._module.lines += [(*line, sorted(each)) for line, each in counters.items()]

    def _place(self, line: str) -> Frame | None:
        frames = self._module.debug.frames(line)
        is_users = frames and frames[0].line and self._module.is_users(frames[0].file)
        return frames[0] if is_users else None

    def _is_code(self, line: str, place: Frame, block: str, is_first: bool) -> bool:
        """Clean-ups and the jumps that end statements have places too, and are no code."""
        if not _JUMP.match(line):
            return not _NO_CODE.match(line) and not self._module.text_at(place).startswith(b"}")
        if place in self._jumps:  # The end of a statement whose last word is this one.
            return False
        self._jumps.add(place)
        text = self._module.text_at(place)
        is_whole_arm = is_first and block.startswith(("if.then", "if.else", "sw.bb", "sw.default"))
        return bool(_JUMP_WORD.match(text) or (is_whole_arm and _MACRO.match(text)))

    def _may_stop(self, line: str) -> bool:
        if access := _ACCESS.search(line):
            made_by = self._function.definitions.get(access[1], "")
            return not (made_by.startswith("alloca ") or access[1].endswith(".ascast"))
        return bool(_MAY_STOP.search(line)) and "@llvm.lifetime." not in line

    def _count_branch(self, at: int, block: str) -> Iterator[str]:
        line, own = self._body[at], f"%kg.arm{at}"
        if switch := _SWITCH.match(line):
            cases = list(itertools.takewhile(bool, map(_CASE.match, self._body[at + 1 :])))
            end = self._body[at + 1 + len(cases)]
            if cases and (first := self._add_branch(self._place(end), len(cases) + 1)) is not None:
                arm = str(first + len(cases))
                for number, case in enumerate(filter(None, cases)):
                    test, chosen = f"{own}.is{number}", f"{own}.{number}"
                    yield f"  {test} = icmp eq {switch[1]} {switch[2]}, {case[1]}"
                    yield f"  {chosen} = select i1 {test}, i32 {first + number}, i32 {arm}"
                    arm = chosen
                yield _tick(arm)
        elif (value := self._condition(line, block)) and not self._is_joined(value):
            place = self._place(self._function.definitions.get(value, "")) or self._place(line)
            if (first := self._add_branch(place, 2)) is not None:
                # Two fixed addresses are faster than one that depends on the condition.
                yield f"  {own} = xor i1 {value}, true"
                yield from (_tick(str(first), value), _tick(str(first + 1), own))
                for taken, target in enumerate(re.findall(r"label %([-\w.$]+)", line), first):
                    if _CONDITIONAL.match(line) and len(self._function.users[f"%{target}"]) == 1:
                        self._arms[target] = taken

    def _condition(self, line: str, block: str) -> str | None:
        """What this instruction decides by, if the source has a condition there."""
        if found := _CONDITIONAL.match(line):
            is_written = any(map(_OF_A_CONDITION.match, found.groups()[1:]))
            return found[1] if is_written and found[3] not in self._failed_asserts else None
        if line.startswith("  br label "):
            return self._last_operands.get(block)
        return found[1] if (found := _SELECT.match(line)) else None

    def _is_joined(self, value: str) -> bool:
        """Whether it is the result of `&&` or `||`, whose operands are counted."""
        while negated := _NEGATED.match(self._function.definitions.get(value, "")):
            value = negated[1]
        return value in self._joins

    @cached_property
    def _joins(self) -> set[str]:
        pairs = itertools.pairwise(self._body)
        return {
            line.split()[0]
            for label, line in pairs
            if label.startswith(("land.end", "lor.end")) and " = phi i1 " in line
        }

    @cached_property
    def _last_operands(self) -> dict[str, str]:
        """Where `&&` or `||` gives a value, no jump tests its last operand. By its block."""
        joins = (_JOINED.match(self._function.definitions[each]) for each in self._joins)
        return {found[2]: found[1] for found in joins if found}

    @cached_property
    def _failed_asserts(self) -> set[str]:
        """The `?:` in `assert` is ours."""
        blocks = "\n".join(self._body).split("\n\n")
        return {each.partition(":")[0] for each in blocks if "__assert_fail" in each}

    def _add_branch(self, place: Frame | None, arms: int) -> int | None:
        """Its first counter. Columns move with the build's macros, so it is known by its turn."""
        if not place:
            return None
        first, line = self._module.take(arms), (place.file, place.line)
        self._module.branches.append((*line, self._branches_on[line], first, arms))
        self._branches_on[line] += 1
        return first


def _tick(counter: str, condition: str = "true") -> str:
    # The attribute keeps it from deciding what is inlined.
    return f'  call void {TICK}(i32 {counter}, i1 {condition}) "call-inline-cost"="0"'
