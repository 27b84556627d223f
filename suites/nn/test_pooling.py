"""Max pooling with indices, and average pooling that counts the padding or leaves it out."""

from pathlib import Path
from typing import Any

import numpy as np
import pytest

from kernelgate import Array, Device, Program
from kernelgate.testing import (
    FLOATS,
    Expected,
    Operation,
    Scalar,
    Shape,
    Values,
    full,
    grid,
    operation_cases,
)
from kernelgate.testing.relaxed import strict_beyond_float

from .bounded import Bounded
from .inputs import NUMBERS, tensor
from .window import Pair, Window

pytestmark = pytest.mark.feature("tensor_kernels")

SOURCE = Path(__file__).with_name("pooling.cl")


def make_max_inputs(
    rng: np.random.Generator,
    dtype: np.dtype[Any],
    *shape: int,
    special: bool = False,
    **settings: Pair,
) -> tuple[Values, Window]:
    images = tensor(rng, dtype, *shape, whole=special)
    if special:  # Ties, and nothing that beats a padding of zeros.
        images = -(abs(images) % 3) - 1
        if dtype.kind == "f":
            images[0, 0, :3, :3] = -np.inf
            images[0, 1, 2, 3], images[0, 1, -1, -1] = np.nan, np.inf
    return images, Window(**settings)


def launch_max(
    device: Device, program: Program, images: Values, window: Window
) -> dict[str, Array]:
    (n, channels), (height, width) = images.shape[:2], window.out_shape(images)
    out = device.empty((n, channels, height, width), images.dtype)
    indices = device.empty(out.shape, np.int32)
    sizes = grid(device, height * width, n * channels)
    program.max_pool(device.array(images), out, indices, window.as_struct(images), **sizes)
    return {"values": out, "indices": indices}


def max_pool(images: Values, window: Window) -> dict[str, Values]:
    seen = window.patches(images.astype(np.float64), -np.inf)
    height, width = images.shape[2:]
    places = window.patches(np.arange(height * width).reshape(1, 1, height, width), -1)
    largest = seen.max(-1, keepdims=True)
    winners = (places >= 0) & ((seen == largest) | np.isnan(seen))
    first = np.where(winners, places, height * width).min(-1)
    return {"values": largest[..., 0].astype(images.dtype), "indices": first.astype(np.int32)}


def make_average_inputs(
    rng: np.random.Generator,
    dtype: np.dtype[Any],
    *shape: int,
    count_padding: bool = False,
    whole: bool = False,
    **settings: Pair,
) -> tuple[Values, Window, bool]:
    return tensor(rng, dtype, *shape, whole=whole), Window(**settings), count_padding


def launch_average(
    device: Device, program: Program, images: Values, window: Window, count_padding: bool
) -> Array:
    (n, channels), (height, width) = images.shape[:2], window.out_shape(images)
    out = device.empty((n, channels, height, width), images.dtype)
    arguments = device.array(images), out, int(count_padding), window.as_struct(images)
    program.average_pool(*arguments, **grid(device, height * width, n * channels))
    return out


def average_pool(images: Values, window: Window, count_padding: bool) -> Expected | Values:
    sums = Bounded.exact(window.patches(images)).sum(-1).moved(lambda x: x[..., 0])
    counts: Values = window.patches(np.ones(images.shape), count_padding).sum(-1)
    return (sums / counts).expected(images.dtype)


# Images, channels, height and width.
SHAPES = (
    Shape.of(1, 1, 1, 1, size=(1, 1)),
    Shape.of(2, 3, 11, 27, size=(2, 2), stride=(2, 2)),
    Shape.of(2, 2, 13, 11, size=(3, 2), stride=(2, 1), pad=(1, 1)),
    *full(
        Shape.of(1, 2, 8, 8, size=(3, 3), pad=(1, 1)),
        Shape.of(1, 2, 7, 9, size=(5, 3), pad=(2, 1)),
        Shape.of(3, 67, 7, 7, size=(7, 7)),
        Shape.of(2, 5, 61, 67, size=(3, 3), stride=(2, 3), pad=(1, 0)),
    ),
)
MAX_SHAPES = (
    *SHAPES,
    Shape.of(1, 2, 11, 13, size=(2, 3), dilation=(3, 2)),
    Shape.of(1, 2, 7, 9, size=(3, 3), pad=(1, 1), special=True),
)
AVERAGE_SHAPES = (
    *SHAPES,
    Shape.of(1, 2, 7, 9, size=(3, 5), pad=(1, 2), count_padding=True, whole=True),
)

OPERATIONS = [
    Operation("max_pool", SOURCE, make_max_inputs, launch_max, max_pool, NUMBERS, MAX_SHAPES),
    Operation(
        "average_pool",
        SOURCE,
        make_average_inputs,
        launch_average,
        average_pool,
        strict_beyond_float(FLOATS),
        AVERAGE_SHAPES,
    ),
]


@operation_cases(OPERATIONS)
def test_matches_reference(
    device: Device, rng: np.random.Generator, operation: Operation, scalar: Scalar, shape: Shape
) -> None:
    operation.check(device, rng, scalar, shape)
