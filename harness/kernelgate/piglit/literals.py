"""Numbers as C reads them, since piglit's files are written for that. All raise ValueError."""

import math
import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import numpy.typing as npt

_INTEGER = re.compile(r"[+-]?(?:(0[xX][0-9a-fA-F]+)|(0[0-7]*)|[1-9][0-9]{0,30})")
_FLAGS = {"0": False, "false": False, "1": True, "true": True}


def flag(word: str) -> bool:
    if word not in _FLAGS:
        raise ValueError(f"{word!r} is not true, false, 1 or 0")
    return _FLAGS[word]


def integer(word: str) -> int:
    if not (match := _INTEGER.fullmatch(word)):
        raise ValueError(f"{word!r} is not an integer")
    number = int(word, 16 if match[1] else 8 if match[2] else 10)
    if not -(2**63) <= number < 2**64:
        raise ValueError(f"{word} does not fit in 64 bits")
    return number


def unsigned(word: str) -> int:
    if (number := integer(word)) < 0:
        raise ValueError(f"{word} is negative")
    return number


def real(word: str) -> float:
    try:
        return float.fromhex(word) if "x" in word or "X" in word else float(word)
    except OverflowError:
        return -math.inf if word.startswith("-") else math.inf
    except ValueError:
        raise ValueError(f"{word!r} is not a number") from None


def numbers(words: Sequence[str], dtype: np.dtype[Any]) -> npt.NDArray[Any]:
    """Integers wrap to the type, as in a cast."""
    if dtype.kind != "f":
        read = unsigned if dtype.kind == "u" else integer
        return np.array([read(word) % 2**64 for word in words], np.uint64).astype(dtype)
    exact = np.array([real(word) for word in words])
    with np.errstate(over="ignore"):
        rounded = exact.astype(dtype)
    if dtype.itemsize == 2:  # piglit cuts a half's digits off, and its expected values assume so.
        too_far = (np.abs(rounded) > np.abs(exact)) & (np.abs(exact) < 2**16)  # Or it overflows.
        rounded[too_far] = np.nextafter(rounded[too_far], np.float16(0))
    return rounded
