"""Templated casts between every two types, one static and one named at run time. All exact."""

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
    Scalar,
    Values,
    cases,
    grid,
    thinned,
)
from kernelgate.testing.casting import cast_inputs, cast_is_defined

pytestmark = [
    pytest.mark.feature("conversions", "front_end"),
    pytest.mark.only_on("cuda", "hip", "llvm", reason="it is CUDA source"),
]

SOURCE = Path(__file__).with_name("casting.cu")
BOOL = Scalar("bool", np.dtype(bool))
STORED_HALF = Scalar("half", np.dtype(np.float16))
COMPLEX64 = Scalar("complex64", np.dtype(np.complex64))
COMPLEX128 = Scalar("complex128", np.dtype(np.complex128))
#: A type's place here is its `Tag` in the source.
TYPES = (BOOL, UCHAR, CHAR, SHORT, INT, LONG, STORED_HALF, FLOAT, DOUBLE, COMPLEX64, COMPLEX128)


def cast(x: Values, target: Scalar) -> Values:
    if target is BOOL:
        return np.asarray(x != 0)
    if target.dtype.kind != "c":
        x = x.real
    with np.errstate(all="ignore"):
        # `Half` is made from a float, so a wider value is rounded twice.
        return (x.astype(np.float32) if target is STORED_HALF else x).astype(target.dtype)


def check(
    device: Device, rng: np.random.Generator, kernel: str, tag: int, source: Scalar, target: Scalar
) -> None:
    __tracebackhide__ = True
    program = device.build(SOURCE)
    x = cast_inputs(rng, source.dtype)
    x = thinned(device, x[cast_is_defined(x, target.dtype)])
    out = device.empty(x.size, target.dtype)
    getattr(program, kernel)(device.array(x), out, tag, x.size, **grid(device, x.size))
    assert_close(out.get(), cast(x, target), what=f"{source} to {target}")


@pytest.mark.gate("fp64")
@cases(target=TYPES)
def test_fetch_and_cast(device: Device, rng: np.random.Generator, target: Scalar) -> None:
    for tag, source in enumerate(TYPES):
        check(device, rng, f"fetch_{target}", tag, source, target)


@pytest.mark.gate("fp64")
@cases(source=TYPES)
def test_cast_and_store(device: Device, rng: np.random.Generator, source: Scalar) -> None:
    for tag, target in enumerate(TYPES):
        check(device, rng, f"store_{source}", tag, source, target)
