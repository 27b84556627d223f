"""Checking a launch against the kernel's signature, before a driver can misread it."""

import operator
import re
from collections.abc import Sequence
from functools import cache
from itertools import zip_longest
from typing import Any, SupportsIndex

import numpy as np

from kernelgate.backends.images import ChannelOrder, ImageLayout
from kernelgate.backends.protocol import Geometry
from kernelgate.device.poison import is_small_float
from kernelgate.errors import ArgumentError
from kernelgate.toolchain.scalars import SCALARS, TYPE_PATTERN
from kernelgate.toolchain.source import Parameter, ParameterKind

Extent = SupportsIndex | Sequence[SupportsIndex]

#: By the types of CUDA and HIP that hold one or more of them.
_SMALL_FLOATS = {
    f"struct __{vendor}_{name}": dtype
    for vendor in ("nv", "hip")
    for dtype, names in {
        "bfloat16": ("bfloat16", "bfloat162"),
        "float8_e4m3fn": ("fp8_e4m3", "fp8x2_e4m3", "fp8x4_e4m3"),
        "float8_e5m2": ("fp8_e5m2", "fp8x2_e5m2", "fp8x4_e5m2"),
    }.items()
    for name in names
}


@cache
def split_type(type_name: str) -> tuple[np.dtype[Any], int] | None:
    """The component type and the width of an OpenCL scalar or vector; None for any other."""
    match = re.fullmatch(TYPE_PATTERN, type_name)
    if not match:
        return None
    return np.dtype(SCALARS[match[1]]), int(match[2] or 1)


