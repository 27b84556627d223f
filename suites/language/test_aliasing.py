"""Unions and pointer casts in each address space. A model changes a work-item's four words."""

from pathlib import Path

import numpy as np
import pytest

from kernelgate import Device, assert_close
from kernelgate.testing import Values, cases, grid, random_values

from .family import Variant, variants

pytestmark = pytest.mark.feature("memory")

SOURCE = Path(__file__).with_name("aliasing.cl")


def union_members(cell: Values, word: int) -> None:
    cell.view(np.uint16)[word % 8] = word >> 8 & 0xFFFF
    cell.view(np.uint64)[word // 8 % 2] += np.uint64(word)
    cell.view(np.float32)[word // 16 % 4] = word % 1024
    cell[:] = np.roll(cell, -1)
    cell.view(np.uint8)[word // 64 % 16] = cell[0] & 0xFF


def byte_pointer(cell: Values, word: int) -> None:
    before = cell[word % 2]
    cell.view(np.uint8)[word // 2 % 8] ^= 0xFF
    cell[3] = cell[word % 2] - before


def same_type(cell: Values, word: int) -> None:
    p, q = word % 2, word // 2 % 2
    cell[p] = word
    cell[q] += 1
    cell[3] = cell[p] + (p == q)


def round_trips(cell: Values, word: int) -> None:
    cell[word % 4] += 1
    cell[word // 4 % 4] ^= word
    cell[0] += 2


def overlapping_loop(cell: Values, word: int) -> None:
    data = cell.view(np.uint8)
    for i in range(word // 16 % 13):
        data[word // 4 % 4 + i] = data[word % 4 + i]


MODELS = {
    model.__name__: model
    for model in (union_members, byte_pointer, same_type, round_trips, overlapping_loop)
}


@cases(kernel=MODELS, variant=variants(quick=1, space=("private", "local", "global")))
def test_a_store_shows_under_every_name(
    device: Device, rng: np.random.Generator, kernel: str, variant: Variant
) -> None:
    program = variant.build(device, SOURCE)
    cells, words = random_values(rng, np.uint32, 128, 4), random_values(rng, np.uint32, 128)
    out = device.empty(cells.shape, cells.dtype)
    program[kernel](device.array(cells), device.array(words), out, **grid(device, words.size))
    with np.errstate(over="ignore"):
        for cell, word in zip(cells, words.tolist(), strict=True):
            MODELS[kernel](cell, word)
    assert_close(out.get(), cells)
