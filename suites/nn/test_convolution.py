"""Dense and depthwise 2-D convolution with bias, stride, padding and dilation."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pytest

from kernelgate import Array, Device, Program
from kernelgate.testing import (
    Expected,
    Operation,
    Scalar,
    Shape,
    Values,
    full,
    grid,
    operation_cases,
)

from .bounded import Bounded
from .inputs import NUMBERS, tensor
from .window import Pair, Window

pytestmark = pytest.mark.feature("tensor_kernels")

SOURCE = Path(__file__).with_name("convolution.cl")


def make_layer(
    rng: np.random.Generator,
    dtype: np.dtype[Any],
    *shape: int,
    depthwise: bool,
    filters: int = 2,
    whole: bool = False,
    **settings: Pair,
) -> tuple[Values, Values, Values, Window]:
    """A depthwise layer has `filters` for each channel."""
    window, channels = Window(**settings), shape[1]
    count, depth = (filters * channels, 1) if depthwise else (filters, channels)
    draw = partial(tensor, rng, dtype, whole=whole)
    return draw(*shape), draw(count, depth, *window.size), draw(count), window


def launch(
    kernel: str,
    device: Device,
    program: Program,
    images: Values,
    filters: Values,
    bias: Values,
    window: Window,
) -> Array:
    height, width = window.out_shape(images)
    out = device.empty((len(images), len(filters), height, width), images.dtype)
    inputs = map(device.array, (images, filters, bias))
    sizes = grid(device, height * width, len(filters), len(images))
    program[kernel](*inputs, out, images.shape[1], window.as_struct(images), **sizes)
    return out


def convolve(images: Values, filters: Values, bias: Values, window: Window) -> Expected | Values:
    """A matrix product for each group of channels that has filters of its own."""
    height, width = window.out_shape(images)
    groups, length = images.shape[1] // filters.shape[1], filters[0].size
    patches = np.moveaxis(window.patches(images), -1, 2)
    columns = Bounded.exact(patches.reshape(len(images), groups, length, height * width))
    sums = Bounded.exact(filters.reshape(groups, -1, length)) @ columns
    planes = sums.moved(lambda x: x.reshape(len(images), len(filters), height, width))
    return (planes + bias[:, None, None]).expected(images.dtype)


# Images, channels, height and width. y and x differ, so that a swap shows.
SHAPES = (
    Shape.of(1, 1, 1, 1, size=(1, 1), filters=1),
    Shape.of(2, 3, 5, 13, size=(3, 3), pad=(1, 1)),
    Shape.of(2, 3, 13, 11, size=(3, 2), stride=(2, 3), pad=(2, 1)),
    Shape.of(1, 2, 11, 15, size=(2, 3), dilation=(2, 3), filters=3),
    Shape.of(1, 11, 9, 7, size=(2, 3), stride=(1, 2), pad=(1, 2), dilation=(2, 1), whole=True),
    *full(
        Shape.of(1, 2, 1, 2, size=(5, 5), pad=(2, 2)),
        Shape.of(1, 2, 3, 3, size=(1, 1), pad=(2, 3)),  # Some windows see only padding.
        *(Shape.of(2, channels, 7, 9, size=(1, 1)) for channels in (63, 64, 65)),
        Shape.of(2, 3, 37, 41, size=(7, 7), stride=(2, 2), pad=(3, 3), filters=5),
        Shape.of(3, 29, 16, 16, size=(3, 3), pad=(2, 2), dilation=(2, 2), whole=True),
    ),
)

OPERATIONS = [
    Operation(
        name,
        SOURCE,
        partial(make_layer, depthwise=name == "depthwise"),
        partial(launch, name),
        convolve,
        NUMBERS,
        SHAPES,
    )
    for name in ("conv2d", "depthwise")
]


@operation_cases(OPERATIONS)
def test_matches_reference(
    device: Device, rng: np.random.Generator, operation: Operation, scalar: Scalar, shape: Shape
) -> None:
    operation.check(device, rng, scalar, shape)
