"""Random choices that are the same on every machine and version of Python."""

import random
from collections.abc import Sequence
from typing import TypeVar

T = TypeVar("T")


class Dice:
    """Python promises to keep the sequence of `random()` alone, so all else is built on that."""

    def __init__(self, seed: str) -> None:
        generator = random.Random()
        generator.seed(seed, version=2)
        self._random = generator.random

    def chance(self, probability: float) -> bool:
        return self._random() < probability

    def between(self, least: int, most: int) -> int:
        return least + int(self._random() * (most - least + 1))

    def bits64(self) -> int:
        return self.between(0, 0xFFFFFFFF) << 32 | self.between(0, 0xFFFFFFFF)

    def pick(self, choices: Sequence[T]) -> T:
        return choices[self.between(0, len(choices) - 1)]

    def weighted(self, *choices: tuple[int, T]) -> T:
        return self.pick([choice for weight, choice in choices for _ in range(weight)])
