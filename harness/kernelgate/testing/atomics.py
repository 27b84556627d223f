"""The integer atomic functions as data, and the check that some serial order explains them."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from kernelgate.errors import Mismatch
from kernelgate.numerics.compare import assert_close
from kernelgate.numerics.formats import Values
from kernelgate.testing.choices import Choice
from kernelgate.testing.scalars import random_values


def any_values(rng: np.random.Generator, dtype: np.dtype[Any], n: int) -> Values:
    """One in eight is 0, 1, -1 or a limit, for which a compiler may pick another instruction."""
    values = random_values(rng, dtype, n)
    if dtype.kind == "f":
        return values
    top = 1 << (8 * dtype.itemsize - 1)
    edges = np.array([0, 1, 2 * top - 1, top, top - 1], np.uint64).astype(dtype)
    return np.where(rng.random(n) < 1 / 8, rng.choice(edges, n), values)


def addends(rng: np.random.Generator, dtype: np.dtype[Any], n: int) -> Values:
    """Unsigned sums wrap. Signed ones need not, so their terms are too small to overflow."""
    values = any_values(rng, dtype, n)
    return values if dtype.kind == "u" else values >> n.bit_length()


def near_a_carry(rng: np.random.Generator, dtype: np.dtype[Any], n: int) -> Values:
    """Counting from here passes zero, the middle of the word, or an unsigned one's top bit."""
    bits = 8 * dtype.itemsize
    marks = np.array([0, 1 << bits // 2, (dtype.kind == "u") << bits - 1], np.uint64)
    return (np.resize(marks, n) + rng.integers(-2, 3, n).astype(np.uint64)).astype(dtype)


def one_bit_set(rng: np.random.Generator, dtype: np.dtype[Any], n: int) -> Values:
    """With random words a cell would be all ones after a few steps, and hide the rest."""
    return np.asarray(1 << rng.integers(0, 8 * dtype.itemsize, n, np.uint64)).astype(dtype)


def one_bit_clear(rng: np.random.Generator, dtype: np.dtype[Any], n: int) -> Values:
    return ~one_bit_set(rng, dtype, n)


def few_values(rng: np.random.Generator, dtype: np.dtype[Any], n: int) -> Values:
    """Comparisons often succeed, and often fail by the lowest or the highest bit alone."""
    top = 1 << (8 * dtype.itemsize - 1)
    return rng.choice(np.array([6, 7, top + 6, top + 7], np.uint64), n).astype(dtype)


@dataclass(frozen=True)
class AtomicFunction(Choice):
    name: str
    #: The cell's new value, from its old value, the operand and the comparand.
    update: Callable[[Values, Values, Values], Values]
    values: Callable[[np.random.Generator, np.dtype[Any], int], Values] = any_values

    def __str__(self) -> str:
        return self.name


FUNCTIONS = [
    AtomicFunction("add", lambda old, x, _: old + x, addends),
    AtomicFunction("sub", lambda old, x, _: old - x, addends),
    AtomicFunction("inc", lambda old, x, _: old + 1, near_a_carry),
    AtomicFunction("dec", lambda old, x, _: old - 1, near_a_carry),
    AtomicFunction("min", lambda old, x, _: np.minimum(old, x)),
    AtomicFunction("max", lambda old, x, _: np.maximum(old, x)),
    AtomicFunction("and", lambda old, x, _: old & x, one_bit_clear),
    AtomicFunction("or", lambda old, x, _: old | x, one_bit_set),
    AtomicFunction("xor", lambda old, x, _: old ^ x),
    AtomicFunction("xchg", lambda old, x, _: x),
    AtomicFunction(
        "cmpxchg", lambda old, x, comparand: np.where(old == comparand, x, old), few_values
    ),
]


def assert_serial(slots: Values, old: Values, new: Values, initial: Values, final: Values) -> None:
    """Each step leads a cell from `old` to `new`. They must chain from `initial` to `final`.

    That is a trail over every edge of a graph. By Euler, there is one exactly when each value is
    left as often as it is entered, and all can be reached from the start.
    """
    cells = np.concatenate([slots, np.arange(initial.size, dtype=slots.dtype)])
    fields = [("cell", cells.dtype), ("value", old.dtype)]
    found, put = (
        np.rec.fromarrays([cells, np.concatenate(values)], dtype=fields)
        for values in ((old, final), (new, initial))
    )
    assert_close(found, put, ordered=False, what="values returned or left, against those stored")

    steps = defaultdict(list)
    for cell, before, after in zip(slots.tolist(), old.tolist(), new.tolist(), strict=True):
        steps[cell, before].append((cell, after))
    reached = list(enumerate(initial.tolist()))
    while reached:
        reached += steps.pop(reached.pop(), [])
    if steps:
        cell, value = next(iter(steps))
        gist = f"cell {cell} returned {value} ({value:#x}), which it held in no order"
        raise Mismatch(gist, wrong_elements=sum(map(len, steps.values())))
