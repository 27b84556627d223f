"""Each model stays within its slack of the table's own reference, at every float of its block."""

from functools import reduce

import numpy as np
import pytest

from kernelgate.numerics.sweep_models import (
    BLOCK,
    BLOCKS,
    ModelKind,
    inputs_of,
    model_blocks,
    periodicity_of,
    reference_of,
)
from kernelgate.suites.builtins.test_exhaustive import SWEPT

OUTPUTS = [
    pytest.param(function, output, id=f"{function}-{output}")
    for function in SWEPT
    for output in range(len(function.outputs))
    if not function.flushes  # The half_ forms have the models of the plain ones.
]


def blocks_to_try():
    rng = np.random.default_rng(0)
    near_one = np.float32(rng.choice([-1, 1], 12) * 2 ** rng.uniform(-3, 24, 12))
    partners = near_one + np.float32(2 * np.sign(near_one))  # Likely to share a row of a table.
    bits = np.concatenate([near_one, partners]).view(np.uint32)
    return np.unique([*(bits // BLOCK), *rng.integers(BLOCKS, size=6)]).astype(np.uint32) * BLOCK


def values_of(model, table):
    """What the kernel computes, and the slack that it allows."""
    c, slack = model["c"], model["slack"]
    row = table[model["row"] :]
    if model["kind"] == ModelKind.CONSTANT:
        return np.full(BLOCK, c[0]), 0
    if model["kind"] in (ModelKind.POLYNOMIAL, ModelKind.PERIODIC):
        t = np.arange(BLOCK) / BLOCK
        values = reduce(lambda high, low: high * t + low, c[::-1])  # polyval would lose a -0.
        return values + row[:BLOCK] if model["kind"] == ModelKind.PERIODIC else values, slack
    cos, sin = row[:BLOCK], row[BLOCK : 2 * BLOCK]
    values = c[0] * cos + c[1] * sin
    if model["kind"] == ModelKind.ROTATION:
        return values, slack
    values /= c[1] * cos - c[0] * sin
    return values, slack * (1 + values**2)


@pytest.mark.parametrize(("function", "output"), OUTPUTS)
@np.errstate(all="ignore")
def test_a_model_is_within_its_slack(function, output):
    models = model_blocks(
        reference_of(function, output), periodicity_of(function, output), blocks_to_try()
    )
    modelled = models.blocks[models.blocks["kind"] != ModelKind.HOST]
    assert modelled.size >= 0.9 * models.blocks.size
    row = function.outputs[output]
    for model, bits in zip(modelled, inputs_of(modelled["first"]), strict=True):
        exact = np.asarray(row.wide(bits.view(np.float32).astype(np.float64)), np.float64)
        exact = np.minimum(exact, 1 - 2.0**-24) if row.below_one else exact
        values, slack = values_of(model, models.table)
        edge = (values == 0) | ~np.isfinite(values)
        rounded = exact.astype(np.float32)
        np.testing.assert_array_equal(values[edge], rounded[edge])
        assert (np.signbit(values) == np.signbit(rounded))[values == 0].all()
        # A straight line has no slack, and misses only what a double cannot hold.
        assert (abs(values - exact) <= slack + abs(exact) * 2.0**-50)[~edge].all()
