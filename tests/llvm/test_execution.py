import shutil
from pathlib import Path

import numpy as np
import pytest

from kernelgate import ArgumentError, DeviceCrash, DeviceTimeout, LaunchError, LocalMemory
from kernelgate.device.api import open_device

KERNELS = Path(__file__).with_name("kernels") / "execution.cl"


@pytest.fixture
def program(device):
    return device.build(KERNELS)


def test_each_item_of_a_three_dimensional_range_knows_its_place(device, program):
    whole, group = np.array([6, 4, 10]), np.array([3, 2, 5])
    out = device.empty((10, 4, 6, 10), np.uint32)
    program.positions(out, global_size=whole, local_size=group)
    ids = np.stack(np.indices((10, 4, 6))[::-1], axis=-1)
    ones = np.ones_like(ids)
    expected = np.concatenate(
        [ids % group, ids // group, whole // group * ones, ones[..., :1] * 3], -1
    )
    np.testing.assert_array_equal(out.get(), expected)


@pytest.mark.parametrize(("size", "options"), [(1, ""), (1024, ""), (64, "-cl-opt-disable")])
def test_barriers_work_in_a_loop_in_a_helper_function(device, size, options):
    values = np.random.default_rng(0).integers(-999, 999, (3, size), np.int32)
    array = device.array(values)
    kernel = device.build(KERNELS, options=options).subtract_sum
    kernel(array, LocalMemory(4 * size), global_size=values.size, local_size=size)
    np.testing.assert_array_equal(array.get(), values - values.sum(1, keepdims=True))


def test_items_see_each_others_writes_to_both_kinds_of_local_memory(device, program):
    values = np.arange(32, dtype=np.int32).reshape(4, 8)
    array = device.array(values)
    program.rotate_twice(array, LocalMemory(32), global_size=32, local_size=8)
    np.testing.assert_array_equal(array.get(), np.roll(values, -2, axis=1))


def test_local_memory_is_poisoned_anew_for_each_group(unchecked):
    out = unchecked.zeros(6, np.float32)
    unchecked.build(KERNELS).read_unset(out, LocalMemory(4), global_size=3, local_size=1)
    assert np.isnan(out.get()).all()


def test_declared_and_passed_local_memory_count_towards_one_limit(unchecked):
    program = unchecked.build(KERNELS)
    limit, out = unchecked.facts["local_memory"], unchecked.zeros(2, np.float32)
    program.read_unset(out, LocalMemory(limit - 4), global_size=1)
    with pytest.raises(LaunchError, match=f"read_unset: {limit + 1:,} bytes of local memory"):
        program.read_unset(out, LocalMemory(limit - 3), global_size=1)


def test_an_atomic_gives_each_item_another_old_value(device, program):
    counter, tickets = device.zeros(1, np.int32), device.empty(999, np.int32)
    program.take_tickets(counter, tickets, global_size=999)
    assert sorted(tickets.get()) == list(range(999))


def test_values_of_every_shape_reach_the_kernel(device, program):
    layout = np.dtype([("tag", "i1"), ("weight", "f8")], align=True)
    record, vector = np.array((3, 0.25), layout)[()], np.float32([1, 2, 3, 4])
    out = device.empty(5, np.float64)
    program.by_value(out, -7, vector, np.float16(1.5), record, 2**63, global_size=1)
    assert out.get().tolist() == [-7, 4, 1.5, 3.25, 2**63]
    with pytest.raises(ArgumentError, match="of 16 bytes"):
        program.by_value(out, -7, vector, np.float16(1.5), np.int32(0), 0, global_size=1)


def test_every_half_widens_exactly(device, program):
    halves = np.arange(2**16, dtype=np.uint16).view(np.float16)
    out = device.zeros(halves.size, np.float32)
    program.widen(device.array(halves), out, global_size=halves.size)
    np.testing.assert_array_equal(out.get(), halves.astype(np.float32))
    np.testing.assert_array_equal(np.signbit(out.get()), np.signbit(halves))


def test_a_double_at_or_beside_any_tie_rounds_to_half_once(device, program):
    finite = np.arange(0x7C00, dtype=np.uint16).view(np.float16).astype(np.float64)
    ties = (finite + np.append(finite[1:], 2**16)) / 2
    cases = np.concatenate([ties, np.nextafter(ties, 0), np.nextafter(ties, np.inf), [0, np.inf]])
    cases = np.concatenate([cases, -cases])
    out = device.empty(cases.size, np.float16)
    program.narrow(device.array(cases), out, global_size=cases.size)
    with np.errstate(over="ignore"):
        expected = cases.astype(np.float16)
    np.testing.assert_array_equal(out.get().view(np.uint16), expected.view(np.uint16))


def test_half_arithmetic_rounds_after_each_operation(device, program):
    x = device.array([2048, 1], np.float16)
    program.add_twice(x, global_size=1)
    assert x.get()[0] == 2048


@pytest.mark.skipif(not shutil.which("clang-15"), reason="PATH has no clang-15")
def test_the_oldest_supported_clang_builds_the_headers_and_rounds_half_alike(target):
    with open_device(target("clang-15")) as device:
        x = device.array([2048, 1], np.float16)
        device.build(KERNELS).add_twice(x, global_size=1)
        assert x.get()[0] == 2048


def test_integer_division_by_zero_spoils_only_its_own_result(device, program):
    a, b = np.int32([1, -(2**31), 45]), np.int32([0, -1, 6])
    out = device.empty(3, np.int32)
    program.divide(device.array(a), device.array(b), out, global_size=3)
    assert out.get()[2] == 7 + 7 + 3


def test_a_required_group_size_is_the_default_and_the_only_choice(device, program):
    out = device.empty(8, np.uint32)
    program.fixed_size(out, global_size=8)
    assert out.get().tolist() == [4] * 8
    with pytest.raises(LaunchError, match="reqd_work_group_size"):
        program.fixed_size(out, global_size=8, local_size=2)


def test_printf_reaches_the_test(program, capsys):
    program.greet(7, global_size=2)
    assert capsys.readouterr().out == "item 7\nitem 8\n"


def test_a_buffer_over_the_limit_is_refused(device):
    with pytest.raises(LaunchError, match="cannot allocate"):
        device.empty(device.facts["max_allocation"] + 1, np.uint8)


def test_a_private_array_beyond_the_stack_crashes_and_spoils_no_other_item(device, program):
    with pytest.raises(DeviceCrash, match="SIGSEGV"):
        program.huge_private(device.zeros(1, np.int32), 0, global_size=8)


def test_an_endless_loop_without_effects_is_not_optimised_away(target):
    with open_device(target()) as device:
        program = device.build(KERNELS)
        program.spin(0, global_size=1)
        device._session.host.process.timeout = 0.3  # Too short for the build.
        with pytest.raises(DeviceTimeout):
            program.spin(1, global_size=1)
