from math import prod

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kernelgate import LaunchError
from kernelgate.backends.groups import Limits, as_triple, plan_grid
from kernelgate.backends.protocol import Geometry

LIMITS = Limits(1024, (1024, 1024, 64), (2**31 - 1, 65535, 65535))


@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.lists(st.integers(1, 65535), min_size=1, max_size=3))
def test_a_chosen_group_size_tiles_the_range_within_the_limits(extent):
    grid = plan_grid("k", Geometry(tuple(extent)), LIMITS, None)
    covered = tuple(a * b for a, b in zip(grid.local_size, grid.groups, strict=True))
    assert covered == as_triple(extent)
    assert prod(grid.local_size) <= LIMITS.items


def test_a_long_second_dimension_gets_groups_large_enough_to_be_legal():
    assert plan_grid("k", Geometry((256, 2**18)), LIMITS, None).groups[1] <= 65535


@pytest.mark.parametrize(
    ("geometry", "required", "message"),
    [
        (Geometry((64, 64), (64, 32)), None, "2048 work-items is over the limit of 1024"),
        (Geometry((1, 1, 128), (1, 1, 128)), None, "128 in dimension 2 is over the limit of 64"),
        (Geometry((1, 65536), (1, 1)), None, "65,536 groups in dimension 1"),
        (Geometry((8,), (2,)), (4, 1, 1), "reqd_work_group_size is"),
        (Geometry((6,)), (4, 1, 1), "does not divide"),
    ],
)
def test_an_illegal_geometry_is_refused_with_the_kernels_name(geometry, required, message):
    with pytest.raises(LaunchError, match=f"^kernel k: .*{message}"):
        plan_grid("k", geometry, LIMITS, required)
