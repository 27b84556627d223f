"""OpenCL C 2.0's atomics, with 32 and 64 bits. The `atomics` suite has the older functions."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pytest

from kernelgate import Device, Program, assert_close
from kernelgate.testing import (
    DOUBLE,
    FLOAT,
    INT,
    LONG,
    UINT,
    ULONG,
    Choice,
    Scalar,
    Values,
    cases,
    full,
    grid,
    group_size,
    parametrize,
    random_values,
)
from kernelgate.testing import atomics as older

from .language import build_newest

SOURCE = Path(__file__).with_name("atomics.cl")
CELLS = 5
GROUPS = 16


@dataclass(frozen=True)
class Form(Choice):
    name: str
    number: int

    def __str__(self) -> str:
        return self.name


FORMS = RELAXED, ACQ_REL, SEQ_CST, IMPLICIT = (
    Form("relaxed", 0),
    Form("acq_rel", 1, gates=("ordered_atomics",)),
    Form("seq_cst", 2, gates=("ordered_atomics",)),
    Form("implicit", 3, gates=("ordered_atomics",)),
)


def few_values(rng: np.random.Generator, dtype: np.dtype[Any], n: int) -> Values:
    """Comparisons often succeed, and often fail by the lowest or the highest bit alone."""
    if dtype.kind != "f":
        return older.few_values(rng, dtype, n)
    sizes = np.array([1, 1 + np.finfo(dtype).eps], dtype)
    return rng.choice(np.concatenate([sizes, -sizes]), n)


OLDER = {function.name: function for function in older.FUNCTIONS}
ON_ANY_TYPE = [
    older.AtomicFunction("atomic_load", lambda old, x, _: old),
    older.AtomicFunction("atomic_store", lambda old, x, _: x),
    replace(OLDER["xchg"], name="atomic_exchange"),
    replace(OLDER["cmpxchg"], name="atomic_compare_exchange_strong", values=few_values),
    replace(OLDER["cmpxchg"], name="atomic_compare_exchange_weak", values=few_values),
]
FUNCTIONS = [
    *ON_ANY_TYPE,
    # Here a signed sum wraps too, so it needs no small terms.
    *(replace(OLDER[n], name=f"atomic_fetch_{n}", values=random_values) for n in ("add", "sub")),
    *(replace(OLDER[n], name=f"atomic_fetch_{n}") for n in ("min", "max", "and", "or", "xor")),
]
TYPES = [
    *(INT, UINT, FLOAT),
    *(replace(each, gates=(*each.gates, "int64_atomics")) for each in (LONG, ULONG, DOUBLE)),
]
# A type and form cost a build.
QUICK = {"int-relaxed", "uint-implicit", "long-acq_rel", "ulong-seq_cst", "float-relaxed"}


def build_for(device: Device, scalar: Scalar, form: Form, **defines: object) -> Program:
    kind = {"T_BITS": 8 * scalar.dtype.itemsize, "IS_INTEGER": int(scalar.dtype.kind != "f")}
    return build_newest(device, SOURCE, scalar, FORM=form.number, CELLS=CELLS, **kind, **defines)


@pytest.mark.gate("c11_atomics")
@parametrize(
    ["function", "scalar", "form"],
    [
        (function, scalar, form if f"{scalar}-{form}" in QUICK else full(form)[0])
        for scalar in TYPES
        for function in (ON_ANY_TYPE if scalar.dtype.kind == "f" else FUNCTIONS)
        for form in FORMS
    ],
)
def test_some_serial_order_gives_the_results(
    device: Device,
    rng: np.random.Generator,
    function: older.AtomicFunction,
    scalar: Scalar,
    form: Form,
) -> None:
    program = build_for(device, scalar, form)
    group = group_size(device)
    n = GROUPS * group
    for in_local in (False, True):
        # Only the device's scope lets groups share a cell.
        shared = not in_local and form.number != RELAXED.number
        owners = np.zeros(n, int) if shared else np.arange(n) // group
        slots = (owners * CELLS + rng.integers(0, CELLS, n)).astype(np.int32)
        values = function.values(rng, scalar.dtype, 2 * n + GROUPS * CELLS)
        operands, comparands, initial = np.split(values, [n, 2 * n])
        if function.name == "atomic_store":
            # Nothing tells which store came last, so all of a cell's are the same.
            operands = operands[slots % n]

        cells = device.array(initial), device.array(initial)
        old, swapped = device.empty(n, scalar.dtype), device.empty(n, np.int32)
        inputs = map(device.array, (slots, operands, comparands))
        number = FUNCTIONS.index(function)
        program.apply(
            number, int(in_local), cells[0], *inputs, old, swapped, cells[1], **grid(device, n)
        )

        seen, final = old.get(), cells[in_local].get()
        if function.name == "atomic_store":
            initial[slots] = operands
            assert_close(final, initial, what="the cells")
            continue
        if "compare" in function.name:
            assert_close(swapped.get(), (seen == comparands).astype(np.int32), what="success")
        new = function.update(seen, operands, comparands)
        older.assert_serial(slots, seen, new, initial, final)


@pytest.mark.gate("c11_atomics")
@cases(form=[RELAXED, IMPLICIT, *full(ACQ_REL, SEQ_CST)])
def test_one_work_item_finds_an_atomic_flag_clear(device: Device, form: Form) -> None:
    program = build_for(device, INT, form, WITH_FLAGS=1)
    group = group_size(device)
    was_set = device.empty((GROUPS, group, 4), np.int32)
    program.race_for_flags(device.zeros(GROUPS, np.int32), was_set, **grid(device, GROUPS * group))
    expected = np.ones(was_set.shape, np.int32)
    expected[:, 0] = 0
    assert_close(np.sort(was_set.get(), 1), expected, what="each race's answers, sorted")


@pytest.mark.feature("c11_atomics")
@pytest.mark.gate("ordered_atomics")
@cases(means=["orders", "fences"])
def test_an_acquire_sees_what_was_released(
    device: Device, rng: np.random.Generator, means: str
) -> None:
    program = build_for(device, INT, ACQ_REL, WITH_FENCES=1)
    values = rng.integers(1, 2**20, 16 * GROUPS, np.int32)
    published, tickets, total = (device.zeros(n, np.int32) for n in (values.size, 1, 1))
    size = grid(device, values.size * group_size(device))
    by_fences = int(means == "fences")
    program.last_group_adds(by_fences, device.array(values), published, tickets, total, **size)
    assert_close(total.get(), values.sum(keepdims=True, dtype=np.int32), what="the total")
