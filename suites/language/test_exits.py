"""Exits that no work-item takes, nested in control flow, before, between and after barriers."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import pytest

from kernelgate import Device, assert_close
from kernelgate.testing import Values, cases, random_values

from .family import GROUPS, Variant, four_groups, stir, variants

pytestmark = pytest.mark.feature("barriers", "control_flow")

SOURCE = Path(__file__).with_name("exits.cl")
#: How often a construct runs its body, given a work-item's own number and its group's.
ROUNDS: dict[str, Callable[[int, int], int]] = {
    "nothing": lambda own, common: 1,
    "branch": lambda own, common: own != 1,
    "else": lambda own, common: own != 2,
    "switch": lambda own, common: own in (0, 3),
    "loop": lambda own, common: own + 1,
    "uniform_branch": lambda own, common: common != 1,
    "uniform_loop": lambda own, common: common + 1,
}
VARIANTS = variants(
    quick=2,
    place=("between", "before", "in_rounds", "after"),
    outer=("branch", "else", "loop", "uniform_branch", "uniform_loop"),
    inner=("nothing", "uniform_loop", "branch", "switch", "loop"),
    exit=("return", "print_and_spin", "goto", "print_and_return", "spin"),
    guard=("id", "uniform"),
    state=("global", "private"),
    group=("8", "5x3"),
)


def choice(me: int) -> int:
    """A work-item's own number for the outer construct, plus 4 times that for the inner one."""
    return me % 4 + (me + me // 4) % 4 * 4


def repeat(construct: str, own: int, common: int, v: int, body: Callable[[int], int]) -> int:
    if construct == "else" and own == 2:
        return (v + 7) & 0xFFFFFFFF
    for _ in range(ROUNDS[construct](own, common)):
        v = body(v)
    return v


def nest(variant: Variant, v: int, me: int, group: int) -> int:
    def inner(v: int) -> int:
        v = repeat(variant["inner"], choice(me) // 4, group ^ 2, v, lambda v: stir(v, 1))
        return stir(v, 2)

    return repeat(variant["outer"], choice(me) % 4, group, v, inner)


def model(variant: Variant, v: Values, group: int) -> Values:
    steps = {
        "before": ["nest", "exchange"],
        "between": ["exchange", "nest", "exchange"],
        "in_rounds": ["nest", "exchange"] * (group % 2 + 1),
        "after": ["exchange", "nest"],
    }
    for step in steps[variant["place"]]:
        if step == "exchange":
            v = stir(v, np.roll(v, -1))
        else:
            v = np.array([nest(variant, int(x), me, group) for me, x in enumerate(v)], np.uint32)
    return v


@cases(variant=VARIANTS)
def test_an_untaken_exit_changes_nothing(
    device: Device, rng: np.random.Generator, variant: Variant
) -> None:
    if "spin" in variant["exit"] and device.facts["type"] == "gpu":
        pytest.skip("a miscompile could reach the endless loop, and hang the GPU")
    program = variant.build(device, SOURCE, OUTER=variant["outer"], INNER=variant["inner"])
    sizes, size = four_groups(device, variant["group"])
    x = random_values(rng, np.uint32, GROUPS, size)
    values, choices = device.array(x), device.array(list(map(choice, range(size))), np.uint32)
    program.untaken_exit(values, choices, device.array(np.full(x.shape, size, np.uint32)), **sizes)
    expected = np.stack([model(variant, v, group) for group, v in enumerate(x)])
    assert_close(values.get(), expected, what="values by group and work-item")
