"""Casts between every two types, which the kernel learns at run time. Each result is exact."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

from kernelgate import Device, Mismatch, Program, assert_close
from kernelgate.testing import (
    CHAR,
    DOUBLE,
    FLOAT,
    INT,
    LONG,
    SHORT,
    SIZES,
    UCHAR,
    UINT,
    ULONG,
    USHORT,
    Choice,
    Scalar,
    Shape,
    Values,
    cases,
    full,
    grid,
    wrong_elements_of,
)
from kernelgate.testing.casting import cast_inputs, cast_is_defined
from kernelgate.testing.relaxed import admitted

pytestmark = pytest.mark.feature("conversions")

SOURCE = Path(__file__).with_name("dynamic.cl")
BOOL = Scalar("bool", np.dtype(bool))
STORED_HALF = Scalar("half", np.dtype(np.float16), features=("half_storage",))
COMPLEX64 = Scalar("complex64", np.dtype(np.complex64))
COMPLEX128 = Scalar("complex128", np.dtype(np.complex128), gates=("fp64",))
UNGATED = (BOOL, CHAR, UCHAR, SHORT, USHORT, INT, UINT, LONG, ULONG, STORED_HALF, FLOAT, COMPLEX64)
TYPES = (*UNGATED, DOUBLE, COMPLEX128)
#: The kernels' enum.
TAGS = {scalar.dtype: tag for tag, scalar in enumerate(TYPES)}
#: The strided side of a copy is one column of a matrix this wide.
COLUMNS = 3


def load_and_cast(device: Device, program: Program, x: Values, target: Scalar) -> Values:
    matrix = device.array(np.stack([np.roll(x, shift) for shift in range(COLUMNS)], 1))
    out = device.empty(x.shape, target.dtype)
    arguments = matrix, TAGS[x.dtype], out, TAGS[target.dtype], COLUMNS * x.itemsize, x.size
    program.load_and_cast(*arguments, **grid(device, x.size))
    return out.get()


def cast_and_store(device: Device, program: Program, x: Values, target: Scalar) -> Values:
    out = device.empty((x.size, COLUMNS), target.dtype)
    before, stride = out.get(), COLUMNS * target.dtype.itemsize
    arguments = device.array(x), TAGS[x.dtype], out, TAGS[target.dtype], stride, x.size
    program.cast_and_store(*arguments, **grid(device, x.size))
    after = out.get()
    gaps = [matrix[:, 1:].copy().view(np.uint8) for matrix in (after, before)]
    assert_close(*gaps, what=f"the bytes between the {target} values")
    return after[:, 0].copy()


@dataclass(frozen=True)
class Copy(Choice):
    launch: Callable[[Device, Program, Values, Scalar], Values]

    def __str__(self) -> str:
        return self.launch.__name__


@dataclass(frozen=True)
class Targets(Choice):
    name: str
    types: tuple[Scalar, ...]

    def __str__(self) -> str:
        return self.name


COPIES = (Copy(load_and_cast), Copy(cast_and_store))
FAMILIES = (
    Targets("ungated", UNGATED, features=STORED_HALF.features),
    Targets("fp64", (DOUBLE, COMPLEX128), gates=("fp64",)),
)


def cast(x: Values, target: Scalar) -> Values:
    """To nearest even for a float, toward zero for an integer, modulo 2**bits for an unsigned."""
    if target.dtype.kind == "b":
        return np.asarray(x != 0)
    with np.errstate(all="ignore"):
        return (x if target.dtype.kind == "c" else x.real).astype(target.dtype)


def make_inputs(
    rng: np.random.Generator, source: Scalar, target: Scalar, denormals: bool
) -> Values:
    x = cast_inputs(rng, source.dtype)
    keep = cast_is_defined(x, target.dtype)
    if not denormals and x.dtype.kind in "fc":
        for part in (x.real, x.imag):
            keep &= (part == 0) | ~(abs(part) < np.finfo(np.float32).smallest_normal)
    return np.asarray(x[keep])


def check(
    device: Device,
    rng: np.random.Generator,
    copy: Copy,
    source: Scalar,
    target: Scalar,
    count: int | None = None,
) -> None:
    __tracebackhide__ = True
    program = device.build(SOURCE)
    x = make_inputs(rng, source, target, bool(device.facts["denormals"]))
    x = x[admitted(device, x) & admitted(device, cast(x, target))]
    if count is not None:
        x = np.resize(x, count)
    actual = copy.launch(device, program, x, target)
    assert_close(actual, cast(x, target), what=f"{source} to {target}")


@cases(operation=COPIES, source=TYPES, targets=FAMILIES)
def test_one_type_to_many(
    device: Device, rng: np.random.Generator, operation: Copy, source: Scalar, targets: Targets
) -> None:
    """Every pair in few cases, since a case costs more than a launch."""
    failures = []
    for target in targets.types:
        try:
            check(device, rng, operation, source, target)
        except Mismatch as failure:
            failures.append(failure)
    if failures:
        summary = f"{len(failures)} of {len(targets.types)} casts are wrong"
        text = "\n".join([summary, *map(str, failures)])
        raise Mismatch(text, wrong_elements=wrong_elements_of(failures))


@cases(operation=full(*COPIES), source=TYPES, target=TYPES)
def test_pair(
    device: Device, rng: np.random.Generator, operation: Copy, source: Scalar, target: Scalar
) -> None:
    check(device, rng, operation, source, target)


@cases(operation=COPIES, shape=SIZES)
def test_any_length(
    device: Device, rng: np.random.Generator, operation: Copy, shape: Shape
) -> None:
    check(device, rng, operation, SHORT, COMPLEX64, *shape.extents)
