"""Each overload of the asynchronous copies. The `language` suite varies their counts and groups."""

from pathlib import Path

import numpy as np
import pytest

from kernelgate import Device, assert_close
from kernelgate.testing import FLOAT, INT, Scalar, build, cases, full, group_size, random_values

from .each_type import TYPES, WIDTHS, padded, type_macros

pytestmark = pytest.mark.feature("memory")

SOURCE = Path(__file__).with_name("async_copies.cl")
#: A prime number of elements, more than a group has work-items.
COUNT, GROUP = 11, 8
#: Bytes for each width: the widest elements, at the longest stride.
WINDOW = 128 * 3 * COUNT
#: Each costs a build.
ELEMENTS = [each if each in (INT, FLOAT) else full(each)[0] for each in TYPES]


@cases(scalar=ELEMENTS)
def test_a_copy_moves_whole_elements(
    device: Device, rng: np.random.Generator, scalar: Scalar
) -> None:
    check(device, rng, scalar, stride=1)


@pytest.mark.only_on("opencl", "llvm", reason="the portable subset has no strided copy")
@cases(scalar=ELEMENTS)
def test_a_strided_copy_steps_in_global_memory(
    device: Device, rng: np.random.Generator, scalar: Scalar
) -> None:
    check(device, rng, scalar, stride=3)


def check(device: Device, rng: np.random.Generator, scalar: Scalar, stride: int) -> None:
    __tracebackhide__ = True
    program = build(
        device, SOURCE, scalar, WINDOW=WINDOW, STRIDED=stride > 1, **type_macros(device)
    )
    widths, size, group = (1, *WIDTHS), scalar.dtype.itemsize, group_size(device, GROUP)
    sizes = {"global_size": len(widths) * group, "local_size": group}
    for inward in (0, 1):
        # Local memory's side, then global memory's.
        expected = random_values(rng, f"u{size}", 2, len(widths), WINDOW // size)
        sides = [device.array(each) for each in expected]
        job = inward, COUNT, stride, device.array(widths, np.int32)
        program.copy(*job, *sides, **sizes)
        got, to = np.array([each.get() for each in sides]), 1 - inward
        for row, width in enumerate(widths):
            starts = padded(width) * np.arange(COUNT)[:, None] * [[[1]], [[stride]]]
            lanes = starts + np.arange(width)
            expected[to, row, lanes[to]] = expected[inward, row, lanes[inward]]
            if width == 3:  # The padding may be copied.
                expected[to, row, starts[to] + 3] = got[to, row, starts[to] + 3]
            what = f"the bits of {scalar} at width {width}, to {('global', 'local')[inward]} memory"
            assert_close(got[:, row], expected[:, row], what=what)
