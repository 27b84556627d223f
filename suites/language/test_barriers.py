"""Barriers that a whole group reaches. A model takes one group's values and its control word."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import pytest

from kernelgate import Device, assert_close
from kernelgate.testing import Values, full, parametrize, random_values

from .family import GROUPS, Variant, chosen, four_groups, rounds, stir, variants

pytestmark = pytest.mark.feature("barriers")

SOURCE = Path(__file__).with_name("barriers.cl")
#: Each launch's first control word. The groups then run 5, 0, 3 and 6 rounds, or 3, 6, 1 and 4.
FIRST_CONTROLS = (0x1C5, 0x253)
CONTROL_STEP = 0x53


def exchange(v: Values) -> Values:
    return stir(stir(v, np.roll(v, -1)), v[::-1])


def uneven_loop(v: Values, shift: int, modulus: int) -> Values:
    counts = (np.arange(v.size) + shift) % modulus
    for t in range(modulus):
        v = np.where(t < counts, stir(v, t), v)
    return v


def straight(v: Values, control: int) -> Values:
    return exchange(exchange(stir(exchange(v), control)))


def passed_on(v: Values, control: int) -> Values:
    return np.roll(v, -3)


def in_loop(v: Values, control: int) -> Values:
    for t in rounds(control):
        v = stir(exchange(v), t)
    return v


def in_nested_loops(v: Values, control: int) -> Values:
    for t in rounds(control):
        for _ in range(t % 3):
            v = exchange(v)
        v = stir(v, t)
    return v


def in_both_branches(v: Values, control: int) -> Values:
    return stir(exchange(v), 1) if chosen(control, 0) else exchange(exchange(stir(v, 2)))


def in_branch_in_loop(v: Values, control: int) -> Values:
    for t in rounds(control):
        v = stir(exchange(v) if chosen(control, t) else v, t)
    return v


def in_switch(v: Values, control: int) -> Values:
    arms = {0: exchange(v), 3: stir(exchange(stir(v, 3)), 5), 5: stir(exchange(v), 5)}
    return arms.get(len(rounds(control)), stir(v, 7))


def between_continue_and_break(v: Values, control: int) -> Values:
    for t in rounds(control):
        if t == 1:
            continue
        v = exchange(v)
        if chosen(control, t):
            break
        v = stir(v, t)
    return v


def in_helpers(v: Values, control: int) -> Values:
    v = exchange(v)
    for t in rounds(control):
        v = exchange(v) + t
    return v


def after_returns(v: Values, control: int) -> Values:
    return exchange(exchange(v)) if rounds(control) else v


def between_uneven_loops(v: Values, control: int) -> Values:
    for t in rounds(control):
        v = exchange(uneven_loop(v, t, 3))
        v[1::2] = stir(v[1::2], t)
    return v


def in_branch_with_uneven_loops(v: Values, control: int) -> Values:
    return uneven_loop(exchange(uneven_loop(v, 0, 3)) if chosen(control, 0) else v, 1, 4)


def between_fences(v: Values, control: int) -> Values:
    for t in range(2):
        v = np.where(t < np.arange(v.size) % 3, stir(v, t) + v, v)
    return exchange(stir(v, control))


MODELS: dict[str, Callable[[Values, int], Values]] = {
    model.__name__: model
    for model in (
        straight,
        passed_on,
        in_loop,
        in_nested_loops,
        in_both_branches,
        in_branch_in_loop,
        in_switch,
        between_continue_and_break,
        in_helpers,
        after_returns,
        between_uneven_loops,
        in_branch_with_uneven_loops,
        between_fences,
    )
}
VARIANTS = variants(
    quick=3,
    fence=("local", "global", "both"),
    loop=("for", "goto", "do"),
    control=("buffer", "group_id", "shared", "argument"),
    group=("64", "5x3", "4x2x3"),
)
# PoCL compiles a group of one or two in another way: it copies the code for each work-item.
VARIANTS += full(Variant({"fence": "local", "loop": "while", "control": "buffer", "group": "2"}))
#: At `quick`, the first variant has every kernel and the others have these.
WITH_EACH_FENCE = ("straight", "in_branch_in_loop", "in_helpers", "between_fences")
CASES = [
    (kernel, variant if kernel in WITH_EACH_FENCE or variant is VARIANTS[0] else full(variant)[0])
    for kernel in MODELS
    for variant in VARIANTS
]


@parametrize(["kernel", "variant"], CASES)
def test_a_barrier_orders_the_group(
    device: Device, rng: np.random.Generator, kernel: str, variant: Variant
) -> None:
    program = variant.build(device, SOURCE, CONTROL_STEP=CONTROL_STEP)
    sizes, size = four_groups(device, variant["group"])
    step = 0 if variant["control"] == "argument" else CONTROL_STEP
    for first in FIRST_CONTROLS:
        controls = [first + group * step for group in range(GROUPS)]
        x = random_values(rng, np.uint32, GROUPS, size)
        values, scratch = device.array(x), device.zeros(x.shape, x.dtype)
        program[kernel](values, scratch, device.array(controls, np.uint32), first, **sizes)
        expected = np.stack(list(map(MODELS[kernel], x, controls)))
        assert_close(values.get(), expected, what="values by group and work-item")
