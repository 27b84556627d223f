"""Which arrays a function spins on: it reads them as volatile, in a loop that their values end."""

import re
from collections.abc import Iterator, Mapping

from kernelgate.backends.llvm.ir import NAME, Function, operands

_TARGET = re.compile(rf"label ({NAME})")
_Graph = Mapping[str, set[str]]


def spun_on(function: Function) -> set[str]:
    """In the terms of `arrays`."""
    blocks: dict[str, list[str]] = {}
    block: list[str] = []
    for line in function.body:
        if line.startswith(" "):
            block.append(line)
        elif line:
            block = blocks[f"%{line.partition(':')[0]}"] = []
    successors = {name: set(_TARGET.findall(" ".join(lines))) for name, lines in blocks.items()}
    found: set[str] = set()
    for name, lines in blocks.items():
        if not (loads := [line for line in lines if " = load volatile " in line]):
            continue
        ends = {
            line
            for loop in _loops_around(name, successors)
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


def _loops_around(block: str, successors: _Graph) -> Iterator[set[str]]:
    """Outermost first. Without its header, a loop falls apart into those that it holds."""
    predecessors: dict[str, set[str]] = {name: set() for name in successors}
    for name, targets in successors.items():
        for each in targets:
            predecessors[each].add(name)
    within = set(successors)
    while block in within:
        if loop := _reached(block, successors, within) & _reached(block, predecessors, within):
            yield loop
        headers = {each for each in loop if predecessors[each] - loop}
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
