from pathlib import Path

import numpy as np
import pytest

from kernelgate import LaunchError
from kernelgate.backends.llvm import Options
from kernelgate.config.model import Target
from kernelgate.device.api import open_device
from kernelgate.errors import SanitizerFinding

UNDEFINED = Path(__file__).with_name("kernels") / "undefined.cl"
ORDER = UNDEFINED.with_name("order.cl")
MAX, MIN = 2**31 - 1, -(2**31)
MISALIGNED = "needs a multiple of 4 bytes, and is 2 past one"


@pytest.fixture(scope="module")
def sanitized():
    with open_device(Target("llvm", "llvm", Options(), sanitize=True)) as device:
        yield device


def run(device, kernel, a, b):
    data = device.zeros(64, np.int32)
    size = 1 if kernel == "defined_by_opencl" else 16
    device.build(UNDEFINED)[kernel](data, a, b, global_size=size, local_size=min(size, 8))
    return data.get()


@pytest.mark.parametrize(
    ("kernel", "a", "b", "kind", "values"),
    [
        ("sum", MAX, 1, "signed overflow", f"{MAX} + 1 in 'int'"),
        ("sum", MAX, 1, "signed overflow", "work-item 5 of group 1"),
        ("in_a_helper", -65536, 65536, "signed overflow", "-65536 * 65536"),
        ("negation", MIN, 0, "signed overflow", f"0 - {MIN}"),
        ("vector_difference", MIN, 2, "signed overflow", f"{MIN} - 2"),
        ("division", 7, 0, "division by zero", "7 / 0"),
        ("division", MIN, -1, "signed overflow", f"{MIN} / -1"),
        ("vector_remainder", 7, 0, "division by zero", "7 / 0 in 'long'"),
        ("local_index", -1, 0, "out-of-bounds index", "index -1 of '__local int[8]'"),
        ("misaligned", 2, 0, "misaligned access", MISALIGNED),
        ("misaligned_load", 6, 0, "misaligned access", MISALIGNED),
    ],
)
def test_undefined_behaviour_is_laid_to_the_users_line(sanitized, kernel, a, b, kind, values):
    run(sanitized, kernel, 4, 3)
    with pytest.raises(SanitizerFinding) as caught:
        run(sanitized, kernel, a, b)
    lines = UNDEFINED.read_text().splitlines()
    line = next(n for n, text in enumerate(lines, 1) if text.endswith(f"// {kernel}"))
    assert str(caught.value).startswith(f"{kind} in kernel '{kernel}' at undefined.cl:{line}\n")
    assert values in str(caught.value)


def test_what_opencl_defines_is_no_finding(sanitized):
    got = run(sanitized, "defined_by_opencl", MAX, 0)
    assert got[:11].tolist() == [2, -2, 1, 1, 1, 1, 1, -128, -2, 0, MAX]


def tickets(device):
    """By group, work-item and round."""
    drawn = device.empty((2, 2, 2, 3, 2, 4, 2), np.int32)
    kernel = device.build(ORDER).tickets
    kernel(device.zeros(1, np.int32), drawn, global_size=(8, 6, 4), local_size=(4, 3, 2))
    return drawn.get().transpose(0, 2, 4, 1, 3, 5, 6).reshape(8, 24, 2)


def test_groups_and_each_round_of_items_are_shuffled_alike_in_every_run(sanitized):
    drawn = tickets(sanitized)
    turns, groups = drawn % 24, drawn[:, 0, 0] // 48
    assert sorted(drawn.flat) == list(range(drawn.size))
    assert (drawn // 24 == 2 * groups[:, None, None] + [0, 1]).all()  # The barrier holds.
    assert (groups != np.arange(8)).all()
    assert (turns != np.arange(24)[:, None]).all()
    assert len({tuple(order) for order in turns.transpose(0, 2, 1).reshape(16, 24)}) == 16
    assert (tickets(sanitized) == drawn).all()


def test_divergence_still_lists_work_items_by_their_ids(sanitized):
    with pytest.raises(LaunchError, match="3 of 8 work-items finished: 5 to 7"):
        sanitized.build(ORDER).early_return(global_size=8, local_size=8)


def test_a_race_that_is_right_in_order_fails_and_says_that_it_was_shuffled(project):
    config = (
        "targets: [{name: llvm, checks: []},"
        " {name: checked, backend: llvm, checks: [], sanitize: true}]\nsuites: [./mine]"
    )
    project.write("kernelgate.yaml", config)
    project.tests(f"""
        def test_race(device):
            out = device.empty(64, np.int32)
            device.build(Path({str(ORDER)!r})).missing_barrier(out, global_size=64, local_size=64)
            kernelgate.assert_close(out.get(), np.arange(-1, 63, dtype=np.int32).clip(0), ulp=0)
        """)
    ran = project.run()
    assert ran.statuses("llvm") == {"test_race": "pass"}
    assert ran.statuses("checked") == {"test_race": "fail"}
    assert "shuffled order" in ran.cases("checked")["test_race"]["message"]