def pointer_accepts(type_name: str, dtype: np.dtype[Any]) -> bool:
    known = split_type(type_name)
    if type_name in _SMALL_FLOATS and (dtype.kind in "fc" or is_small_float(dtype)):
        return dtype.name == _SMALL_FLOATS[type_name]
    if known is None:
        return True
    wanted = known[0]
    if is_small_float(dtype):
        return wanted.kind != "f"
    if dtype.kind == "V":
        return True
    if wanted.itemsize == 1:  # As in C, a pointer to bytes may view anything.
        return True
    kind, size = ("f", dtype.itemsize // 2) if dtype.kind == "c" else (dtype.kind, dtype.itemsize)
    if size != wanted.itemsize:
        return False
    # Unsigned integers stand for raw bits: of any type in a kernel, of a half on the host.
    raw_bits = wanted.kind == "u" or (wanted == np.float16 and kind == "u")
    return raw_bits or (kind == "f") == (wanted.kind == "f")


def image_accepts(type_name: str, layout: ImageLayout) -> bool:
    depth = layout.channel_order is ChannelOrder.DEPTH
    own = layout.type_name.replace("_t", "_depth_t") if depth else layout.type_name
    return type_name.replace("_buffer_t", "_t") == own


def struct_accepts(parameter: Parameter, size: int) -> bool:
    by_value = parameter.kind in (ParameterKind.VALUE, ParameterKind.UNKNOWN)
    return by_value and not split_type(parameter.type_name) and parameter.size in (size, None)


def value_bytes(parameter: Parameter, value: object) -> bytes | None:
    """The bytes to pass for a by-value parameter, or None if the value is of another type."""
    if parameter.kind not in (ParameterKind.VALUE, ParameterKind.UNKNOWN):
        return None
    known = split_type(parameter.type_name)
    if not isinstance(value, np.generic | np.ndarray):
        return _python_number(value, known[0]) if known and known[1] == 1 else None
    if value.dtype.hasobject or not value.dtype.isnative:
        return None
    data = value.tobytes()
    is_small = parameter.type_name in _SMALL_FLOATS or is_small_float(value.dtype)
    if is_small and not pointer_accepts(parameter.type_name, value.dtype):
        return None
    if known is None:
        is_scalar = value.ndim == 0
        return data if len(data) == parameter.size or (is_scalar and not parameter.size) else None
    dtype, width = known
    if value.dtype.kind != "V" and not _same_family(value.dtype, dtype):
        return None
    size = dtype.itemsize * (4 if width == 3 else width)
    return data.ljust(size, b"\0") if len(data) in (dtype.itemsize * width, size) else None


def _same_family(given: np.dtype[Any], wanted: np.dtype[Any]) -> bool:
    if given.kind == "c":
        return wanted.kind == "f" and given.itemsize == 2 * wanted.itemsize
    return given.itemsize == wanted.itemsize and (given.kind == "f") == (wanted.kind == "f")


def _python_number(value: object, dtype: np.dtype[Any]) -> bytes | None:
    if not isinstance(value, int | float) or (isinstance(value, float) and dtype.kind != "f"):
        return None
    try:
        with np.errstate(over="raise"):
            return np.array(value, dtype).tobytes()
    except (OverflowError, FloatingPointError):
        return None


def describe(parameter: Parameter) -> str:
    """What the parameter takes, to end the sentence "It must be ..."."""
    type_name = parameter.type_name
    match parameter.kind:
        case ParameterKind.BUFFER:
            return f"a device array of {type_name}" if type_name else "a device array"
        case ParameterKind.LOCAL:
            return "a kernelgate.LocalMemory of one byte or more"
        case ParameterKind.OPAQUE if type_name == "sampler_t":
            return "a kernelgate.Sampler"
        case ParameterKind.OPAQUE if type_name.startswith("image"):
            return f"an {type_name} from device.image"
        case ParameterKind.OPAQUE:
            return f"a pipe or a queue ({type_name}), passed through device.call"
        case ParameterKind.VALUE if known := split_type(type_name):
            dtype, width = known
            spelling = f"np.{dtype}" if width == 1 else f"a numpy array of {width} {dtype}"
            return f"of type {type_name} ({spelling})"
        case ParameterKind.VALUE:
            size = f" of {parameter.size} bytes" if parameter.size else ""
            return f"a numpy scalar or a kernelgate.Struct{size}" + (
                f" for {type_name}" if type_name else ""
            )
    return "a device array, a kernelgate.LocalMemory or a numpy scalar"


def extent(what: str, value: Extent) -> tuple[int, ...]:
    """A size or a shape as a tuple of whole numbers."""
    try:
        parts = value if isinstance(value, Sequence | np.ndarray) else [value]
        sizes = tuple(map(operator.index, parts))
    except TypeError:
        raise ArgumentError(f"{what} must be whole numbers, not {value!r}") from None
    if any(size < 0 for size in sizes):
        raise ArgumentError(f"{what} cannot be negative: {value!r}")
    return sizes


def launch_sizes(
    kernel: str,
    global_size: Extent | None,
    local_size: Extent | None,
    grid: Extent | None,
    block: Extent | None,
) -> tuple[Extent, Extent | None]:
    """The global and the local size, from OpenCL's words or from CUDA's."""
    prefix = f"kernel '{kernel}'"
    if global_size is not None and grid is None and block is None:
        return global_size, local_size
    if grid is None or block is None or global_size is not None or local_size is not None:
        raise ArgumentError(
            f"{prefix} needs global_size= with any local_size=, or else both grid= and block="
        )
    counts, sides = extent(f"{prefix}: grid", grid), extent(f"{prefix}: block", block)
    if not (1 <= len(counts) <= 3 and 1 <= len(sides) <= 3 and all(sides)):
        raise ArgumentError(
            f"{prefix}: grid {counts} and block {sides} must have 1 to 3 dimensions, "
            "and a block at least one thread"
        )
    pairs = list(zip_longest(counts, sides, fillvalue=1))
    return [count * side for count, side in pairs], [side for _, side in pairs]


def geometry(
    kernel: str,
    global_size: Extent,
    local_size: Extent | None,
    shared: int,
    global_offset: Extent | None = None,
) -> Geometry:
    prefix = f"kernel '{kernel}':"
    whole = extent(f"{prefix} global_size", global_size)
    if not 1 <= len(whole) <= 3:
        raise ArgumentError(f"{prefix} global_size must have 1 to 3 dimensions, not {len(whole)}")
    group = None if local_size is None else extent(f"{prefix} local_size", local_size)
    if group is not None:
        if len(group) != len(whole):
            raise ArgumentError(
                f"{prefix} local_size {group} and global_size {whole} differ in rank"
            )
        if any(part == 0 or size % part for size, part in zip(whole, group, strict=True)):
            raise ArgumentError(f"{prefix} local_size {group} does not divide global_size {whole}")
    (shared_bytes,) = extent(f"{prefix} shared_bytes", [shared])
    if global_offset is None:
        return Geometry(whole, group, shared_bytes)
    start = extent(f"{prefix} global_offset", global_offset)
    if len(start) != len(whole):
        raise ArgumentError(
            f"{prefix} global_offset {start} and global_size {whole} differ in rank"
        )
    if any(first + size >= 1 << 64 for first, size in zip(start, whole, strict=True)):
        raise ArgumentError(f"{prefix} global_offset {start} leads to ids beyond 64 bits")
    return Geometry(whole, group, shared_bytes, global_offset=start if any(start) else None)
