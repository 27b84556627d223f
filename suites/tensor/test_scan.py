"""Prefix sums over many groups: inclusive and exclusive."""

from functools import partial

import numpy as np
import pytest

from kernelgate import Array, Device, Program
from kernelgate.numerics.bounds import gamma
from kernelgate.testing import (
    FLOAT,
    GROUP,
    Expected,
    Operation,
    Scalar,
    Shape,
    Values,
    accumulator,
    build,
    full,
    operation_cases,
)

from .lines import NUMBERS, TERMS, along_axis, sums_are_exact
from .scan import SCAN_SOURCE, scan_rows

pytestmark = pytest.mark.feature("tensor_kernels")


def launch(device: Device, program: Program, x: Values, axis: int, *, exclusive: bool) -> Array:
    totals_program = build(device, SCAN_SOURCE, FLOAT) if x.dtype == np.float16 else program
    return scan_rows(device, program, totals_program, device.array(x), exclusive)


@np.errstate(invalid="ignore")
def reference(x: Values, axis: int, *, exclusive: bool) -> Expected:
    if exclusive:
        x = np.pad(x, [(0, 0), (1, 0)])[:, :-1]
    if x.dtype.kind != "f":
        return Expected(x.cumsum(axis, x.dtype))
    sums, working = x.cumsum(axis, np.float64), accumulator(x.dtype)
    # As sum_bound has it: prefix i takes i roundings in any order, and so does the reference.
    growth = [gamma(i, working) + gamma(i, np.float64) for i in range(x.shape[axis])]
    bound = growth * np.where(np.isfinite(x), abs(x), 0).cumsum(axis, np.float64)
    if working != x.dtype:  # Half an ULP more, for the store.
        size = np.where(np.isfinite(sums), abs(sums), 0) + bound
        bound += np.spacing(size.astype(x.dtype)).astype(np.float64) / 2
    exact = sums_are_exact(x, axis)[:, None]
    return Expected(np.where(exact, sums.astype(x.dtype), sums), bound=np.where(exact, 0, bound))


#: Six rows take every pattern.
SHAPES = (
    Shape.of(6, GROUP + 1),
    Shape.of(3, 1009),
    *full(
        *(Shape.of(6, n) for n in (1, 7, GROUP - 1, GROUP, 2 * GROUP, GROUP**2)),
        Shape.of(1, 65537),
    ),
)
#: Nothing, one value, and so many that the totals fill more than a group.
EXTREMES = Shape.of(1, 1), Shape.of(1, GROUP**2 + 3)

OPERATIONS = [
    Operation(
        name,
        SCAN_SOURCE,
        along_axis(TERMS),
        partial(launch, exclusive=exclusive),
        partial(reference, exclusive=exclusive),
        NUMBERS,
        shapes,
    )
    for name, exclusive, shapes in [
        ("inclusive_scan", False, (*SHAPES, *EXTREMES)),
        ("exclusive_scan", True, (*SHAPES, *full(*EXTREMES))),
    ]
]


@operation_cases(OPERATIONS)
def test_matches_reference(
    device: Device, rng: np.random.Generator, operation: Operation, scalar: Scalar, shape: Shape
) -> None:
    operation.check(device, rng, scalar, shape)
