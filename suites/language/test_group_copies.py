"""Copies between global and local memory that a whole group makes (OpenCL C 1.2, 6.12.10)."""

from pathlib import Path

import numpy as np
import pytest

from kernelgate import Device, assert_close
from kernelgate.testing import (
    CHAR,
    DOUBLE,
    FLOAT,
    INT,
    LONG,
    SHORT,
    UCHAR,
    UINT,
    build,
    cases,
    random_values,
)

from .family import GROUPS, Named, four_groups, named
from .vector_types import Vector

pytestmark = pytest.mark.feature("memory")

SOURCE = Path(__file__).with_name("group_copies.cl")
KERNELS = named(("into_tile", "out_of_tile"), ("into_tile", "out_of_tile", "in_parts"))
CAPACITY = 140
#: An element type and a shape of group.
ELEMENTS = {
    Vector.of(UINT, 1): "16",
    Vector.of(UCHAR, 4): "5x3",
    Vector.of(CHAR, 1, "full"): "64",
    Vector.of(SHORT, 2, "full"): "4x2x3",
    Vector.of(INT, 3, "full"): "7",
    Vector.of(FLOAT, 1, "full"): "1",
    Vector.of(FLOAT, 16, "full"): "64",
    Vector.of(LONG, 8, "full"): "5x3",
    Vector.of(DOUBLE, 1, "full"): "16",
}


def check_copies(
    device: Device, rng: np.random.Generator, kernel: Named, element: Vector, strides: list[int]
) -> None:
    strided = {"STRIDED": 1} if max(strides) > 1 else {}
    program = build(device, SOURCE, element.scalar, V=element, CAPACITY=CAPACITY, **strided)
    sizes, size = four_groups(device, ELEMENTS[element])
    x, before = random_values(rng, element.scalar.dtype, 2, GROUPS, CAPACITY, element.slots)
    inputs = device.array(x), device.array(before)
    for stride in strides:
        most = (CAPACITY - 3) // stride
        counts = {min(count, most) for count in (0, 1, size - 1, size, size + 1, most)}
        for count in sorted(counts) if stride == strides[0] else [most]:
            out = device.empty(x.shape, x.dtype)
            program[kernel.name](*inputs, out, count, stride, **sizes)
            # The stride is always that of the global side.
            to, source = (stride, 1) if kernel.name == "out_of_tile" else (1, stride)
            expected = before.copy()
            expected[:, 1 + to * np.arange(count)] = x[:, 2 + source * np.arange(count)]
            lanes = np.s_[..., : element.width]
            what = f"{count} elements at a stride of {stride}"
            assert_close(out.get()[lanes], expected[lanes], what=what)


@cases(kernel=KERNELS, element=ELEMENTS)
def test_a_copy_moves_its_elements_and_no_others(
    device: Device, rng: np.random.Generator, kernel: Named, element: Vector
) -> None:
    check_copies(device, rng, kernel, element, [1])


@pytest.mark.only_on("opencl", "llvm", reason="the portable subset has no strided copy")
@cases(kernel=KERNELS, element=ELEMENTS)
def test_a_strided_copy_moves_its_elements_and_no_others(
    device: Device, rng: np.random.Generator, kernel: Named, element: Vector
) -> None:
    check_copies(device, rng, kernel, element, [2, 1, 3, 4, 17, 64])


def test_prefetch_takes_a_count_that_is_no_size_t(device: Device, rng: np.random.Generator) -> None:
    program = device.build(SOURCE.with_name("prefetch.cl"))
    x = random_values(rng, UINT.dtype, 64)
    out = device.empty(x.shape, x.dtype)
    program.prefetched(device.array(x), out, x.size, global_size=x.size)
    assert_close(out.get(), x)
