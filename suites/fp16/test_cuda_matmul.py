"""Matrix products on CUDA's special units: packed int8 dot products, and tensor cores."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

from kernelgate import Device, assert_close
from kernelgate.numerics.bounds import dot_bound
from kernelgate.testing import (
    CHAR,
    UCHAR,
    Choice,
    Scalar,
    Shape,
    Values,
    cases,
    full,
    grid,
    random_values,
    round_up,
)

from .narrow_formats import BF16, bf16_bits

pytestmark = pytest.mark.only_on("cuda", "llvm", reason="it is CUDA source")

WARP, TILE = 32, 16
#: Rows, depth and columns.
SHAPES = (
    Shape.of(3, 0, 5),
    Shape.of(1, 1, 1),
    Shape.of(16, 16, 16),
    Shape.of(17, 31, 65),
    Shape.of(5, 1009, 7),
    *full(Shape.of(15, 17, 63), Shape.of(128, 64, 256), Shape.of(131, 257, 67)),
)


@pytest.mark.gate("int8")
@cases(scalar=[CHAR, UCHAR], shape=SHAPES)
def test_int8_dot_products_are_exact(
    device: Device, rng: np.random.Generator, scalar: Scalar, shape: Shape
) -> None:
    word, total = ("int", np.int32) if scalar.dtype.kind == "i" else ("unsigned", np.uint32)
    program = device.build(Path(__file__).with_name("dp4a.cu"), {"WORD": word})
    rows, words, columns = shape.extents
    a, b = (random_values(rng, scalar.dtype, count, 4 * words) for count in (rows, columns))
    limits = np.iinfo(scalar.dtype)
    a[1:2] = b[1:2] = limits.min or limits.max  # The largest products, which overflow 16 bits.
    out = device.empty((rows, columns), total)
    buffers = device.array(a), device.array(b), out
    program.matmul(*buffers, columns, words, **grid(device, columns, rows))
    assert_close(out.get(), a.astype(total) @ b.astype(total).T)


@dataclass(frozen=True)
class Element(Choice):
    name: str
    cuda_type: str
    round: Callable[[Values], Values]
    bits: Callable[[Values], Values]

    def __str__(self) -> str:
        return self.name


ELEMENTS = (
    Element(
        "half",
        "__half",
        lambda x: x.astype(np.float16),
        lambda x: x.view(np.uint16),
        features=("fp16",),
    ),
    Element("bf16", "__nv_bfloat16", BF16.round, bf16_bits, gates=("bf16",)),
)


@pytest.mark.gate("tensor_cores")
@cases(element=ELEMENTS, shape=SHAPES)
def test_tensor_cores_multiply_with_float_sums(
    device: Device, rng: np.random.Generator, element: Element, shape: Shape
) -> None:
    source = Path(__file__).with_name("tensor_cores.cu")
    program = device.build(source, {"ELEMENT": element.cuda_type})
    rows, depth, columns = shape.extents
    sides = (rows, depth), (depth, columns)

    def multiply(a: Values, b: Values) -> Values:
        out = device.empty((rows, columns), np.float32)
        buffers = device.array(element.bits(a)), device.array(element.bits(b)), out
        warps = round_up(columns, TILE) // TILE * WARP, round_up(rows, TILE) // TILE
        program.matmul(*buffers, *shape.extents, global_size=warps, local_size=(WARP, 1))
        return out.get()

    # Whole numbers whose sums stay below 2**24, but need more bits than a half has.
    a, b = (element.round(rng.integers(-63, 64, side)) for side in sides)
    exact = a.astype(np.float64) @ b
    assert_close(multiply(a, b), exact, ulp=0, signed_zero=False, what="whole numbers")

    # PTX leaves the order and the rounding of these sums open, so the bound rests on an
    # assumption: products are exact, and each term and the sum of each block of four or more is
    # at worst truncated to float. That is up to 1.5 truncations a term, each worth two roundings.
    a, b = (element.round(random_values(rng, np.float32, *side)) for side in sides)
    bound = 3 * dot_bound(a, b, accumulator=np.float32)
    assert_close(multiply(a, b), a.astype(np.float64) @ b, bound=bound, what="any numbers")
