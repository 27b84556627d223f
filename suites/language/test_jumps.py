"""break, continue, goto and return. A model takes a work-item's value and its control word."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import pytest

from kernelgate import Device, assert_close
from kernelgate.testing import cases, grid, group_size, random_values, shrunk

from .family import LOOPS, Variant, chosen, rounds, stir, variants

pytestmark = pytest.mark.feature("control_flow")

SOURCE = Path(__file__).with_name("jumps.cl")
WORD = 2**32


def continue_and_break(v: int, control: int) -> int:
    for t in rounds(control):
        if chosen(control, t):
            continue
        v = stir(v, t)
        if chosen(control, t + 1):
            break
        v = (v + 1) % WORD
    return v


def break_inner_loop(v: int, control: int) -> int:
    for t in rounds(control):
        for u in range(3):
            if chosen(control, t + u):
                break
            v = stir(v, u)
        v = stir(v, t)
    return v


def goto_out_of_both_loops(v: int, control: int) -> int:
    for t in rounds(control):
        for u in range(t):
            v = stir(v, u)
            if chosen(control, t + u):
                return v
    return ~v % WORD


def until_chosen(v: int, control: int) -> int:
    for t in rounds(control):
        if chosen(control, t):
            return (v + t) % WORD
        v = stir(v, t)
    return ~v % WORD


def return_from_loop(v: int, control: int) -> int:
    for t in range(3):
        v = until_chosen(v, control + t)
        if chosen(control, 7 - t):
            return v
    return (v + 1) % WORD


def switch_in_loop(v: int, control: int) -> int:
    for t in rounds(control):
        match control >> (4 + t) & 3:
            case 0:
                continue
            case 1:
                v = stir(v, 1)
            case 2:
                return v
        v = stir(v, t)
    return v


def short_circuit(v: int, control: int) -> int:
    def noted(index: int) -> int:
        nonlocal v
        v = stir(v, index)
        return chosen(control, index)

    for t in rounds(control):
        if (noted(t) and noted(1)) or noted(2):
            continue
        if noted(4) if noted(3) else not noted(5):
            break
    return v


def rotate_variables(v: int, control: int) -> int:
    a, b = 1, 2
    for t in rounds(control):
        a, b, v = b, v, a
        if chosen(control, t):
            break
    return stir(stir(v, a), b)


MODELS: dict[str, Callable[[int, int], int]] = {
    model.__name__: model
    for model in (
        continue_and_break,
        break_inner_loop,
        goto_out_of_both_loops,
        return_from_loop,
        switch_in_loop,
        short_circuit,
        rotate_variables,
    )
}


@cases(kernel=MODELS, variant=variants(quick=1, loop=LOOPS, control=("item", "group")))
def test_a_jump_goes_where_c_says(
    device: Device, rng: np.random.Generator, kernel: str, variant: Variant
) -> None:
    program = variant.build(device, SOURCE)
    n = shrunk(device, 1024)
    x = random_values(rng, np.uint32, n)
    controls = rng.integers(0, 2**16, n, np.uint32)
    values = device.array(x)
    program[kernel](values, device.array(controls), **grid(device, n))
    if variant["control"] == "group":
        controls = controls[np.arange(n) // group_size(device)]
    expected = list(map(MODELS[kernel], x.tolist(), controls.tolist()))
    assert_close(values.get(), np.array(expected, np.uint32))
