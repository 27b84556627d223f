"""The work-item functions on every dimension, valid or not.

For a dimension from `get_work_dim()` on, a size is 1 and an id or offset is 0 (OpenCL C 1.2,
6.12.1). Each function has cases of its own, so that a defect in one hides none in another.
"""

from pathlib import Path

import numpy as np
import pytest

from kernelgate import Device, assert_close
from kernelgate.testing import Grid, Values, build, cases

from .family import Named, four_groups, named

pytestmark = pytest.mark.feature("work_items")

SOURCE = Path(__file__).with_name("queries.cl")
QUERIES = (
    "get_work_dim",
    "get_global_size",
    "get_local_size",
    "get_num_groups",
    "get_global_offset",
    "get_global_id",
    "get_local_id",
    "get_group_id",
)
KERNELS = ("literal", "in_loop", "from_buffer", "in_helper_between_barriers")
#: The last would be a valid dimension if it were cut to 8 or 16 bits, and is negative as an int.
FIRST_DIMENSIONS = {"xyz": 0, "beyond": 3, "huge": 2**31}


def expected_answers(sizes: Grid, first: int) -> dict[str, Values]:
    """By group, work-item and dimension."""
    whole, local = (
        np.array([*each, 1, 1][:3]) for each in (sizes["global_size"], sizes["local_size"])
    )
    groups = whole // local
    group_id, local_id = (np.argwhere(np.ones(each[::-1]))[:, ::-1] for each in (groups, local))
    group_id, local_id = np.broadcast_arrays(group_id[:, None], local_id)
    if first >= 3:
        whole = local = groups = np.ones(3, int)
        group_id = local_id = np.zeros_like(local_id)
    ids = group_id * local + local_id, local_id, group_id
    answers = np.broadcast_arrays(len(sizes["local_size"]), whole, local, groups, 0, *ids)
    return dict(zip(QUERIES, answers, strict=True))


@cases(
    query=QUERIES,
    kernel=named(("literal", "from_buffer"), KERNELS),
    dimensions=named(("xyz", "beyond"), list(FIRST_DIMENSIONS)),
)
def test_each_dimension_has_its_answer(
    device: Device, level: str, query: str, kernel: Named, dimensions: Named
) -> None:
    first = FIRST_DIMENSIONS[dimensions.name]
    # A program for each kernel, since a compiler is known to abort on one of them.
    # And a name: for a kernel that it cannot link, PoCL 7.1 runs an earlier one of the same name.
    name = f"{kernel.name}_{dimensions.name}"
    program = build(device, SOURCE, NAME=name, FIRST=f"{first}u", **{kernel.name.upper(): 1})
    asked = device.array(range(first, first + 3), np.uint32)
    for shape in ("4x3x2",) if first and level == "quick" else ("7", "3x5", "4x3x2"):
        sizes, _ = four_groups(device, shape)
        expected = expected_answers(sizes, first)[query].astype(np.uint64)
        out = device.empty((*expected.shape, len(QUERIES)), np.uint64)
        program[name](out, asked, **sizes)
        what = f"{query} of dimensions {first} to {first + 2}, in groups of {shape}"
        assert_close(out.get()[..., QUERIES.index(query)], expected, what=what)
