"""The limits that a device reports can really be used."""

from pathlib import Path

import numpy as np
import pytest

from kernelgate import Device, LocalMemory, Program, assert_close
from kernelgate.testing import build, cases, group_size, random_values, shrunk

pytestmark = pytest.mark.feature("work_items")

SOURCE = Path(__file__).with_name("limits.cl")
#: A driver may need local memory of its own to run a kernel (see CL_KERNEL_LOCAL_MEM_SIZE), and
#: pad that to the largest alignment.
RESERVED_BYTES = 128
AXES = ("x", "y", "z")


def fact(device: Device, name: str) -> int:
    value = device.facts[name]
    assert isinstance(value, int)
    return value


def check_rows(
    device: Device,
    program: Program,
    rng: np.random.Generator,
    *,
    items: int,
    columns: int,
    rows: int = 3,
    axis: str = "x",
) -> None:
    """`rows` groups of `items` work-items, all along one axis."""
    x = random_values(rng, np.uint32, rows, columns)
    out = device.empty(x.shape, x.dtype)
    whole, local = ([n if each == axis else 1 for each in AXES] for n in (rows * items, items))
    arguments = device.array(x), out, LocalMemory(4 * columns), columns
    program.reverse_rows(*arguments, global_size=whole, local_size=local)
    assert_close(out.get(), np.fliplr(x))


def test_the_largest_group_works_together(device: Device, rng: np.random.Generator) -> None:
    items = fact(device, "max_group_size")
    check_rows(device, build(device, SOURCE), rng, items=items, columns=items)


def test_a_group_can_fill_local_memory(device: Device, rng: np.random.Generator) -> None:
    columns = (fact(device, "local_memory") - RESERVED_BYTES) // 4
    check_rows(device, build(device, SOURCE), rng, items=group_size(device), columns=columns)


@pytest.mark.only_on("llvm", reason="on llvm, a group's one limit holds for each axis")
@cases(axis=AXES[1:])
def test_the_largest_group_works_along_any_axis(
    device: Device, rng: np.random.Generator, axis: str
) -> None:
    # With NVIDIA's `arch`, z has the limit that CUDA's guide gives for every compute capability.
    items = 64 if axis == "z" and "compute" in device.facts else fact(device, "max_group_size")
    check_rows(device, build(device, SOURCE), rng, items=items, columns=items, axis=axis)


@pytest.mark.only_on("opencl", reason="it asks the OpenCL device")
@cases(axis=AXES)
def test_a_group_reaches_opencls_limit_for_each_axis(
    device: Device, rng: np.random.Generator, axis: str
) -> None:
    program = build(device, SOURCE)
    sides = device.call(lambda native: list(native.device.max_work_item_sizes))
    items = min(sides[AXES.index(axis)], fact(device, "max_group_size"))
    check_rows(device, program, rng, items=items, columns=items, axis=axis)


@pytest.mark.only_on("cuda", reason="it asks the CUDA device")
@cases(axis=AXES)
def test_a_block_and_a_grid_reach_cudas_limits_for_each_axis(
    device: Device, rng: np.random.Generator, axis: str
) -> None:
    program = build(device, SOURCE)
    names = [f"max_block_dim_{axis}", f"max_grid_dim_{axis}"]
    items, blocks = device.call(lambda native: [getattr(native.device, name) for name in names])
    check_rows(device, program, rng, items=items, columns=items, axis=axis)
    # Along x, a row for each of the 2**31 - 1 blocks would not fit most GPUs.
    rows = shrunk(device, min(blocks, 2**20))
    check_rows(device, program, rng, items=2, columns=2, rows=rows, axis=axis)
