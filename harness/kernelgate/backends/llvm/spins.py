"""Loops in a program's LLVM IR in which a thread may wait for another."""

import re
from collections.abc import Iterator, Mapping, Set

from kernelgate.backends.llvm.ir import NAME, Function, operands
from kernelgate.backends.llvm.references import FUNCTION, References

_TARGET = re.compile(rf"label ({NAME})")
_Graph = Mapping[str, set[str]]
#: An instruction that gives what another thread may have written since the last time.
_POLL = re.compile(
    rf"^  ({NAME}) = (?:load (?:atomic|volatile)|atomicrmw|cmpxchg) .*", re.MULTILINE
)
_CALLEE = re.compile(rf"\bcall [^@]*?({NAME})\(")


def with_pauses(module: str) -> str:
    """Calls `kg_spin` in each round of a loop that polls, so that the other threads get to run."""
    if not _POLL.search(module):
        return module
    references = References(module)
    polling = references.leading_to(
        [name for name, text in references.texts.items() if _has_poll(text)]
    )

    def rewritten(found: re.Match[str]) -> str:
        function = Function(found[1], found[2].splitlines())
        return "\n".join([found[1], *_pausing(function, polling), "}"])

    return FUNCTION.sub(rewritten, module) + "\ndeclare hidden void @kg_spin()\n"


def _has_poll(text: str) -> bool:
    """An atomic whose result is not used waits for nothing."""
    return any(text.count(found[1]) > 1 for found in _POLL.finditer(text))


def _pausing(function: Function, polling: Set[str]) -> Iterator[str]:
    def polls(line: str) -> bool:
        if found := _POLL.match(line):
            return found[1] in function.users
        callee = _CALLEE.search(line)
        return bool(callee and (callee[1] in polling or callee[1].startswith("%")))

    blocks, successors = _graph(function)
    headers: set[str] = set()
    for name, lines in blocks.items():
        if any(map(polls, lines)):
            for _, starts in _loops_around(name, successors):
                headers |= starts
    due = False
    for line in function.body:
        if not line.startswith(" "):
            due = f"%{line.partition(':')[0]}" in headers
        elif due and " = phi " not in line:
            due = False
            yield "  call void @kg_spin()"
        yield line


def _graph(function: Function) -> tuple[dict[str, list[str]], _Graph]:
    """Each block's instructions, and its successors."""
    blocks: dict[str, list[str]] = {}
    block = blocks["entry"] = []
    for line in function.body:
        if line.startswith(" "):
            block.append(line)
        elif line:
            block = blocks[f"%{line.partition(':')[0]}"] = []
    return blocks, {name: set(_TARGET.findall(" ".join(lines))) for name, lines in blocks.items()}


def spun_on(function: Function) -> set[str]:
    """The `arrays` that it reads as volatile, in a loop that their values end."""
    blocks, successors = _graph(function)
    found: set[str] = set()
    for name, lines in blocks.items():
        if not (loads := [line for line in lines if " = load volatile " in line]):
            continue
        ends = {
            line
            for loop, _ in _loops_around(name, successors)
            for each in loop
            if successors[each] - loop
            for line in blocks[each]
            if line.startswith(("  br ", "  switch "))
        }
        for load in loads:
            if ends and ends & _dependents(function, load):
                found |= arrays(function, _address(load))
    return found


def arrays(function: Function, pointer: str) -> set[str]:
    """Its origins. One that was loaded is named by its place, since each use may load it anew."""
    found = set()
    for origin in function.origins(pointer):
        made_by = function.definitions.get(origin, "")
        found.add(f"*{_address(made_by)}" if made_by.startswith("load ") else origin)
    return found


def _address(access: str) -> str:
    return operands(access)[1].removeprefix("ptr ")


def _loops_around(block: str, successors: _Graph) -> Iterator[tuple[set[str], set[str]]]:
    """With their headers, outermost first. Without its headers, a loop falls into inner ones."""
    predecessors: dict[str, set[str]] = {name: set() for name in successors}
    for name, targets in successors.items():
        for each in targets:
            predecessors[each].add(name)
    within = set(successors)
    while block in within:
        loop = _reached(block, successors, within) & _reached(block, predecessors, within)
        headers = {each for each in loop if predecessors[each] - loop}
        if loop:
            yield loop, headers
        within = loop - headers if headers else set()


def _reached(start: str, edges: _Graph, within: set[str]) -> set[str]:
    found: set[str] = set()
    pending = [start]
    while pending:
        new = edges[pending.pop()] & within - found
        found |= new
        pending += new
    return found


def _dependents(function: Function, instruction: str) -> set[str]:
    """The instructions that its result flows into, also by way of private variables."""
    found, pending = set(), [instruction]
    while pending:
        if (line := pending.pop()) in found:
            continue
        found.add(line)
        if line.startswith("  %"):
            pending += function.users.get(line.split()[0], ())
        elif line.startswith("  store "):
            for origin in function.origins(_address(line)):
                if function.definitions.get(origin, "").startswith("alloca "):
                    pending += function.users[origin]
    return found
