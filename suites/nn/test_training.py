"""A classifier with one hidden layer, trained on the device with this suite's kernels.

Rounding errors compound from step to step, and a worst-case bound on the final weights would pass
anything. So numpy repeats each step from the device's own previous state: the loss and gradients
from its weights, and the update from its gradients.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pytest

from kernelgate import Array, Device, Mismatch, assert_close
from kernelgate.testing import (
    DOUBLE,
    FLOAT,
    Scalar,
    Values,
    build,
    cases,
    full,
    grid,
)

from .bounded import Bounded
from .optimizers import ADAM, MOMENTUM, Optimizer
from .test_matmul import multiply
from .test_softmax import log_probabilities, normalise_rows

pytestmark = pytest.mark.feature("tensor_kernels")

SAMPLES, FEATURES, HIDDEN, CLASSES = 67, 7, 13, 5
STEPS = 10


def make_samples(rng: np.random.Generator, dtype: np.dtype[Any]) -> tuple[Values, Values]:
    """Each class is a box around a point on an axis of its own. No two boxes touch."""
    labels = rng.permutation(SAMPLES) % CLASSES
    x = 2 * np.eye(FEATURES)[labels] + rng.uniform(-0.5, 0.5, (SAMPLES, FEATURES))
    return x.astype(dtype), labels.astype(np.int32)


def make_parameters(rng: np.random.Generator, dtype: np.dtype[Any]) -> dict[str, Values]:
    # As in PyTorch, a layer's weights have a row for each output.
    shapes = {"w1": (HIDDEN, FEATURES), "b1": (HIDDEN,), "w2": (CLASSES, HIDDEN), "b2": (CLASSES,)}
    return {name: rng.uniform(-0.4, 0.4, shape).astype(dtype) for name, shape in shapes.items()}


class Network:
    def __init__(self, device: Device, scalar: Scalar) -> None:
        self.device = device
        self.matmul, self.activations, self.softmax, self.training, self.optimizers = (
            build(device, Path(__file__).with_name(f"{name}.cl"), scalar)
            for name in ("matmul", "activations", "softmax", "training", "optimizers")
        )

    def loss_and_gradients(
        self, parameters: Mapping[str, Array], x: Array, labels: Array
    ) -> dict[str, Array]:
        device = self.device
        sums = self._linear(x, parameters["w1"], parameters["b1"])
        hidden = device.empty(sums.shape, x.dtype)
        self.activations.apply_tanh(sums, hidden, sums.size, **grid(device, sums.size))
        logits = self._linear(hidden, parameters["w2"], parameters["b2"])
        logs = normalise_rows(device, self.softmax, logits, logarithm=True)

        losses, at_logits = device.empty((SAMPLES, 1), x.dtype), device.empty(logs.shape, x.dtype)
        self.training.cross_entropy(
            logs, labels, losses, at_logits, *logs.shape, **grid(device, logs.size)
        )
        at_sums = multiply(device, self.matmul, at_logits, parameters["w2"])
        self.training.tanh_backward(at_sums, hidden, sums.size, **grid(device, sums.size))
        return {
            "loss": self._column_sums(losses),
            "w2": multiply(device, self.matmul, at_logits, hidden, "tn"),
            "b2": self._column_sums(at_logits),
            "w1": multiply(device, self.matmul, at_sums, x, "tn"),
            "b1": self._column_sums(at_sums),
        }

    def _linear(self, x: Array, weights: Array, bias: Array) -> Array:
        y = multiply(self.device, self.matmul, x, weights, "nt")
        self.training.add_bias(y, bias, y.size, bias.size, **grid(self.device, y.size))
        return y

    def _column_sums(self, x: Array) -> Array:
        rows, columns = x.shape
        sums = self.device.empty(columns, x.dtype)
        self.training.column_sums(x, sums, rows, **grid(self.device, 1, columns))
        return sums


def loss_and_gradients(
    parameters: Mapping[str, Values], samples: Values, labels: Values
) -> dict[str, Bounded]:
    x, w1, w2 = map(Bounded.exact, (samples, parameters["w1"], parameters["w2"]))
    hidden = (x @ w1.transposed() + parameters["b1"]).tanh()
    logs = log_probabilities(hidden @ w2.transposed() + parameters["b2"])
    losses = -logs.moved(lambda each: each[np.arange(SAMPLES), labels]) / SAMPLES
    at_logits = (logs.exp() - np.eye(CLASSES)[labels]) / SAMPLES
    at_sums = (at_logits @ w2) * (1 - hidden * hidden)
    return {
        "loss": losses.sum(0),
        "w2": at_logits.transposed() @ hidden,
        "b2": at_logits.sum(0).moved(np.ravel),
        "w1": at_sums.transposed() @ x,
        "b1": at_sums.sum(0).moved(np.ravel),
    }


def checked(
    arrays: Mapping[str, Array], references: Mapping[str, Bounded], what: str
) -> dict[str, Values]:
    """The arrays' values, once they are seen to be within their bounds."""
    values = {name: array.get() for name, array in arrays.items()}
    for name, wanted in references.items():
        assert_close(
            values[name],
            wanted.values,
            bound=wanted.error,
            signed_zero=False,
            what=f"{what}: {name}",
        )
    return values


@pytest.mark.gate("strict_math")  # The bounds follow the formulas as they are written.
@cases(optimizer=[MOMENTUM, ADAM], scalar=[FLOAT, *full(DOUBLE)])
def test_every_step_matches_numpy_and_the_loss_falls(
    device: Device, rng: np.random.Generator, optimizer: Optimizer, scalar: Scalar
) -> None:
    network = Network(device, scalar)
    x, labels = make_samples(rng, scalar.dtype)
    batch = device.array(x), device.array(labels)
    copies = {
        name: {"weights": weights, **{slot: np.zeros_like(weights) for slot in optimizer.slots}}
        for name, weights in make_parameters(rng, scalar.dtype).items()
    }
    states = {
        name: {slot: device.array(values) for slot, values in copy.items()}
        for name, copy in copies.items()
    }
    parameters = {name: state["weights"] for name, state in states.items()}

    # Every step launches the same kernels on the same shapes, so one shows a sanitizer all.
    losses, steps = [], 1 if device.sanitized else STEPS
    for step in range(1, steps + 1):
        gradients = network.loss_and_gradients(parameters, *batch)
        weights = {name: copy["weights"] for name, copy in copies.items()}
        found = checked(
            gradients, loss_and_gradients(weights, x, labels), f"step {step}, loss and gradients"
        )
        losses.append(found["loss"].item())
        for name, state in states.items():
            optimizer.launch(device, network.optimizers, state, gradients[name], step)
            wanted = optimizer.reference(copies[name], found[name], step)
            copies[name] = checked(state, wanted, f"step {step}, update of {name}")

    # Not a tolerance: it shows that the steps which matched were ones that learn.
    if steps == STEPS and not losses[-1] < losses[0] / 2:
        raise Mismatch(f"the loss did not halve in {STEPS} steps: {losses}")
