"""The evaluator gives what OpenCL C promises, and refuses a kernel with no such promise."""

import pytest

from kernelgate.suites.generated.arithmetic import Invalid
from kernelgate.suites.generated.evaluator import evaluate
from kernelgate.suites.generated.signature import signature
from kernelgate.suites.generated.syntax import (
    GID,
    INT,
    LID,
    OUT,
    SIZE,
    UINT,
    ULONG,
    Apply,
    Arm,
    Assign,
    Atomic,
    Barrier,
    Call,
    Declare,
    Element,
    Helper,
    If,
    Jump,
    Kernel,
    Loop,
    Memory,
    Print,
    Space,
    Spin,
    Switch,
    Type,
    Variable,
    apply,
    convert,
    gather,
    literal,
)

CHAR, UCHAR, USHORT = Type(8, True), Type(8, False), Type(16, False)
MEMORIES = (OUT, Memory("tile", Space.LOCAL, UINT), Memory("total", Space.GLOBAL, UINT, (0,)))
COUNTER = Variable(UINT, "i")


def u(value):
    return literal(UINT, value)


def tile(index):
    return Element(UINT, "tile", index)


def out(index):
    return Element(ULONG, "out", index)


def equal(a, b):
    return Apply(INT, "==", (a, b))


def run(*body, groups=1, helpers=()):
    return evaluate(Kernel(MEMORIES, helpers, body, groups, group_size=3)).outputs


def calculate(function, kind, *values):
    return gather(apply(function, *(literal(kind, each) for each in values)))


NEXT = apply("%", apply("+", LID, u(1)), SIZE)
TOTAL = Element(UINT, "total", u(0))
WAIT = Helper("wait", (), (Barrier(),), None)


@pytest.mark.parametrize(
    ("function", "kind", "operands", "wanted"),
    [
        ("/", INT, (-7, 2), -3),
        ("%", INT, (-7, 2), -1),
        ("<<", UINT, (1, 33), 2),
        (">>", UCHAR, (128, 9), 0),  # Promoted, so the count is taken modulo 32.
        (">>", Type(8, False, 2), (128, 9), 64),
        ("+", CHAR, (127, 1), -128),
        ("rotate", CHAR, (-127, 1), 3),
        ("mul_hi", INT, (-1, 1), -1),
        ("select", INT, (5, 6, 1), 6),
        ("select", Type(32, True, 2), (5, 6, 1), 5),  # A vector goes by the top bit.
        ("<", Type(32, True, 2), (1, 2), -1),
    ],
)
def test_arithmetic_is_opencl_cs(function, kind, operands, wanted):
    assert run(calculate(function, kind, *operands))["out"] == [ULONG.wrap(wanted)] * 3


def test_a_barrier_lets_work_items_see_each_others_writes():
    body = Assign(tile(LID), GID), Barrier(), gather(tile(NEXT))
    assert run(*body, groups=2)["out"] == [1, 2, 0, 4, 5, 3]


def test_atomics_of_one_function_do_not_race():
    assert run(Atomic("atomic_add", TOTAL, GID), groups=2)["total"] == [15]


def test_a_barrier_that_nobody_reaches_may_be_in_a_divergent_loop():
    loop = Loop("for", "i", LID, (If(equal(LID, u(9)), (Barrier(),)), gather(u(1))))
    assert run(loop)["out"] == [0, 1, 32]


RETURN, SPIN = (If(equal(LID, u(9)), (leave,)) for leave in (Jump("return"), Spin()))


@pytest.mark.parametrize(
    ("body", "named"),
    [
        ([If(LID, (RETURN,)), Barrier()], True),
        ([Loop("for", "i", apply("+", LID, u(1)), (SPIN,)), Barrier()], True),
        ([RETURN, Barrier()], False),
        ([If(SIZE, (SPIN,)), Barrier()], False),
        ([Barrier(), If(LID, (RETURN,))], False),
        ([If(LID, (RETURN,)), If(u(0), (Barrier(),))], False),
    ],
)
def test_a_signature_names_an_untaken_exit_in_divergent_code_before_a_barrier(body, named):
    kernel = Kernel(MEMORIES, (), tuple(body), groups=1, group_size=3)
    assert ("barriers: after an untaken exit" in signature("", kernel)) == named


def test_a_switch_falls_through_until_a_break():
    arms = (
        Arm(0, (gather(u(1)),)),
        Arm(None, (gather(u(2)), Jump("break"))),
        Arm(1, (gather(u(3)),)),
    )
    assert run(Switch(LID, arms))["out"] == [33, 3, 2]


INVALID = {
    "signed overflow": [
        [calculate("+", INT, INT.most, 1)],
        [calculate("/", INT, INT.least, -1)],
        [calculate("%", INT, INT.least, -1)],
        [calculate("*", USHORT, 65535, 65535)],
        [calculate("<<", INT, 1, 31)],
    ],
    "division by zero": [[gather(apply("/", u(1), LID))]],
    "bounds crossed": [[calculate("clamp", INT, 0, 2, 1)]],
    "beyond 24 bits": [[calculate("mul24", UINT, 1 << 24, 1)]],
    "out of bounds": [[Assign(tile(apply("+", LID, u(1))), LID)]],
    "uninitialised read": [[gather(tile(LID))]],
    "data race": [
        [Assign(tile(u(0)), u(1))],
        [Assign(tile(LID), LID), Barrier(), gather(tile(NEXT)), Assign(tile(LID), LID)],
        [Atomic("atomic_add", TOTAL, LID), Atomic("atomic_xor", TOTAL, LID)],
        [Atomic("atomic_add", TOTAL, LID), gather(TOTAL)],
        # The barrier does not fence global memory.
        [gather(LID), Barrier(), Assign(out(NEXT), convert(LID, ULONG))],
    ],
    "divergent barrier": [
        [If(LID, (Barrier(),))],
        [If(LID, (Barrier(),), (Barrier(),))],
        [If(LID, (Jump("return"),)), Barrier()],
        [If(LID, (Call(None, "wait", ()),), (Call(None, "wait", ()),))],
        # Each gets there once, but in an iteration of its own.
        [Loop("for", "i", u(3), (If(equal(COUNTER, LID), (Barrier(),)),))],
    ],
    "no end": [[Loop("for", "i", u(UINT.most), ())]],
    "a printf or an endless loop": [[If(LID, (Spin(),))], [If(LID, (Print(LID),))]],
    "not declared": [[If(u(0), (Declare("i", LID),)), If(u(0), (gather(COUNTER),))]],
    "nowhere to go": [[If(u(0), (Jump("break"),))], [Switch(LID, (Arm(7, (Jump("continue"),)),))]],
}


@pytest.mark.parametrize(("why", "body"), [(w, b) for w, bodies in INVALID.items() for b in bodies])
def test_an_invalid_kernel_is_refused(why, body):
    with pytest.raises(Invalid, match=why):
        run(*body, helpers=(WAIT,))


def test_no_barrier_orders_two_groups():
    body = Barrier(fences_global=True), Assign(out(LID), convert(GID, ULONG))
    assert run(*body)["out"] == [0, 1, 2]
    with pytest.raises(Invalid, match="data race"):
        run(*body, groups=2)
