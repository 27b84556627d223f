"""`kernelgate.testing`, and the checks that suites write for themselves."""

from dataclasses import replace
from itertools import permutations, product
from types import SimpleNamespace

import numpy as np
import pytest

from kernelgate import ArgumentError, Mismatch
from kernelgate.suites.atomics.test_functions import assert_serial
from kernelgate.suites.runtime.test_copies import OPERATIONS
from kernelgate.suites.tensor import test_histogram
from kernelgate.testing import (
    DOUBLE,
    FLOAT,
    HALF,
    Expected,
    Shape,
    cases,
    full,
    grid,
    operation_cases,
    random_values,
)

COPY = OPERATIONS[0]


def marks_by_id(decorator):
    return {row.id: [(m.name, *m.args) for m in row.marks] for row in decorator.args[1]}


def test_a_case_has_the_gates_and_levels_of_all_its_choices():
    shapes = [Shape.of(2, 3, axis=1), *full(Shape.of())]
    row = replace(COPY, types=[FLOAT, DOUBLE], shapes=shapes, gates=("images",))
    assert marks_by_id(operation_cases([row])) == {
        "copy-float-2x3-axis=1": [("gate", "images")],
        "copy-float-scalar": [("gate", "images"), ("level", "full")],
        "copy-double-2x3-axis=1": [("gate", "fp64"), ("gate", "images")],
        "copy-double-scalar": [("gate", "fp64"), ("gate", "images"), ("level", "full")],
    }


def test_a_table_with_no_cases_or_a_repeated_id_is_refused():
    with pytest.raises(ArgumentError, match="no cases"):
        cases(scalar=[FLOAT], shape=[])
    with pytest.raises(ArgumentError, match="copy needs a type"):
        replace(COPY, types=[])
    with pytest.raises(ArgumentError, match="two cases have the id 'half'"):
        cases(scalar=[HALF, *full(HALF)])


@pytest.mark.parametrize(("limit", "group"), [(1, 1), (48, 32), (64, 64), (4096, 64)])
def test_a_grid_covers_the_count_with_groups_that_the_device_allows(limit, group):
    device = SimpleNamespace(facts={"max_group_size": limit})
    assert grid(device, 65, 3) == {"global_size": (64 + group, 3), "local_size": (group, 1)}
    assert grid(device, 0)["global_size"] == (0,)


def test_random_values_have_both_signs_and_fill_the_width():
    rng = np.random.default_rng(0)
    assert set(random_values(rng, np.int8, 100, 100).flat) == set(range(-128, 128))
    assert random_values(rng, np.uint64, 100).max() > 2**63
    halves = random_values(rng, np.float16, 1000)
    assert halves.min() < 0 < halves.max()
    assert 0.25 <= abs(halves).min() < abs(halves).max() <= 4


@pytest.mark.parametrize(
    ("outputs", "references"), [("", ""), ("a", "ab"), ("ab", "a")], ids=["none", "few", "many"]
)
def test_every_output_needs_a_reference(device_on, outputs, references):
    row = replace(
        COPY,
        launch=lambda device, program, x: dict.fromkeys(outputs, x),
        reference=lambda x: dict.fromkeys(references, x),
    )
    with pytest.raises(ArgumentError, match="the launch gave"):
        row.check(device_on("llvm"), np.random.default_rng(0), FLOAT, Shape.of(1))


@pytest.mark.parametrize(("denormals", "ulp"), list(product([False, True], [None, 0])))
def test_only_a_flushing_device_may_flush_and_only_what_it_computes(denormals, ulp):
    device = SimpleNamespace(
        facts={"max_group_size": 64, "denormals": denormals}, build=lambda *_: None, sanitized=False
    )
    row = replace(
        COPY,
        launch=lambda *_: np.float32([0]),
        reference=lambda _: Expected(np.float32([1e-40]), ulp=ulp),
    )
    flushable = not denormals and ulp is not None
    assert passes(row.check, device, np.random.default_rng(0), FLOAT, Shape.of(1)) == flushable


def test_atomic_results_pass_exactly_when_some_order_gives_them():
    """Every outcome that three exchanges on one cell could report, over three values."""
    slots, initial = np.zeros(3, np.int32), np.int32([0])
    for new in (0, 1, 2), (1, 1, 2), (1, 2, 2), (0, 0, 1):
        possible = set()
        for order in permutations(range(3)):
            held = [0, *(new[item] for item in order)]
            possible.add((*(held[order.index(item)] for item in range(3)), held[-1]))
        for outcome in product(range(3), repeat=4):
            old, final = np.int32(outcome[:3]), np.int32(outcome[3:])
            verdict = passes(assert_serial, slots, old, np.int32(new), initial, final)
            assert verdict == (outcome in possible)


def passes(check, *arguments):
    try:
        check(*arguments)
    except Mismatch:
        return False
    return True


@pytest.mark.parametrize("seed", range(20))
def test_the_histograms_oracle_counts_many_halves_as_numpy_counts_doubles(seed):
    """numpy's own histogram of halves is wrong for some of these, on a CPU with AVX-512."""
    x, edges = test_histogram.make_samples(np.random.default_rng(seed), HALF.dtype, 65537, bins=7)
    expected, _ = np.histogram(x[~np.isnan(x)].astype(float), edges.astype(float))
    assert test_histogram.reference(x, edges).tolist() == expected.tolist()
