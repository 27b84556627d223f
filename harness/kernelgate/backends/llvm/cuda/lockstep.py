"""Makes the lanes of a warp keep step, in a program's LLVM IR as it is before optimisation.

That IR is in the order of the source, so an instruction's index tells how far a lane has come.
Lanes wait for each other wherever one could see another: at a warp function that takes no mask, at
a volatile access, and at the end of each round of a loop that has either. blocks.cpp lets those
that are furthest behind go first.
"""

import re
from collections.abc import Iterator, Sequence, Set

from kernelgate.backends.llvm.ir import LABEL, NAME
from kernelgate.backends.llvm.references import FUNCTION, References

#: How the functions start that stand for PTX in which the active lanes meet.
IN_STEP = "kg_ptx_in_step_"
_MEET = "@_ZN2kg4cuda11meet_activeEmRKNS0_5PlaceE"
_VOLATILE = re.compile(r"^  (?:\S+ = load|store) volatile ", re.MULTILINE)
_CALL = re.compile(rf"  (?:\S+ = )?(?:tail |notail )?call [^@]*?({NAME})\(")
_JUMP = re.compile(r"\blabel %([-\w.$]+)")
_DECLARATIONS = """
declare hidden void @kg_descend(i32)
declare hidden void @kg_ascend()
declare hidden void @kg_keep_step(i32)
"""


def keep_step(module: str) -> str:
    references = References(module)
    volatile = [name for name, text in references.texts.items() if _VOLATILE.search(text)]
    return _in_step(
        module,
        references.leading_to([_MEET, *volatile, *re.findall(rf"@{IN_STEP}\d+", module)]),
        at_volatile=True,
    )


def keep_step_at(module: str, functions: Sequence[str]) -> str:
    """Only at the calls of these."""
    return _in_step(module, References(module).leading_to(functions), at_volatile=False)


def _in_step(module: str, waiting: Set[str], at_volatile: bool) -> str:
    def rewritten(found: re.Match[str]) -> str:
        return "\n".join([found[1], *_lines(found[2].splitlines(), waiting, at_volatile), "}"])

    return FUNCTION.sub(rewritten, module) + _DECLARATIONS


def _lines(body: Sequence[str], waiting: Set[str], at_volatile: bool) -> Iterator[str]:
    """`waiting` has the functions in which a lane may wait. A pointer may lead to any of them."""
    callees = {at: found[1] for at, found in enumerate(map(_CALL.match, body)) if found}
    calls = {at for at, name in callees.items() if name in waiting or name.startswith("%")}
    accesses = {at for at, line in enumerate(body) if at_volatile and _VOLATILE.match(line)}
    loops = {
        label: span
        for label, span in _loops(body).items()
        if any(at in span for at in calls | accesses)
    }
    for at, line in enumerate(body):
        if at in calls:
            yield from (f"  call void @kg_descend(i32 {at})", line, "  call void @kg_ascend()")
        elif at in accesses:
            yield from (f"  call void @kg_keep_step(i32 {at})", line)
        else:
            again = {label for label in _JUMP.findall(line) if at in loops.get(label, ())}
            yield _redirected(line, again) if again else line
    for label, span in loops.items():
        yield f"kg.again.{label}:"
        yield f"  call void @kg_keep_step(i32 {span[-1]})"
        yield f"  br label %{label}"


def _redirected(line: str, labels: Set[str]) -> str:
    return _JUMP.sub(lambda it: f"label %kg.again.{it[1]}" if it[1] in labels else it[0], line)


def _loops(body: Sequence[str]) -> dict[str, range]:
    """By its first block: the instructions of each loop, as far as its last jump back."""
    starts: dict[str, int] = {}
    loops = {}
    for at, line in enumerate(body):
        # Only the compiler's own loops start with a phi, such as those that construct an array.
        if (label := LABEL.match(line)) and " = phi " not in body[at + 1]:
            starts[label[1]] = at
        for target in _JUMP.findall(line):
            if target in starts:
                loops[target] = range(starts[target], at + 1)
    return loops
