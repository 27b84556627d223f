"""64-bit, signed and wrapping index arithmetic. A model gives one work-item's result."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

from kernelgate import Device, assert_close
from kernelgate.testing import build, cases, grid, group_size, random_values

from .integers import quotient, remainder, signed

pytestmark = pytest.mark.feature("memory")

SOURCE = Path(__file__).with_name("indexing.cl")
WORD, LONG_WORD, MIDDLE = 2**32, 2**64, 256


@dataclass(frozen=True)
class Item:
    table: list[int]
    i: int
    local_id: int
    a: int
    b: int
    first_term: int


def wide_product(it: Item) -> int:
    return it.table[(it.a % WORD) * (it.b % WORD) % 509]


def wide_quotient(it: Item) -> int:
    return it.table[MIDDLE + remainder(quotient(it.a, it.b >> 8 | 1), 251)]


def upper_half(it: Item) -> int:
    return it.table[((it.i << 32) + it.a + it.b % WORD) >> 32 & 511]


def scaled_id(it: Item) -> int:
    return it.table[(it.i * (it.a % WORD) + it.local_id * it.b) % LONG_WORD % 509]


def negative(it: Item) -> int:
    first = it.table[MIDDLE + signed(it.a, 8)]
    second = it.table[MIDDLE - remainder(signed(it.b, 32), 256)]
    return first - second + it.table[MIDDLE + remainder(signed(it.a, 16), 128) - it.i % 128]


def wrapping_sum(it: Item) -> int:
    return it.table[it.i % 256] + it.table[((it.first_term | 0xFFFFFF00) + it.i) % 512]


def wrapping_counters(it: Item) -> int:
    total = 0
    for step in range(20):
        narrow, wide = ((it.a | 0xF0) + step) % 256, ((it.b | 0xFFFFFFF0) + step) % WORD
        total = 3 * total + it.table[narrow] + it.table[wide % 509]
    return total


def wide_counter(it: Item) -> int:
    edge, total = 1 << (31 + (it.a & 1)), 0
    for k in range(edge - (it.b & 7), edge + (it.a >> 1 & 7)):
        total = 3 * total + it.table[MIDDLE + k - edge] + it.table[k % 509]
    return total


def pointer_difference(it: Item) -> int:
    difference = (it.a & 127) - (it.b & 127)
    return it.table[MIDDLE + difference] + (difference < 0)


MODELS: dict[str, Callable[[Item], int]] = {
    model.__name__: model
    for model in (
        wide_product,
        wide_quotient,
        upper_half,
        scaled_id,
        negative,
        wrapping_sum,
        wrapping_counters,
        wide_counter,
        pointer_difference,
    )
}


@cases(kernel=MODELS)
def test_an_index_has_its_types_width_and_sign(
    device: Device, rng: np.random.Generator, kernel: str
) -> None:
    program = build(device, SOURCE)
    n = 256
    table = random_values(rng, np.uint32, 2 * MIDDLE)
    terms = rng.integers(-(2**63) + 1, 2**63, (n, 2), np.int64)  # Any of them may be divided by -1.
    out = device.empty(n, np.uint32)
    program[kernel](device.array(table), device.array(terms), out, **grid(device, n))
    words, first, size = table.tolist(), int(terms[0, 0]), group_size(device)
    items = [Item(words, i, i % size, a, b, first) for i, (a, b) in enumerate(terms.tolist())]
    assert_close(out.get(), np.array([MODELS[kernel](item) % WORD for item in items], np.uint32))
