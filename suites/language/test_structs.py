"""Structs in each address space, and as arguments. A model takes a work-item's value."""

from functools import reduce
from pathlib import Path

import numpy as np
import pytest

from kernelgate import Device, assert_close
from kernelgate.testing import cases, grid, random_values

from .family import Variant, stir, variants

pytestmark = pytest.mark.feature("memory")

SOURCE = Path(__file__).with_name("structs.cl")
PART = np.dtype([("tag", "u1"), ("weight", "u2")], align=True)
TABLE = np.dtype([("count", "u4"), ("terms", "u4", 6), ("parts", PART, 3)], align=True)
COUNT = 5
TERMS = (3, 70001, 2**31, 41, 2**32 - 5, 600)
PARTS = ((200, 65000), (9, 257), (131, 12))
SPACES = ("argument", "local", "constant", "private", "global", "program")


def indexed(v: int) -> int:
    return stir((TERMS[v % 6] + PARTS[v % 3][0]) % 2**32, PARTS[v // 3 % 3][1])


def summed_by_some(v: int) -> int:
    return reduce(stir, reversed(TERMS[:COUNT]), v) if v & 16 else v


def passed_and_returned(v: int) -> int:
    term = v if v // 6 % 6 == v % 6 else TERMS[v // 6 % 6]
    return stir((term + PARTS[v % 3][1]) % 2**32, TERMS[v % 6])


def through_pointers(v: int) -> int:
    return ((COUNT if v & 16 else TERMS[v % 6]) + (PARTS[v % 2][1] if v & 32 else 0)) % 2**32


MODELS = {
    model.__name__: model
    for model in (indexed, summed_by_some, passed_and_returned, through_pointers)
}


@cases(kernel=MODELS, variant=variants(quick=2, space=SPACES))
def test_a_struct_reads_alike_wherever_it_lies(
    device: Device, rng: np.random.Generator, kernel: str, variant: Variant
) -> None:
    braces = str((COUNT, TERMS, PARTS)).replace("(", "{").replace(")", "}")
    program = variant.build(device, SOURCE, INITIALISER=braces)
    table = np.zeros(1, TABLE)
    table[0] = COUNT, TERMS, list(PARTS)
    x = random_values(rng, np.uint32, 128)
    values = device.array(x)
    buffers = device.array(table), device.array(table)
    program[kernel](values, *buffers, table[0], **grid(device, x.size))
    assert_close(values.get(), np.array(list(map(MODELS[kernel], x.tolist())), np.uint32))
