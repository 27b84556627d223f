"""Telling an output that was never written from one that was written with poison's own value.

Any poison is some test's right answer. So a case that reads poison and passes is run again with
other values in its outputs. A result that a kernel wrote does not depend on them.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import numpy.typing as npt

from kernelgate.device.poison import is_small_float, poison_pattern

#: What outputs hold in the further runs. Zero is false where poison is true. But as a small
#: integer a NaN is zero too, so the other is a number that survives every conversion.
STAND_INS = (0, 90)
_BYTES_AT_ONCE = 1 << 20


@dataclass
class Watch:
    """One run of a case."""

    #: What its outputs hold in place of poison.
    stand_in: int | None
    outputs: int = 0
    #: How many of the numbers that it read look like poison.
    found: int = 0


_active: list[Watch] = []


@contextmanager
def watching(stand_in: int | None = None) -> Iterator[Watch]:
    _active.append(Watch(stand_in))
    try:
        yield _active[-1]
    finally:
        _active.pop()


def begin_output(shape: tuple[int, ...], dtype: np.dtype[Any]) -> npt.NDArray[Any] | None:
    """Note a new output, and return its values, unless it is to hold poison."""
    if not _active:
        return None
    watch = _active[-1]
    watch.outputs += 1
    if watch.stand_in is None:
        return None
    # Outputs differ, or one that was never written would match another.
    value = watch.stand_in and watch.stand_in + (watch.outputs - 1) % 32
    if dtype.kind in "fc" or is_small_float(dtype):
        return np.full(shape, value * (1 + 1j if dtype.kind == "c" else 1), dtype)
    return np.full((*shape, dtype.itemsize), value, np.uint8).view(dtype).reshape(shape)


def note_read(values: npt.NDArray[Any], made_as: np.dtype[Any]) -> None:
    """Any array counts, since a kernel may have copied poison. `made_as` differs for a view."""
    if not (_active and _active[-1].outputs):
        return
    pattern = poison_pattern(made_as)
    flat = values.reshape(-1).view(made_as)
    if values.itemsize < made_as.itemsize:  # A kernel may have written part of an element.
        flat = flat.view(np.uint8)
    step = max(1, _BYTES_AT_ONCE // flat.itemsize)
    for start in range(0, flat.size, step):
        _active[-1].found += _count(flat[start : start + step], pattern)


def _count(values: npt.NDArray[Any], pattern: bytes) -> int:
    if values.dtype.names:  # Padding is never written.
        return sum(_count(values[name], pattern) for name in values.dtype.names)
    number = values.itemsize // 2 if values.dtype.kind == "c" else values.itemsize
    word = f"u{number if number in (2, 4, 8) else 1}"
    marks = np.frombuffer(pattern * (8 // len(pattern)), word)[: max(1, len(pattern) // number)]
    words = np.ascontiguousarray(values).reshape(-1).view(word)
    return int(np.count_nonzero(words.reshape(-1, marks.size) == marks))
