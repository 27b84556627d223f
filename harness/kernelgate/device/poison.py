"""The bit patterns in unwritten outputs and in the guard zones around buffers."""

from functools import cache, lru_cache
from typing import Any

import numpy as np
import numpy.typing as npt

# Quiet NaNs with a payload that no arithmetic makes up, by size in bytes.
_POISON_NANS = {2: 0x7FA5, 4: 0x7FE5_A5A5, 8: 0x7FFD_A5A5_A5A5_A5A5}
_POISON_BYTE = b"\xa5"
_INFINITIES = {2: 0x7C00, 4: 0x7F80_0000, 8: 0x7FF0_0000_0000_0000}
_BF16_POISON, _BF16_INFINITY = 0x7FE5, 0x7F80


def is_small_float(dtype: np.dtype[Any]) -> bool:
    """Whether it is one of the floats of ml_dtypes, such as bfloat16 and float8_e4m3fn."""
    return dtype.type.__module__ == "ml_dtypes" and "float" in dtype.name


@cache
def _float_size(dtype: np.dtype[Any]) -> int:
    """The bytes in one real number of this type; 0 unless its NaNs have room for a payload."""
    if dtype.name == "bfloat16":
        return 2
    size = {"f": dtype.itemsize, "c": dtype.itemsize // 2}.get(dtype.kind, 0)
    return size if size in _POISON_NANS else 0


@cache
def poison_pattern(dtype: np.dtype[Any]) -> bytes:
    """The bytes that `device.empty` repeats."""
    if dtype.name == "bfloat16":
        return _BF16_POISON.to_bytes(2, "little")
    if is_small_float(dtype):
        return np.array(-np.nan).astype(dtype).tobytes()
    size = _float_size(dtype)
    return _POISON_NANS[size].to_bytes(size, "little") if size else _POISON_BYTE


def poison_is_unique(dtype: np.dtype[Any]) -> bool:
    """Whether it is a NaN that no arithmetic gives. An fp8 has too few for that."""
    return dtype.itemsize > 1 and (dtype.kind in "fc" or is_small_float(dtype))


def holds_poison(values: npt.NDArray[Any]) -> npt.NDArray[np.bool_]:
    """Which elements still hold poison; for a complex one, in either part."""
    pattern = poison_pattern(values.dtype)
    words = np.ascontiguousarray(values).reshape(-1).view(f"u{len(pattern)}")
    parts = words.reshape(*values.shape, values.itemsize // len(pattern))
    matches = parts == int.from_bytes(pattern, "little")
    return np.asarray(matches.any(-1) if _float_size(values.dtype) else matches.all(-1))


@lru_cache(maxsize=1024)
def guard_pattern(dtype: np.dtype[Any], serial: int) -> bytes:
    """The bytes repeated around the `serial`-th buffer of a case.

    Buffers and neighbours differ, or `y[n] = x[n]` and `y[n] = y[n + 1]` would change nothing.
    Floats get signalling NaNs, which any arithmetic changes, so `y[n] += 1` shows too and a stray
    read spreads NaN.
    """
    if dtype.name == "bfloat16":  # It has only 63 signalling NaNs of each sign.
        nans = [_BF16_INFINITY | 1 + (serial + 23 * place) % 63 for place in range(64)]
        return np.array(nans, "<u2").tobytes()
    marks = [0xB1 + (serial + 23 * place) % 64 for place in range(64)]
    if float_size := _float_size(dtype):
        return b"".join((_INFINITIES[float_size] | m).to_bytes(float_size, "little") for m in marks)
    return bytes(marks)
