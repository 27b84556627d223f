"""Histograms, counted with atomics in local or in global memory."""

import math
from pathlib import Path

import numpy as np
import pytest

from kernelgate import Array, Device, LocalMemory, Program
from kernelgate.testing import (
    GROUP,
    Grid,
    Operation,
    Scalar,
    Shape,
    Values,
    full,
    grid,
    operation_cases,
    random_values,
)

from .lines import NUMBERS, Type, sprinkled

pytestmark = pytest.mark.feature("tensor_kernels")


def grid_for(device: Device, count: int) -> Grid:
    """A work-item takes several values. Few under a sanitizer, so that groups still contend."""
    return grid(device, math.ceil(count / (2 if device.sanitized else 4)))


def make_samples(
    rng: np.random.Generator, dtype: Type, n: int, *, bins: int
) -> tuple[Values, Values]:
    """A quarter of the samples lie on edges, and a quarter contend for the last bin."""
    candidates = np.unique(random_values(rng, dtype, 16 * (bins + 1)))
    edges = np.sort(rng.choice(candidates, bins + 1, replace=False), kind="stable")
    x = sprinkled(math.nan, math.inf, -math.inf)(rng, dtype, n)
    x[::4] = edges[-1]
    x[1::4] = rng.choice(edges, x[1::4].size)
    return x, edges


def count_locally(device: Device, program: Program, x: Values, edges: Values) -> Array:
    counts = device.zeros(edges.size - 1, np.int32)
    buffers = device.array(x), device.array(edges), counts, LocalMemory(counts.nbytes)
    sizes = grid_for(device, x.size)
    program.count_locally(*buffers, x.size, counts.size, **sizes)
    return counts


def count_globally(device: Device, program: Program, x: Values, edges: Values) -> Array:
    counts = device.zeros(edges.size - 1, np.int32)
    buffers = device.array(x), device.array(edges), counts
    sizes = grid_for(device, x.size)
    program.count_globally(*buffers, x.size, counts.size, **sizes)
    return counts


def reference(x: Values, edges: Values) -> Values:
    """Not np.histogram: it sorts, and numpy 2.4 with AVX-512 can leave halves out of order."""
    up_to = x[:, None] <= edges[1:]
    up_to[:, :-1] &= x[:, None] != edges[1:-1]  # Only the last bin holds its upper edge.
    return np.asarray(((x[:, None] >= edges[:-1]) & up_to).sum(0), np.int32)


SHAPES = (
    Shape.of(GROUP + 1, bins=7),
    Shape.of(4099, bins=GROUP + 3),
    *full(
        *(Shape.of(n, bins=7) for n in (1, GROUP - 1, GROUP, 65537)),
        *(Shape.of(1009, bins=bins) for bins in (1, GROUP, 2 * GROUP + 3)),
    ),
)

OPERATIONS = [
    Operation(
        name,
        Path(__file__).with_name("histogram.cl"),
        make_samples,
        launch,
        reference,
        NUMBERS,
        SHAPES,
        gates=("int32_atomics",),
    )
    for name, launch in [("local_histogram", count_locally), ("global_histogram", count_globally)]
]


@operation_cases(OPERATIONS)
def test_matches_reference(
    device: Device, rng: np.random.Generator, operation: Operation, scalar: Scalar, shape: Shape
) -> None:
    operation.check(device, rng, scalar, shape)
