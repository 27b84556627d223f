"""Half in memory and float in registers. This needs no gate, and may never flush a subnormal."""

from pathlib import Path
from typing import Any

import numpy as np
import pytest

from kernelgate import Array, Device, Program
from kernelgate.testing import (
    SIZES,
    Expected,
    Operation,
    Scalar,
    Shape,
    Values,
    full,
    grid,
    operation_cases,
    random_values,
)

pytestmark = pytest.mark.feature("half_storage")

SOURCE = Path(__file__).with_name("storage.cl")
#: The rows that the kernel `store` writes.
STORES = ("vstore_half", "vstore_half_rte", "vstore_half_rtz", "vstore_half_rtp", "vstore_half_rtn")
EVERY_HALF = 2**16
# Zero, the ends of the subnormal and the normal range, one, infinity and NaN; with either sign.
EDGES = [
    bits | sign
    for bits in (0, 1, 0x3FF, 0x400, 0x3C00, 0x7BFF, 0x7C00, 0x7E00)
    for sign in (0, 0x8000)
]
COUNTS = (*(size for size in SIZES if size.level == "quick"), *full(Shape.of(EVERY_HALF)))


def make_halves(rng: np.random.Generator, _: np.dtype[Any], n: int) -> tuple[Values]:
    """n different bit patterns, the edges first."""
    others = rng.permutation(np.setdiff1d(np.arange(EVERY_HALF), EDGES))
    return (np.concatenate([EDGES, others])[:n].astype(np.uint16).view(np.float16),)


def launch_load(device: Device, program: Program, x: Values) -> Array:
    out = device.empty(x.shape, np.float32)
    program.load(device.array(x), out, x.size, **grid(device, x.size))
    return out


def load(x: Values) -> Values:
    return x.astype(np.float32)


def make_near_ties(rng: np.random.Generator, dtype: np.dtype[Any], n: int) -> tuple[Values]:
    """For n halves: the half, the tie with the next one out, and the floats around that tie."""
    with np.errstate(all="ignore"):
        half = make_halves(rng, dtype, n)[0].astype(np.float32)
        # The gap is 2**-10 of the power of two below, and 2**-24 among the subnormal numbers.
        gap = np.ldexp(np.float32(1), np.frexp(np.maximum(abs(half), 2.0**-14))[1] - 11)
        tie = half + np.copysign(gap / 2, half)
        near = [half, tie, np.nextafter(tie, half), np.nextafter(tie, 2 * tie)]
    far = np.array([1e-30, -1e-30, 1e30, -1e30][:n], np.float32)
    x = np.concatenate([*near, far])
    # A store may keep a NaN's payload, and one payload is poison's. Of these two, the second
    # becomes infinity if its low bits are just cut off.
    nans = np.array([0x7FC0_0000, 0xFF80_0001], np.uint32).view(np.float32)
    x[np.isnan(x)] = np.resize(nans, np.isnan(x).sum())
    return (x,)


def launch_store(device: Device, program: Program, x: Values) -> dict[str, Values]:
    out = device.empty((len(STORES), x.size), np.float16)
    program.store(device.array(x), out, x.size, **grid(device, x.size))
    return dict(zip(STORES, out.get(), strict=True))


def store(x: Values) -> dict[str, Values]:
    with np.errstate(all="ignore"):
        nearest = x.astype(np.float16)
        up = np.where(nearest < x, np.nextafter(nearest, np.float16(np.inf)), nearest)
        down = np.where(nearest > x, np.nextafter(nearest, np.float16(-np.inf)), nearest)
    toward_zero = np.where(x < 0, up, down)
    return dict(zip(STORES, (nearest, nearest, toward_zero, up, down), strict=True))


def make_scaling(rng: np.random.Generator, _: np.dtype[Any], n: int) -> tuple[Values, float]:
    """The factor is a half too, so that the product is exact in float and only the store rounds."""
    return random_values(rng, np.float16, n), float(random_values(rng, np.float16))


def launch_scale(device: Device, program: Program, x: Values, factor: float) -> Array:
    out = device.empty(x.shape, x.dtype)
    program.scale(device.array(x), out, factor, x.size, **grid(device, (x.size + 3) // 4))
    return out


def scale(x: Values, factor: float) -> Expected:
    return Expected(x.astype(np.float64) * factor, ulp=0)


OPERATIONS = [
    Operation("load", SOURCE, make_halves, launch_load, load, shapes=COUNTS),
    Operation("store", SOURCE, make_near_ties, launch_store, store, shapes=COUNTS),
    Operation("scale", SOURCE, make_scaling, launch_scale, scale),
]


@operation_cases(OPERATIONS)
def test_matches_reference(
    device: Device, rng: np.random.Generator, operation: Operation, scalar: Scalar, shape: Shape
) -> None:
    operation.check(device, rng, scalar, shape)
