"""The small additions of OpenCL C 2.0, which 3.0 also requires of every device."""

from pathlib import Path

import numpy as np
import pytest

from kernelgate import Device, assert_close
from kernelgate.testing import UINT, Scalar, Values, cases, grid, group_size, random_values

from .gentype import INTEGERS, WIDTHS, Family
from .gentype_inputs import bits_of
from .gentype_lanes import Form, Lanewise
from .language import build_newest

# The gate asks for just this version of the language.
# The gate stands for OpenCL C 2.0. Nothing here is atomic.
pytestmark = pytest.mark.gate("c11_atomics", feature=False)

SOURCE = Path(__file__).with_name("since_2_0.cl")
#: The columns of the kernel's output that each fills.
QUERIES = {
    "get_global_linear_id": slice(0, 1),
    "get_local_linear_id": slice(1, 2),
    "get_enqueued_local_size": slice(2, 5),
}


def trailing_zeros(t: Form, x: Values) -> Values:
    return t.wrap(np.bitwise_count(~bits_of(x) & bits_of(x) - 1))


CTZ = Lanewise("ctz", "v", trailing_zeros, reach="none")
FAMILY = Family(
    Path(__file__).with_name("trailing_zeros.cl"),
    list(CTZ.calls),
    quick=dict.fromkeys(INTEGERS, WIDTHS),
    newest=True,
)


@pytest.mark.feature("integer_builtins")
@FAMILY.cases([CTZ])
def test_is_exact(
    device: Device, rng: np.random.Generator, level: str, function: Lanewise, scalar: Scalar
) -> None:
    function.check(FAMILY, device, rng, scalar, level)


@pytest.mark.feature("work_items")
@cases(query=list(QUERIES))
def test_each_work_item_has_its_answer(device: Device, query: str) -> None:
    program = build_newest(device, SOURCE, UINT)
    extents = (5, 3, 2) if group_size(device) >= 32 else (1, 1, 1)
    for dimensions in (1, 2, 3):
        local = np.array([*extents[:dimensions], 1, 1][:3])
        whole = local * [*(2, 3, 4)[:dimensions], 1, 1][:3]
        ids = np.argwhere(np.ones(whole[::-1]))[:, ::-1]
        expected = np.empty((len(ids), 5), np.uint64)
        expected[:, 0] = np.arange(len(ids))
        expected[:, 1] = ids % local @ [1, local[0], local[0] * local[1]]
        expected[:, 2:] = local
        out = device.empty(expected.shape, np.uint64)
        sizes = [tuple(each[:dimensions].tolist()) for each in (whole, local)]
        program.ask(out, global_size=sizes[0], local_size=sizes[1])
        columns, what = QUERIES[query], f"{query} in groups of {sizes[1]}"
        assert_close(out.get()[:, columns], expected[:, columns], what=what)


@pytest.mark.feature("barriers")
def test_work_group_barrier_waits(device: Device, rng: np.random.Generator) -> None:
    program = build_newest(device, SOURCE, UINT)
    values = random_values(rng, UINT.dtype, 4, group_size(device))
    out, mail = device.array(values), device.empty(values.shape, values.dtype)
    program.exchange(out, mail, **grid(device, values.size))
    for _ in range(4):
        values = 2 * values + values[:, ::-1]
    assert_close(out.get(), values, what="the values after four exchanges")
