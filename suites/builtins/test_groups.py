"""Reductions, scans, votes and broadcasts over a work-group and over a sub-group. All exact."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pytest

from kernelgate import Device, Mismatch, Program, assert_close
from kernelgate.testing import (
    DOUBLE,
    FLOAT,
    HALF,
    INT,
    LONG,
    UINT,
    ULONG,
    Scalar,
    Values,
    cases,
    full,
    group_size,
    random_values,
)

from .language import build_newest

SOURCE = Path(__file__).with_name("groups.cl")
GROUPS = 24
OPERATORS = {"add": np.add, "min": np.minimum, "max": np.maximum}
FUNCTIONS = [
    *(f"{k}_{name}" for k in ("reduce", "scan_inclusive", "scan_exclusive") for name in OPERATORS),
    *("broadcast", "all", "any"),
]
TYPES = [INT, ULONG, FLOAT, *full(UINT, LONG, HALF, DOUBLE)]


def group_sizes(device: Device, level: str) -> list[int]:
    """The odd ones leave the last sub-group short."""
    whole = group_size(device)
    return sorted({whole, whole * 5 // 8 | 1, *([] if level == "quick" else [min(whole, 7)])})


@pytest.mark.gate("work_group_functions")
@cases(function=FUNCTIONS, scalar=TYPES)
def test_work_group_function(
    device: Device, rng: np.random.Generator, level: str, function: str, scalar: Scalar
) -> None:
    program = build_newest(device, SOURCE, scalar)
    for size in (1, *group_sizes(device, level)):
        check_collective(device, program, rng, function, scalar.dtype, size)


@pytest.mark.gate("subgroups")
@cases(function=FUNCTIONS, scalar=TYPES)
def test_sub_group_function(
    device: Device, rng: np.random.Generator, level: str, function: str, scalar: Scalar
) -> None:
    if scalar.name == "half" and "cl_khr_subgroups" not in device.features:
        pytest.skip("sub-group functions are checked on half only with cl_khr_subgroups")
    program = build_newest(device, SOURCE, scalar, SUB_GROUPS=1)
    for size in group_sizes(device, level):
        check_collective(device, program, rng, function, scalar.dtype, size)


@pytest.mark.gate("subgroups")
@pytest.mark.level("full")
def test_sub_group_functions_of_a_lone_work_item(device: Device, rng: np.random.Generator) -> None:
    program = build_newest(device, SOURCE, INT, SUB_GROUPS=1)
    for function in FUNCTIONS:
        check_collective(device, program, rng, function, INT.dtype, 1)


def check_collective(
    device: Device,
    program: Program,
    rng: np.random.Generator,
    function: str,
    dtype: np.dtype[Any],
    size: int,
) -> None:
    n = GROUPS * size
    terms, values = exact_terms(rng, dtype, n, size), random_values(rng, dtype, n)
    # Groups are unanimous either way, have a rare dissenter, or are split. True is any but 0.
    odds = np.repeat(np.resize([0, 1, 0.03, 0.97, 0.5], GROUPS), size)
    votes = ((rng.random(n) < odds) << rng.integers(0, 32, n)).astype(np.int32)
    pick = int(rng.integers(2**16))

    out, places = device.empty((len(FUNCTIONS), n), dtype), device.empty((n, 2), np.int32)
    inputs = map(device.array, (terms, values, votes))
    program.collect(*inputs, pick, out, places, global_size=n, local_size=size)

    x = votes if function in ("all", "any") else terms if function.endswith("add") else values
    expected = np.empty(n, dtype)
    for members in teams(places.get(), size):
        expected[members] = collective(function, x[members], pick)
    got = out.get()[FUNCTIONS.index(function)]
    assert_close(got, expected, signed_zero=False, what=f"{function} in work-groups of {size}")


def exact_terms(rng: np.random.Generator, dtype: np.dtype[Any], n: int, size: int) -> Values:
    """Whole numbers of which `size` add up in any order with no rounding or signed overflow."""
    if dtype.kind == "u":
        return random_values(rng, dtype, n)
    most = (2 ** (np.finfo(dtype).nmant + 1) if dtype.kind == "f" else np.iinfo(dtype).max) // size
    return rng.integers(-most, most, n).astype(dtype)


def collective(function: str, x: Values, pick: int) -> Values:
    """What the members of one team get, from their arguments in order."""
    if function in ("all", "any"):
        return np.asarray(x.all() if function == "all" else x.any())
    if function == "broadcast":
        return np.asarray(x[pick % x.size])
    kind, _, name = function.rpartition("_")
    running = OPERATORS[name].accumulate(x, dtype=x.dtype)
    if kind != "scan_exclusive":
        return np.asarray(running[-1] if kind == "reduce" else running)
    limits = None if x.dtype.kind == "f" else np.iinfo(x.dtype)
    lowest, highest = (limits.min, limits.max) if limits else (-np.inf, np.inf)
    identity = np.array([{"add": 0, "min": highest, "max": lowest}[name]], x.dtype)
    return np.concatenate([identity, running[:-1]])


def teams(places: Values, size: int) -> Iterator[Values]:
    """Each sub-group's work-items in order. The device chooses them, and `places` says how."""
    for first in range(0, len(places), size):
        team, place = places[first : first + size].T
        for number, found in enumerate(np.unique(team)):
            members = np.flatnonzero(team == found)
            if found != number or sorted(place[members]) != list(range(members.size)):
                raise Mismatch(
                    f"work-group {first // size} does not count its sub-groups and their members"
                    f" from 0: ids {team.tolist()}, local ids {place.tolist()}"
                )
            yield first + members[np.argsort(place[members])]


@pytest.mark.gate("subgroups")
def test_sub_group_queries_and_barrier_agree(device: Device, level: str) -> None:
    program = build_newest(device, SOURCE, INT, SUB_GROUPS=1)
    for size in group_sizes(device, level):
        out = device.empty((GROUPS * size, 6), np.int32)
        mail = device.empty(GROUPS * group_size(device) ** 2, np.int32)
        program.describe(out, mail, global_size=GROUPS * size, local_size=size)
        got = out.get()
        expected = got.copy()
        for members in teams(got[:, :2], size):
            expected[members, 2] = members.size
            expected[members, 4] = np.roll(members, -1)
        expected[:, 3] = np.repeat(got[:, 0].reshape(GROUPS, size).max(1) + 1, size)
        # The maximum is one number for the launch, and no sub-group is larger.
        expected[:, 5] = max(got[0, 5], expected[:, 2].max())
        what = f"id, local id, size, count, neighbour and maximum size, in work-groups of {size}"
        assert_close(got, expected, what=what)


@pytest.mark.gate("work_group_functions")
@cases(dimensions=[2, 3], scalar=TYPES)
def test_work_group_broadcast_takes_an_id_for_each_axis(
    device: Device, rng: np.random.Generator, dimensions: int, scalar: Scalar
) -> None:
    program = build_newest(device, SOURCE, scalar)
    extents = (5, 3, 2 if dimensions == 3 else 1) if group_size(device) >= 32 else (1, 1, 1)
    values = random_values(rng, scalar.dtype, extents[2], extents[1], GROUPS, extents[0])
    for x, y, z in rng.integers(0, extents, (8, 3)).tolist():
        out = device.empty(values.shape, values.dtype)
        program[f"broadcast_{dimensions}d"](
            *(device.array(values), x, y, z, out),
            global_size=(GROUPS * extents[0], *extents[1:dimensions]),
            local_size=extents[:dimensions],
        )
        assert_close(out.get(), np.broadcast_to(values[z, y, :, x, None], values.shape))
