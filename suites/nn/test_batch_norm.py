"""Batch normalisation: training uses the batch's statistics, and inference the running ones."""

from pathlib import Path
from typing import Any, NamedTuple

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
    accumulator,
    full,
    grid,
    operation_cases,
    random_values,
)

from .bounded import Bounded

pytestmark = pytest.mark.feature("tensor_kernels")

SOURCE = Path(__file__).with_name("batch_norm.cl")
EPSILON = 1e-5
MOMENTUM = 0.1


class Layer(NamedTuple):
    """A value for each channel."""

    running_mean: Values
    running_variance: Values
    scale: Values
    shift: Values


def make_batch(
    rng: np.random.Generator,
    dtype: np.dtype[Any],
    n: int,
    channels: int,
    pixels: int,
    whole: bool = False,
) -> tuple[Values, Layer]:
    x = random_values(rng, dtype, n, channels, pixels) + random_values(rng, dtype, channels, 1)
    mean, variance, scale, shift = random_values(rng, accumulator(dtype), 4, channels)
    variance[1:2] = 0  # Only epsilon keeps this channel finite.
    return np.rint(x) if whole else x, Layer(mean, abs(variance), scale, shift)


def apply(
    device: Device, program: Program, x: Array, mean: Array, variance: Array, layer: Layer
) -> Array:
    y = device.empty(x.shape, x.dtype)
    inputs = x, mean, variance, device.array(layer.scale), device.array(layer.shift)
    epsilon = mean.dtype.type(EPSILON)
    program.apply(*inputs, y, x.size, *x.shape[1:], epsilon, **grid(device, x.size))
    return y


def launch_inference(device: Device, program: Program, x: Values, layer: Layer) -> Array:
    mean, variance = device.array(layer.running_mean), device.array(layer.running_variance)
    return apply(device, program, device.array(x), mean, variance, layer)


def launch_training(device: Device, program: Program, x: Values, layer: Layer) -> dict[str, Array]:
    (n, channels, pixels), working = x.shape, accumulator(x.dtype)
    batch = device.array(x)
    mean, variance = device.empty(channels, working), device.empty(channels, working)
    program.statistics(batch, mean, variance, n * pixels, pixels, **grid(device, 1, channels))
    running = device.array(layer.running_mean), device.array(layer.running_variance)
    settings = channels, n * pixels, working.type(MOMENTUM)
    program.update_running(mean, variance, *running, *settings, **grid(device, channels))
    return {
        "mean": mean,
        "variance": variance,
        "running mean": running[0],
        "running variance": running[1],
        "y": apply(device, program, batch, mean, variance, layer),
    }


def normalised(x: Values, mean: Bounded, variance: Bounded, layer: Layer) -> Expected | Values:
    mean, variance = (each.moved(lambda v: v[:, None]) for each in (mean, variance))
    standard = (Bounded.exact(x) - mean) * (variance + EPSILON).rsqrt()
    return (standard * layer.scale[:, None] + layer.shift[:, None]).expected(x.dtype)


def inference(x: Values, layer: Layer) -> Expected | Values:
    mean, variance = Bounded.exact(layer.running_mean), Bounded.exact(layer.running_variance)
    return normalised(x, mean, variance, layer)


def training(x: Values, layer: Layer) -> dict[str, Expected | Values]:
    batch, count = Bounded.exact(x), x.shape[0] * x.shape[2]
    mean = batch.sum((0, 2)) / count
    deviation = batch - mean
    variance = ((deviation * deviation).sum((0, 2)) / count).moved(np.ravel)
    mean, unbiased = mean.moved(np.ravel), variance * count / max(count - 1, 1)
    statistics = {
        "mean": mean,
        "variance": variance,
        "running mean": (mean - layer.running_mean) * MOMENTUM + layer.running_mean,
        "running variance": (unbiased - layer.running_variance) * MOMENTUM + layer.running_variance,
    }
    expected = {name: each.expected(batch.working) for name, each in statistics.items()}
    return {**expected, "y": normalised(x, mean, variance, layer)}


# Images, channels and pixels.
SHAPES = (
    Shape.of(1, 1, 1),
    Shape.of(7, 3, 9),
    Shape.of(5, 2, 13),
    Shape.of(3, 5, 67, whole=True),
    Shape.of(3, 67, 2),  # The running statistics take a second group.
    *full(
        Shape.of(64, 2, 1),
        Shape.of(1, 3, 1009),
        Shape.of(17, 7, 121, whole=True),
    ),
)

OPERATIONS = [
    Operation("training", SOURCE, make_batch, launch_training, training, FLOATS, SHAPES),
    Operation(
        "inference",
        SOURCE,
        make_batch,
        launch_inference,
        inference,
        FLOATS,
        SHAPES,
    ),
]


@pytest.mark.gate("strict_math")  # The bounds follow the formulas as they are written.
@operation_cases(OPERATIONS)
def test_matches_reference(
    device: Device, rng: np.random.Generator, operation: Operation, scalar: Scalar, shape: Shape
) -> None:
    operation.check(device, rng, scalar, shape)
