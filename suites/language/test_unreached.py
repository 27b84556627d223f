"""Barriers and endless loops that no work-item reaches.

Such kernels are valid: a barrier binds a group only if one of its work-items executes it.
"""

from pathlib import Path

import numpy as np
import pytest

from kernelgate import Device, assert_close
from kernelgate.testing import cases, random_values

from .family import GROUPS, LOOPS, Variant, four_groups, stir, variants

pytestmark = pytest.mark.feature("barriers", "control_flow")

SOURCE = Path(__file__).with_name("unreached.cl")
KERNELS = ("last_in_loop", "in_else_in_loop", "in_loop_of_no_rounds", "around_loop")
VARIANTS = variants(
    quick=3,
    dead=("barrier", "endless", "helper", "endless_barrier"),
    loop=LOOPS,
    guard=("id", "uniform"),
    count=("id", "buffer", "uniform"),
    state=("local", "private", "global"),
    group=("4", "5x3", "64"),
)


@cases(kernel=KERNELS, variant=VARIANTS)
def test_unreached_code_changes_nothing(
    device: Device, rng: np.random.Generator, kernel: str, variant: Variant
) -> None:
    program = variant.build(device, SOURCE)
    sizes, size = four_groups(device, variant["group"])
    x = random_values(rng, np.uint32, GROUPS, size)
    place = np.arange(x.size, dtype=np.uint32).reshape(x.shape)
    given = (5 * place + 3) % 7  # Not random, so that every seed takes the same paths.
    values, limits = device.array(x), device.array(place + size)
    program[kernel](values, device.array(given), limits, **sizes)

    counts = {"id": place % size % 8 + 1, "buffer": given, "uniform": given[:1, :1]}
    for t in range(8):
        x = np.where(t < counts[variant["count"]], stir(x, t), x)
    assert_close(values.get(), x, what="values by group and work-item")
