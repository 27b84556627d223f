"""bf16 and fp8 on CUDA. Every result is correctly rounded, so every comparison is exact."""

from pathlib import Path

import numpy as np
import numpy.typing as npt
import pytest

from kernelgate import Device, Program, assert_close
from kernelgate.testing import SIZES, Shape, cases, grid, random_values, round_up

from .narrow_formats import BF16, E4M3, E5M2, Format, bf16_bits

pytestmark = pytest.mark.only_on("cuda", "llvm", reason="it is CUDA source")

BF16_SOURCE = Path(__file__).with_name("bf16.cu")
FP8_SOURCE = Path(__file__).with_name("fp8.cu")


def check_conversions(
    device: Device, program: Program, form: Format, bits: npt.DTypeLike, *, saturate: bool
) -> None:
    values = form.values()
    wide = device.empty(values.size, np.float32)
    patterns = device.array(np.arange(values.size), bits)
    program.widen(patterns, wide, values.size, **grid(device, values.size))
    assert_close(wide.get(), values, what="to float")

    x = form.hard_to_round()
    narrow = device.empty(x.size, bits)
    program.narrow(device.array(x), narrow, x.size, **grid(device, x.size))
    assert_close(values[narrow.get()], form.round(x, saturate=saturate), what="from float")


@pytest.mark.gate("bf16")
def test_bf16_converts_every_value_and_tie(device: Device) -> None:
    check_conversions(device, device.build(BF16_SOURCE), BF16, np.uint16, saturate=False)


@pytest.mark.gate("fp8")
@cases(form=[E4M3, E5M2])
def test_fp8_converts_every_value_and_tie(device: Device, form: Format) -> None:
    program = device.build(FP8_SOURCE, {"FORMAT": f"__NV_{form.name.upper()}"})
    check_conversions(device, program, form, np.uint8, saturate=True)


@pytest.mark.gate("bf16")
@cases(shape=SIZES)
def test_bf16_arithmetic_rounds_once(
    device: Device, rng: np.random.Generator, shape: Shape
) -> None:
    program = device.build(BF16_SOURCE)
    (n,) = shape.extents
    pitch = round_up(n, 2)
    x = BF16.round(random_values(rng, np.float32, 3, pitch))
    special = [np.inf, np.nan, -0.0, 2.0**-133, 2.0**127]
    x[0, 1:6] = special[: x[0, 1:6].size]
    out = device.empty((4, pitch), np.uint16)
    program.arithmetic(device.array(bf16_bits(x)), out, n, pitch, **grid(device, pitch // 2))
    # float64 is exact here, except with the two extreme values. A sum with the small one is far
    # from any tie, and the large one's product is a bf16 itself.
    a, b, c = x[:, :n].astype(np.float64)
    exact = {"add": a + b, "subtract": a - b, "multiply": a * b, "fma": a * b + c}
    for (name, wanted), bits in zip(exact.items(), out.get(), strict=True):
        assert_close(BF16.values()[bits[:n]], BF16.round(wanted), what=name)
