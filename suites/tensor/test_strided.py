"""Operations that read through strides: broadcasting element-wise ones, permute and slice."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import numpy.typing as npt
import pytest

from kernelgate import Array, Device, Program
from kernelgate.testing import (
    DOUBLE,
    FLOAT,
    FLOATS,
    HALF,
    INTEGERS,
    Expected,
    Operation,
    Scalar,
    Shape,
    Values,
    division_ulp,
    full,
    grid,
    operation_cases,
    random_values,
)
from kernelgate.testing.relaxed import strict_beyond_float

from .operands import MOVED_TYPES, any_values, truncated_quotient

pytestmark = pytest.mark.feature("tensor_kernels")

SOURCE = Path(__file__).with_name("strided.cl")
MAX_RANK = 6
VIEW = np.dtype(
    [("rank", "i4"), ("start", "i4"), ("extents", "i4", MAX_RANK), ("strides", "i4", MAX_RANK)]
)

Rng = np.random.Generator
DType = np.dtype[Any]
Extents = tuple[int, ...]


def view(extents: Sequence[int], strides: Sequence[int], start: int = 0) -> Any:
    unused = [0] * (MAX_RANK - len(extents))
    return np.array((len(extents), start, [*extents, *unused], [*strides, *unused]), VIEW)[()]


def dense_strides(shape: Extents) -> list[int]:
    return [math.prod(shape[axis + 1 :]) for axis in range(len(shape))]


def broadcast_view(shape: Extents, result: Extents) -> Any:
    shape = (1,) * (len(result) - len(shape)) + shape
    strides = zip(shape, dense_strides(shape), strict=True)
    return view(result, [0 if extent == 1 else stride for extent, stride in strides])


def launch_broadcast(
    kernel: str, result: npt.DTypeLike | None, device: Device, program: Program, *operands: Values
) -> Array:
    shape = np.broadcast_shapes(*(x.shape for x in operands))
    out = device.empty(shape, result or operands[-1].dtype)
    arguments = [
        each for x in operands for each in (device.array(x), broadcast_view(x.shape, shape))
    ]
    program[kernel](out, out.size, *arguments, **grid(device, out.size))
    return out


def special_floats(dtype: DType, kind: str) -> Values:
    limits = np.finfo(dtype)
    tiny = limits.smallest_normal
    sizes = {
        "special": [0, tiny, 1.5 * tiny, 1 / 3, 1, 1 + limits.eps, 3, limits.max, np.inf, np.nan],
        "subnormal": [0, limits.smallest_subnormal, tiny / 3, tiny, 0.5, 3, 1 / tiny],
    }
    positive = np.array(sizes[kind], dtype)
    return np.concatenate([positive, -positive])


def make_pair(
    rng: Rng, dtype: DType, *left: int, right: Extents = (), pairs: str = "", share: float = 1
) -> tuple[Values, Values]:
    """`pairs` sets each value of a list against each other. Integers use `share` of their bits."""
    if pairs and dtype.kind == "f":
        values = special_floats(dtype, pairs)
        return values[:, None], values
    if pairs:
        limits = np.iinfo(dtype)
        ends = {limits.min + 1, max(limits.min, -1), 0, 1, 7, limits.max - 1, limits.max}
        b = np.array(sorted(ends), dtype)
        a = b[:, None]
    else:
        a, b = random_values(rng, dtype, *left), random_values(rng, dtype, *right)
    if dtype.kind == "f":
        return a, b
    spare = math.ceil(8 * dtype.itemsize * (1 - share))
    return np.asarray(a >> spare), np.asarray(b >> spare)


def make_division(rng: Rng, dtype: DType, *left: int, **options: Any) -> tuple[Values, Values]:
    a, b = make_pair(rng, dtype, *left, **options)
    if dtype.kind == "f":
        return a, b
    # Divisors of every size, but not 0; nor the one dividend that -1 makes overflow.
    b = b >> rng.integers(0, 8 * dtype.itemsize - 1, b.shape, dtype)
    return np.asarray(np.maximum(a, np.iinfo(dtype).min + 1)), np.where(b == 0, 1, b)


def correctly_rounded(function: np.ufunc, a: Values, b: Values) -> Expected:
    """OpenCL and CUDA round +, - and * correctly, and so does numpy."""
    with np.errstate(all="ignore"):
        return Expected(np.asarray(function(a, b)), ulp=0)


def quotient(a: Values, b: Values) -> Expected:
    if a.dtype.kind != "f":
        return Expected(truncated_quotient(a, b))
    with np.errstate(all="ignore"):
        return Expected(np.asarray(a.astype(np.float64) / b), ulp=division_ulp(a.dtype))


def extreme(function: np.ufunc, a: Values, b: Values) -> Expected:
    """Frameworks do not say which of +0 and -0 is the greater."""
    return Expected(np.asarray(function(a, b)), signed_zero=False)


def is_less(a: Values, b: Values) -> Values:
    return np.asarray(a < b, np.uint8)


def make_choice(rng: Rng, dtype: DType, *left: int, right: Extents) -> tuple[Values, ...]:
    """The mask is broadcast along every other axis. Any value but 0 is true."""
    result = np.broadcast_shapes(left, right)
    shape = [1 if axis % 2 else extent for axis, extent in enumerate(result)]
    mask = np.resize(np.array([1, 0, 2, 0, 128], np.uint8), shape)
    return mask, any_values(rng, dtype, *left), any_values(rng, dtype, *right)


#: The left operand's extents, and the right one's.
BROADCASTS = (
    Shape.of(5, 1, 13, right=(17, 1)),
    *full(
        Shape.of(right=()),
        Shape.of(1, right=(1, 1)),
        Shape.of(63, right=()),
        Shape.of(64, right=(64,)),
        Shape.of(right=(65,)),
        Shape.of(131, 257, right=(131, 1)),
        Shape.of(2, 1, 5, 1, 3, 1, right=(3, 1, 7, 3, 2)),
    ),
)
#: One operation takes them all at `quick`, since the indexing is shared.
ALL_BROADCASTS = [Shape(shape.extents, shape.options) for shape in BROADCASTS[:-2]]
ALL_BROADCASTS += BROADCASTS[-2:]
SPECIAL = Shape.of(pairs="special")
SUBNORMAL = Shape.of(pairs="subnormal")
SUBNORMAL_TYPES = (
    replace(FLOAT, gates=("float_subnormals",)),
    *full(
        replace(HALF, gates=("fp16", "half_subnormals")),
        replace(DOUBLE, gates=("fp64", "double_subnormals")),
    ),
)


def binary(
    name: str,
    reference: Callable[[Values, Values], Expected | Values],
    inputs: Callable[..., tuple[Values, Values]] = make_pair,
    shapes: Sequence[Shape] = BROADCASTS,
    result: npt.DTypeLike | None = None,
    floats: Sequence[Scalar] = FLOATS,
    special: Shape = SPECIAL,
) -> list[Operation]:
    row = partial(
        Operation, name, SOURCE, inputs, partial(launch_broadcast, name, result), reference
    )
    return [
        row(floats, [*shapes, special]),
        row(SUBNORMAL_TYPES, [SUBNORMAL]),
        row(INTEGERS, [BROADCASTS[0], SPECIAL]),
    ]


def make_permutation(rng: Rng, dtype: DType, *shape: int, axes: Extents) -> tuple[Values, Extents]:
    return any_values(rng, dtype, *shape), axes


def launch_permute(device: Device, program: Program, x: Values, axes: Extents) -> Array:
    strides = dense_strides(x.shape)
    return copy_view(device, program, x, [x.shape[a] for a in axes], [strides[a] for a in axes])


def make_slices(rng: Rng, dtype: DType, *shape: int, at: str) -> tuple[Values, tuple[slice, ...]]:
    """`at` is written as in Python: `1:-1,::-2`."""
    ends = ([int(end) if end else None for end in axis.split(":")] for axis in at.split(","))
    return any_values(rng, dtype, *shape), tuple(slice(*each) for each in ends)


def launch_slice(device: Device, program: Program, x: Values, slices: tuple[slice, ...]) -> Array:
    ranges = [range(extent)[each] for extent, each in zip(x.shape, slices, strict=True)]
    axes = list(zip(ranges, dense_strides(x.shape), strict=True))
    start = sum(taken.start * stride for taken, stride in axes)
    strides = [taken.step * stride for taken, stride in axes]
    return copy_view(device, program, x, list(map(len, ranges)), strides, start)


def copy_view(
    device: Device,
    program: Program,
    x: Values,
    shape: list[int],
    strides: list[int],
    start: int = 0,
) -> Array:
    out = device.empty(tuple(shape), x.dtype)
    source = device.array(x), view(shape, strides, start)
    program.copy_view(out, out.size, *source, **grid(device, out.size))
    return out


# Signed overflow is undefined, so sums leave a bit spare and products half of them.
make_terms, make_factors = partial(make_pair, share=0.99), partial(make_pair, share=0.5)

OPERATIONS = [
    *binary("add", partial(correctly_rounded, np.add), make_terms),
    *binary("subtract", partial(correctly_rounded, np.subtract), make_terms, ALL_BROADCASTS),
    *binary("multiply", partial(correctly_rounded, np.multiply), make_factors),
    # Unsafe math bounds a quotient only for floats from 2^-62 to 2^62.
    *binary(
        "divide",
        quotient,
        make_division,
        floats=strict_beyond_float(FLOATS),
        special=replace(SPECIAL, gates=("strict_math",)),
    ),
    *binary("less", is_less, result=np.uint8),
    *binary("maximum", partial(extreme, np.maximum)),
    *binary("minimum", partial(extreme, np.minimum)),
    Operation(
        "where",
        SOURCE,
        make_choice,
        partial(launch_broadcast, "where", None),
        np.where,
        MOVED_TYPES,
        BROADCASTS,
    ),
    Operation(
        "permute",
        SOURCE,
        make_permutation,
        launch_permute,
        np.transpose,
        MOVED_TYPES,
        [
            Shape.of(2, 3, 11, 13, axes=(0, 2, 3, 1)),
            Shape.of(2, 3, 1, 5, 2, 7, axes=(4, 0, 5, 2, 1, 3)),
            *full(
                Shape.of(1, axes=(0,)),
                Shape.of(7, 9, axes=(1, 0)),
                Shape.of(4, 4, 4, axes=(1, 2, 0)),
                Shape.of(5, 13, axes=(0, 1)),
                Shape.of(31, 37, 41, axes=(2, 1, 0)),
            ),
        ],
    ),
    Operation(
        "slice",
        SOURCE,
        make_slices,
        launch_slice,
        lambda x, slices: x[slices],
        MOVED_TYPES,
        [
            Shape.of(67, at="1:-1"),
            Shape.of(7, 11, 67, at="1::2,::-1,-2:3:-3"),
            *full(
                Shape.of(5, 7, at="-1:,-1:"),
                Shape.of(63, at="::-1"),
                Shape.of(9, 8, at="1:99,-99:"),
                Shape.of(131, 257, at="2:,::3"),
            ),
        ],
    ),
]


@operation_cases(OPERATIONS)
def test_matches_reference(
    device: Device, rng: Rng, operation: Operation, scalar: Scalar, shape: Shape
) -> None:
    operation.check(device, rng, scalar, shape)
