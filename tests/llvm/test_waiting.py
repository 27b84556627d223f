"""Threads that wait for each other: sub-groups, spins, ordered atomics and counted barriers."""

from functools import cache, partial
from pathlib import Path

import numpy as np
import pytest

import kernelgate
from kernelgate.backends.llvm import Options, driver, scheduler
from kernelgate.config.model import Target
from kernelgate.device.api import open_device

KERNELS = Path(__file__).with_name("kernels")
RACE = "data race"
FAULTS = {
    "waiting.cl": {
        "sub_group_barrier_orders": RACE,
        "other_sub_group": RACE,
        "narrow_sub_group": RACE,
        "collectives_publish_nothing": RACE,
        "some_leave": "(?s)sub-group divergence.*work-item 5, of the same sub-group, has finished",
        "two_calls": "sub-group divergence",
        "barrier_after_a_sub_group": "(?s)barrier divergence.*32 of 64 work-items finished",
        "no_release": "data race.* element 1",
        "no_acquire": "data race.* element 1",
        "narrow_flag": "(?s)data race.* element 0.*different groups",
        "no_acquire_fence": "data race.* element 1",
        "fence_of_another_space": "data race.* element 1",
        "passed_on_by_its_group": "(?s)data race.*work-item 63 of group 3 writes",
    },
    "waiting.cu": {
        "volatile_flag": "data race.*'value'",
        "later_block": "(?s)data race.*thread 0 of block 3 writes.*thread 0 of block 2 reads",
        "contended_lock": "data race.* element 1",
        "producer_and_consumer": RACE,
        "too_few_arrive": "(?s)for 64 threads.*only 32 come to barrier 2",
        "copy_not_waited_for": "uninitialised read.* element 64",
        "sync_in_a_header": "warp divergence",
        "grid_sync": "(?s)data race.*different blocks",
    },
}
each_kernel = pytest.mark.parametrize(
    ("file", "name"), [(file, name) for file in FAULTS for name in FAULTS[file]]
)


@cache
def built(device, file):
    return device.build(KERNELS / file, options=["-cl-std=CL3.0"] * file.endswith(".cl"))


def set_cooperative(_, wanted):
    driver.Launch = partial(scheduler.Launch, cooperative=wanted)


def launch(device, file, name, bug=0, groups=4):
    x, y = device.zeros(256, np.int32), device.zeros(64 * groups, np.int32)
    device.call(set_cooperative, name == "grid_sync")
    try:
        built(device, file)[name](x, y, bug, global_size=64 * groups, local_size=64)
    finally:
        device.call(set_cooperative, False)
    return y.get()


@each_kernel
def test_the_sound_kernel_finishes_with_and_without_checks(device, unchecked, file, name):
    for each in (device, unchecked):
        assert launch(each, file, name).tolist() == [1] * 256


@each_kernel
def test_a_fault_is_found_with_its_lines(device, file, name):
    with pytest.raises(kernelgate.KernelgateError, match=FAULTS[file][name]) as found:
        launch(device, file, name, bug=1)
    for number, line in enumerate((KERNELS / file).read_text().splitlines(), 1):
        if line.endswith(f"// {name}"):
            assert f"{file}:{number}" in str(found.value)


def test_non_uniform_functions_tell_the_rounds_of_a_loop_apart(device):
    assert launch(device, "waiting.cl", "rounds_stay_apart").all()


def test_waiting_works_in_a_shuffled_order():
    with open_device(Target("llvm", "llvm", Options(), sanitize=True)) as device:
        for name in [*FAULTS["waiting.cl"], "rounds_stay_apart"]:
            assert launch(device, "waiting.cl", name).all(), name


def test_a_sub_group_has_the_size_of_the_architectures_warp():
    with open_device(Target("llvm", "llvm", Options(arch=("gfx90a",)))) as device:
        assert set(launch(device, "waiting.cl", "sub_group_size")) == {64_064}


def test_a_sub_group_size_that_llvm_lacks_is_refused(device):
    with pytest.raises(kernelgate.BuildError, match=r"'k' has intel_reqd_sub_group_size\(24\)"):
        device.build("__attribute__((intel_reqd_sub_group_size(24))) kernel void k() {}")


def test_a_grid_that_cannot_be_resident_is_refused(device):
    with pytest.raises(kernelgate.LaunchError, match="at most 1,024 blocks"):
        launch(device, "waiting.cu", "grid_sync", groups=1025)


def test_more_groups_may_wait_than_can_be_resident(device):
    """The first group is slow, and each of the others waits for the one before it."""
    program = device.build("""kernel void chain(global int *x, global int *count) {
        int g = get_group_id(0);
        if (g == 0) while (atomic_inc(count) < 10000);
        else while (!atomic_or(x + g - 1, 0));
        atomic_xchg(x + g, g ? atomic_or(x + g - 1, 0) + 1 : 1); }""")
    x = device.zeros(1100, np.int32)
    program.chain(x, device.zeros(1, np.int32), global_size=1100, local_size=1)
    assert x.get().tolist() == list(range(1, 1101))
