"""Kernels that check themselves, and work-groups. The expected values are in the kernels."""

import functools
import operator
import re
from pathlib import Path

import numpy as np
import pytest

from kernelgate.backends.protocol import LocalMemory

KERNELS = Path(__file__).with_name("kernels")


def failed_checks(device, path):
    lines = ["", *path.read_text().splitlines()]
    passed = device.zeros(len(lines), np.int32)
    device.build(path).checks(passed, device.array(np.arange(128, dtype=np.int32)), global_size=1)
    checks = [
        (line.strip(), result)
        for line, result in zip(lines, passed.get(), strict=True)
        if re.match(r"\s+(CHECK|SAME)\(", line)
    ]
    assert checks
    return [line for line, result in checks if result != 1]


@pytest.mark.parametrize("name", ["traps", "vectors", "language", "half_storage"])
def test_a_kernel_means_what_opencl_says(device, name):
    assert failed_checks(device, KERNELS / f"{name}.cl") == []


def test_half_arithmetic_rounds_every_operation(translating_device):
    assert failed_checks(translating_device, KERNELS / "half.cl") == []


def test_a_false_check_is_reported(translating_device, tmp_path):
    path = tmp_path / "false.cl"
    path.write_text(f'#include "{KERNELS}/check.h"\nCHECKS(checks) {{\n CHECK(n[1] == 2);\n}}\n')
    assert failed_checks(translating_device, path) == ["CHECK(n[1] == 2);"]


@pytest.mark.parametrize(
    ("name", "dtype"), {"int": "i4", "uint": "u4", "long": "i8", "ulong": "u8"}.items()
)
def test_atomics_apply_every_value_and_return_the_old_one(device, name, dtype):
    # Odd, so never 100, and spread over all the bits.
    values = (np.random.default_rng(0).integers(0, 2**64, 64, "u8") | 1).astype(dtype)
    cells, swapped = device.array(np.full(11, 100, dtype)), device.empty(64, dtype)
    won = device.empty(64, np.int32)
    kernel = device.build(KERNELS / "groups.cl")[f"atomics_{name}"]
    kernel(cells, device.array(values), swapped, won, global_size=64, local_size=16)

    def fold(function, values=values):
        return functools.reduce(function, values.tolist(), 100)

    exact = [fold(operator.add), fold(operator.sub), 164, 36, fold(min), fold(max)]
    exact += [fold(operator.and_, values | 32), fold(operator.or_), fold(operator.xor)]
    *folded, last, winner = cells.get().tolist()
    assert folded == np.array([value % 2**64 for value in exact], "u8").astype(dtype).tolist()
    assert sorted([*swapped.get().tolist(), last]) == sorted([100, *values.tolist()])
    assert values[won.get() == 1].tolist() == [winner]


def test_a_group_shares_its_local_variables_and_arguments(device):
    values = np.random.default_rng(0).standard_normal((3, 8), np.float32)
    data, positive = device.array(values), device.empty(3, np.int32)
    kernel = device.build(KERNELS / "groups.cl").reverse
    kernel(data, positive, LocalMemory(32), global_size=24, local_size=8)
    np.testing.assert_array_equal(data.get(), values[:, ::-1])
    np.testing.assert_array_equal(positive.get(), (values > 0).sum(axis=1))


def test_printf_returns_zero(device):
    status = device.empty(1, np.int32)
    device.build(KERNELS / "groups.cl").print(status, global_size=1)
    assert status.get()[0] == 0
