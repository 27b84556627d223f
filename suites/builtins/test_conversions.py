"""convert_T between all types, with saturation and each rounding mode; and as_T. All exact."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pytest

from kernelgate import Device, assert_close
from kernelgate.testing import (
    DOUBLE,
    FLOAT,
    Choice,
    Scalar,
    Values,
    build,
    grid,
    parametrize,
    round_up,
    thinned,
)
from kernelgate.testing.relaxed import admitted

from ..fp16.subnormals import may_flush as may_flush_half
from .each_type import TYPES, WIDTHS, padded, type_macros
from .faults import Faults
from .rounding import MODES, conversion_inputs, judge_converted, to_floating, to_integer

pytestmark = pytest.mark.feature("conversions")

CONVERSIONS = Path(__file__).with_name("conversions.cl")
REINTERPRET = Path(__file__).with_name("reinterpret.cl")
# A source type and width cost a build. With these, `quick` calls each function's name.
QUICK = {
    *("char16", "uchar8", "short3", "ushort2", "int4", "uint3", "long2", "ulong3", "half2"),
    *("float2", "float3", "float4", "float8", "float16", "double2"),
}


@dataclass(frozen=True)
class Function(Choice):
    prefix: str
    result: Scalar

    def __str__(self) -> str:
        return f"{self.prefix}{self.result}"


@dataclass(frozen=True)
class Vector(Choice):
    lane: Scalar
    width: int

    def __str__(self) -> str:
        return f"{self.lane}{self.width}"


VECTORS = [
    Vector(lane, n, gates=lane.gates, level="quick" if f"{lane}{n}" in QUICK else "full")
    for lane in TYPES
    for n in WIDTHS
]


def by_source(functions: Sequence[Function], sources: Sequence[Vector]) -> pytest.MarkDecorator:
    """The cases of one build are a group, so that workers seldom wait for each other's."""
    grouped = [replace(source, group=f"convert {source}") for source in sources]
    rows = [(function, source) for source in grouped for function in functions]
    return parametrize(["function", "source"], rows)


@by_source([Function("convert_", each, gates=each.gates) for each in TYPES], VECTORS)
def test_convert_rounds_and_saturates(
    device: Device, rng: np.random.Generator, level: str, function: Function, source: Vector
) -> None:
    values = conversion_inputs(rng, source.lane.dtype, 192 if level == "quick" else 8192)
    check_converted(device, function, source, values)


@by_source(
    [Function("convert_", each) for each in TYPES if each.dtype.kind != "f"],
    [each for each in VECTORS if each.lane in (FLOAT, DOUBLE)],
)
def test_convert_of_anything_but_nan(
    device: Device, rng: np.random.Generator, level: str, function: Function, source: Vector
) -> None:
    """Several drivers saturate NaN wrongly, which would leave these functions no passing case."""
    values = conversion_inputs(rng, source.lane.dtype, 192 if level == "quick" else 8192)
    check_converted(device, function, source, values[~np.isnan(values)])


def check_converted(device: Device, function: Function, source: Vector, values: Values) -> None:
    """Each value is converted as a scalar too."""
    __tracebackhide__ = True
    width, target = source.width, function.result.dtype
    program = build(device, CONVERSIONS, source.lane, WIDTH=width, **type_macros(device))
    values = thinned(device, values)
    values = values[admitted(device, values)]
    lanes = np.resize(values, round_up(values.size, width))
    x = np.zeros((lanes.size // width, padded(width)), lanes.dtype)
    x[:, :width] = lanes.reshape(-1, width)
    with np.errstate(invalid="ignore"):  # A signalling NaN is among the inputs.
        forms = list(expectations(device, lanes, target))

    scalars, vectors = (device.empty((len(forms), *x.shape), target) for _ in range(2))
    number = TYPES.index(function.result)
    program.convert(number, device.array(x), scalars, vectors, x.size, **grid(device, x.size))

    results = {"": scalars.get()[..., :width], str(width): vectors.get()[..., :width]}
    faults = Faults()
    for size, rows in results.items():
        for (suffix, expected, defined), row in zip(forms, rows, strict=True):
            name, got = f"{function}{size}{suffix}", row.ravel()[defined]
            judge_converted(faults, name, lanes[defined], got, expected[defined])
    faults.conclude()


def expectations(
    device: Device, x: Values, target: np.dtype[Any]
) -> Iterator[tuple[str, Values, Values]]:
    """For each of the kernel's rows: the name's suffix, the results, and where they are fixed."""
    kept = ~may_flush(device, x, x.dtype) & ~may_flush(device, x, target)
    if target.kind == "f":
        for mode in MODES:
            result = to_floating(x, target, mode)
            yield mode, result, kept & admitted(device, result)
        return
    if x.dtype.kind == "f":
        saturated = [to_integer(x, target, mode) for mode in MODES]
    else:
        saturated = [to_integer(x, target, "")] * len(MODES)
    for mode, (result, in_range) in zip(MODES, saturated, strict=True):
        # Out of range, only an integer that becomes unsigned has a fixed result: it wraps.
        wraps = x.dtype.kind != "f" and target.kind == "u"
        yield (mode, x.astype(target), kept) if wraps else (mode, result, kept & in_range)
    for mode, (result, _) in zip(MODES, saturated, strict=True):
        yield f"_sat{mode}", result, kept


def may_flush(device: Device, x: Values, dtype: np.dtype[Any]) -> Values:
    """Which of `x` are subnormal in `dtype`, if the device declares that it lacks such numbers."""
    if dtype == np.float16:
        return may_flush_half(device, x)
    if dtype == np.float32 and not device.is_open("float_subnormals"):
        return np.asarray((x != 0) & (abs(x.astype(np.float64)) < 2.0**-126))
    if dtype == np.float64 and not device.is_open("double_subnormals"):
        return np.asarray((x != 0) & (abs(x.astype(np.float64)) < 2.0**-1022))
    return np.zeros(x.shape, bool)


@parametrize(
    ["function", "source"],
    [
        (Function("as_", result, gates=result.gates), source)
        for result in TYPES
        for source in TYPES
        if source.dtype.itemsize == result.dtype.itemsize
    ],
)
def test_as_type_keeps_every_bit(
    device: Device, rng: np.random.Generator, function: Function, source: Scalar
) -> None:
    program = device.build(REINTERPRET, type_macros(device))
    size = source.dtype.itemsize
    # Where signs, zeros, infinities and NaNs are, whether the float is the source or the result.
    floats = np.array([0, np.inf, np.nan], f"f{max(size, 2)}")
    edges = np.concatenate([floats, -floats]).view(f"u{floats.itemsize}").astype(f"u{size}")
    others = np.frombuffer(rng.bytes(46 * size), edges.dtype)
    values = np.concatenate([edges - 1, edges, edges + 1, others])
    widths = np.repeat(np.array([0, 1, *WIDTHS], np.int32), values.size)
    x = rng.choice(values, (widths.size, 128 // size))
    x[:, 0] = np.resize(values, widths.size)

    out = device.empty(x.shape, x.dtype)
    numbers = TYPES.index(function.result), TYPES.index(source)
    arguments = device.array(widths), device.array(x), out, widths.size
    program.reinterpret(*numbers, *arguments, **grid(device, widths.size))

    got = out.get()
    for width in (0, 1, *WIDTHS):
        where = np.s_[widths == width, : width or 3]
        call = {0: f"{function}3({source}4)", 1: f"{function}({source})"}
        what = call.get(width, f"{function}{width}({source}{width})")
        assert_close(got[where], x[where], what=f"the bits of {what}")
