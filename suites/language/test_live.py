"""Private state across barriers. A model takes a work-item's first word and its next three."""

from collections.abc import Callable
from functools import reduce
from pathlib import Path

import numpy as np
import pytest

from kernelgate import Device, assert_close
from kernelgate.testing import cases, random_values

from .family import GROUPS, Variant, four_groups, stir, variants

pytestmark = pytest.mark.feature("barriers")

SOURCE = Path(__file__).with_name("live.cl")


def digest(*values: int) -> int:
    return reduce(stir, (value % 2**32 for value in values))


def scalars(*words: int) -> int:
    wide = reduce(lambda total, word: (total << 8) + word, words)
    return digest(sum(words) % 256, wide >> 24, sum(word % 256 for word in words), sum(words) % 2)


def counter(_: int, *words: int) -> int:
    return (1 << sum(word >> 4 & 1 for word in words)) - 1


def vectors(first: int, *words: int) -> int:
    few, even, odd = [first, 1, 2], first, first
    for word in words:
        few = [lane + word for lane in (*few[1:], few[0])]
        even, odd = even ^ word, odd + even
    return digest(*few, even, odd)


def array(_: int, *words: int) -> int:
    cells = [1, 2, 3, 0, 0, 0, 0]
    for word in words:
        cells[word % 7] += word
    return digest(0, *cells)


def byte_matrix(_: int, *words: int) -> int:
    cells = [0] * 15
    for word in words:
        cells[word % 3 * 5 + word % 5] += word >> 8
    return digest(0, *(cell % 256 for cell in cells))


def record(_: int, *words: int) -> int:
    parts = [3, 4, 5]
    for word in words[:-1]:
        parts[word % 3] = word % 2**16
    return digest(len(words), (2 + sum(words)) >> 8, *parts)


def private_pointer(_: int, *words: int) -> int:
    sides, side = [1, 2], 0
    for word in words:
        sides[side] += word
        side = 0 if word & 16 else 1
    return digest(*sides, sides[side])


def global_pointer(_: int, *words: int) -> int:
    return sum(word >> 4 & 1 for word in words)


MODELS: dict[str, Callable[..., int]] = {
    "scalars": scalars,
    "counter": counter,
    "vectors": vectors,
    "array": array,
    "byte_matrix": byte_matrix,
    "record": record,
    "private_pointer": private_pointer,
    "global_pointer": global_pointer,
}
VARIANTS = variants(quick=1, across=("loop", "straight", "branch", "helper"), group=("5x3", "64"))


@cases(kernel=MODELS, variant=VARIANTS)
def test_private_state_outlives_barriers(
    device: Device, rng: np.random.Generator, kernel: str, variant: Variant
) -> None:
    program = variant.build(device, SOURCE)
    sizes, size = four_groups(device, variant["group"])
    words = [random_values(rng, np.uint32, GROUPS, size)]
    out = device.empty(GROUPS * size, np.uint32)
    program[kernel](device.array(words[0]), device.array([3], np.uint32), out, **sizes)
    for _ in range(3):
        words.append(stir(words[-1], np.roll(words[-1], -1, axis=1)))
    expected = list(map(MODELS[kernel], *(each.ravel().tolist() for each in words)))
    assert_close(out.get(), np.array(expected, np.uint32))
