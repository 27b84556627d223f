"""The values in a header. Numbers are read as C reads them, and a bad value is a ValueError."""

import math
import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import numpy.typing as npt

from kernelgate.piglit.model import Argument, Buffer, Data, Image, Sampler, Tolerance, Value
from kernelgate.toolchain.scalars import SCALARS, TYPE_PATTERN

_INTEGER = re.compile(r"[+-]?(?:(0[xX][0-9a-fA-F]+)|(0[0-7]*)|[1-9][0-9]{0,30})")
_FLAGS = {"0": False, "false": False, "1": True, "true": True}
_ORDERS = "R Rx A INTENSITY LUMINANCE RG RGx RA RGB RGBx RGBA ARGB BGRA"
_CHANNEL_TYPES = (
    "SNORM_INT8 SNORM_INT16 UNORM_INT8 UNORM_INT16 UNORM_SHORT_565 UNORM_SHORT_555"
    " UNORM_INT_101010 SIGNED_INT8 SIGNED_INT16 SIGNED_INT32 UNSIGNED_INT8 UNSIGNED_INT16"
    " UNSIGNED_INT32 HALF_FLOAT FLOAT"
)
_ADDRESSING = "NONE CLAMP_TO_EDGE CLAMP REPEAT MIRRORED_REPEAT"
_IMAGE_KEYS = (
    "image_type",
    "image_width",
    "image_height",
    "image_channel_order",
    "image_channel_data_type",
)
_SAMPLER_KEYS = ("normalized_coords", "addressing_mode", "filter_mode")


def parse_argument(text: str) -> tuple[int, Argument]:
    """The index and the argument of an `arg_in` or `arg_out` line."""
    if len(words := text.split()) < 3:
        raise ValueError("an argument needs an index, a type and a value")
    index, kind, rest = unsigned(words[0]), words[1], words[2:]
    if kind == "sampler":
        return index, _sampler(rest)
    if kind == "image":
        return index, _image(rest[0], rest[1:])
    if kind == "buffer":
        return index, _buffer(rest[0], rest[1:])
    if rest[0].lower() in ("random", "repeat"):
        raise ValueError(f"only buffers and images can have {rest[0]!r}")
    return index, Value(_data(kind, 1, rest))


def _buffer(declaration: str, words: list[str]) -> Buffer:
    if not (match := re.fullmatch(r"(\w+)\[(\d+)\]", declaration)):
        raise ValueError(f"{declaration!r} is not a type with a length, such as int[4]")
    words, tolerance = _split_at("tolerance", words)
    data = _data(match[1], unsigned(match[2]), words)
    return Buffer(data, _tolerance(tolerance, data))


def _image(type_name: str, words: list[str]) -> Image:
    words, tolerance = _split_at("tolerance", words)
    words, properties = _split_at(_IMAGE_KEYS[0], words)
    kind, width, height, order, channel_type = _properties(properties, _IMAGE_KEYS)
    _choice(kind, "2d")
    size = unsigned(width), unsigned(height)
    data = _data(type_name, size[0] * size[1], words)
    if data.is_null:
        raise ValueError("an image cannot be NULL")
    form = _choice(order, _ORDERS), _choice(channel_type, _CHANNEL_TYPES)
    return Image(data, _tolerance(tolerance, data), size, *form)


def _sampler(words: list[str]) -> Sampler:
    normalized, addressing, filtering = _properties(words, _SAMPLER_KEYS)
    return Sampler(
        flag(normalized),
        _choice(addressing, _ADDRESSING),
        _choice(filtering, "NEAREST LINEAR"),
    )


def _data(type_name: str, length: int, words: list[str]) -> Data:
    if not (match := re.fullmatch(TYPE_PATTERN, type_name)):
        raise ValueError(f"unknown type {type_name!r}")
    dtype, width = np.dtype(SCALARS[match[1]]), int(match[2] or 1)
    first = words[0].lower() if words else ""
    if first in ("null", "random") and len(words) == 1:
        return Data(dtype, width, length, None, random=first == "random")
    if first == "repeat" and len(words) > 1:
        words = words[1:]
    elif len(words) != length * width or not words:
        raise ValueError(f"{length} of {type_name} take {length * width} numbers, not {len(words)}")
    return Data(dtype, width, length, numbers(words, dtype))


def _tolerance(words: list[str], data: Data) -> Tolerance:
    is_real = data.dtype.kind == "f"
    match words:
        case []:
            return Tolerance()
        case [_, amount, "ulp"] if is_real:
            return Tolerance(unsigned(amount), in_ulp=True)
        case [_, amount] if not is_real:
            return Tolerance(unsigned(amount))
        case [_, amount] if real(amount) >= 0:
            return Tolerance(real(amount))
    raise ValueError(f"{' '.join(words)!r} is not `tolerance N`, or for reals `tolerance N ulp`")


def _split_at(word: str, words: list[str]) -> tuple[list[str], list[str]]:
    at = words.index(word) if word in words else len(words)
    return words[:at], words[at:]


def _properties(words: list[str], keys: Sequence[str]) -> list[str]:
    if words[::2] != list(keys) or len(words) % 2:
        raise ValueError(f"expected {', '.join(keys)}, in that order and each with a value")
    return words[1::2]


def _choice(word: str, choices: str) -> str:
    for choice in choices.split():
        if choice.lower() == word.lower():
            return choice
    raise ValueError(f"{word!r} is not one of: {choices}")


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
