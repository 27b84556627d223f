"""Optimizers: one step on the device, and the same step in numpy."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

import numpy as np

from kernelgate import Array, Device, Program
from kernelgate.testing import Values, grid

from .bounded import Bounded

SOURCE = Path(__file__).with_name("optimizers.cl")


@dataclass(frozen=True)
class Momentum:
    name: str
    nesterov: bool = False
    rate: float = 0.2
    inertia: float = 0.9
    decay: float = 0.001
    #: The arrays that a step changes, beside the weights.
    slots: ClassVar[tuple[str, ...]] = ("velocities",)

    def __str__(self) -> str:
        return self.name

    def launch(
        self,
        device: Device,
        program: Program,
        state: Mapping[str, Array],
        gradients: Array,
        step: int,
    ) -> None:
        arrays, n = (state["weights"], gradients, state["velocities"]), gradients.size
        settings = map(gradients.dtype.type, (self.rate, self.inertia, self.decay))
        program.momentum(*arrays, n, *settings, int(self.nesterov), **grid(device, n))

    def reference(
        self, state: Mapping[str, Values], gradients: Values, step: int
    ) -> dict[str, Bounded]:
        weights = Bounded.exact(state["weights"])
        decayed = weights * self.decay + gradients
        velocities = Bounded.exact(state["velocities"]) * self.inertia + decayed
        direction = decayed + velocities * self.inertia if self.nesterov else velocities
        return {"weights": weights - direction * self.rate, "velocities": velocities}


@dataclass(frozen=True)
class Adam:
    name: str
    rate: float = 0.05
    beta1: float = 0.9
    beta2: float = 0.999
    epsilon: float = 1e-8
    slots: ClassVar[tuple[str, ...]] = ("means", "squares")

    def __str__(self) -> str:
        return self.name

    def launch(
        self,
        device: Device,
        program: Program,
        state: Mapping[str, Array],
        gradients: Array,
        step: int,
    ) -> None:
        arrays, n = (state["weights"], gradients, state["means"], state["squares"]), gradients.size
        settings = self.rate, self.beta1, self.beta2, self.epsilon, *self._corrections(step)
        program.adam(*arrays, n, *map(gradients.dtype.type, settings), **grid(device, n))

    def reference(
        self, state: Mapping[str, Values], gradients: Values, step: int
    ) -> dict[str, Bounded]:
        beta1, beta2 = map(Bounded.exact, np.array([[self.beta1], [self.beta2]], gradients.dtype))
        means = beta1 * state["means"] + (1 - beta1) * gradients
        squares = beta2 * state["squares"] + (1 - beta2) * gradients * gradients
        correction1, correction2 = self._corrections(step)
        change = means / correction1 * self.rate / ((squares / correction2).sqrt() + self.epsilon)
        return {"weights": -change + state["weights"], "means": means, "squares": squares}

    def _corrections(self, step: int) -> tuple[float, float]:
        return 1 - self.beta1**step, 1 - self.beta2**step


Optimizer = Momentum | Adam
MOMENTUM, NESTEROV, ADAM = Momentum("momentum"), Momentum("nesterov", nesterov=True), Adam("adam")
