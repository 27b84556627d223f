"""llvm's checks find each fault with its lines, and nothing in its mended twin."""

import re
from pathlib import Path

import numpy as np
import pytest

import kernelgate

KERNELS = Path(__file__).with_name("kernels")
RACE, UNWRITTEN, MISALIGNED = "data race", "uninitialised read", "misaligned access"
READ, WRITE = "out-of-bounds read", "out-of-bounds write"
FAULTS = {
    "checks.cl": {
        "no_barrier": (RACE, "on local memory 'tile', element 32"),
        "wrong_fence_flag": (RACE, "CLK_LOCAL_MEM_FENCE"),
        "global_needs_its_flag": (RACE, "CLK_GLOBAL_MEM_FENCE"),
        "first_reader_writes": (RACE, "on buffer 'x', element 0"),
        "write_after_read": (RACE, "no barrier lies between them"),
        "between_groups": (RACE, "work-item 0 of group 1 writes"),
        "adding_zero": (RACE, "on buffer 'x', element 0"),
        "same_value": (RACE, "'flag'"),
        "neighbouring_bytes": (RACE, "work-item 1 of group 0 writes"),
        "byte_of_a_word": (RACE, "element 1"),
        "counter_not_yet_zero": (RACE, "updates atomically"),
        "sum_read_early": (RACE, "updates atomically"),
        "last_group_sums": (RACE, "different groups"),
        "read_past_the_end": (READ, "on buffer 'x', element 256"),
        "write_far_away": (WRITE, "on buffer 'y', element 1000000000"),
        "into_the_next_array": (READ, "on local memory 'first', element 64"),
        "vector_past_the_end": (WRITE, "element 256"),
        "unwritten_local": (UNWRITTEN, "'tile', element 63"),
        "left_by_another_group": (UNWRITTEN, "of group 1"),
        "unwritten_output": (UNWRITTEN, "on buffer 'y', element 0"),
        "padding": (UNWRITTEN, "'made', element 1"),
        "misaligned_vector": (MISALIGNED, "multiple of 16"),
        "misaligned_scalar": (MISALIGNED, "multiple of 4"),
        "padded_row": (MISALIGNED, "'tile', element 5"),
    },
    "checks.cu": {
        "leader": (RACE, "on shared memory 'offset'"),
        "volatile_warp": (RACE, "thread 1 of block 0 writes"),
        "other_warp": (RACE, "'tile', element 32"),
        "outside_the_mask": (RACE, "'tile'"),
        "shuffle_publishes_nothing": (RACE, "'tile', element 0"),
        "last_block": (RACE, "different blocks"),
        "fence_too_late": (RACE, "element 2"),
        "look_back": (RACE, "on buffer 'y'"),
        "lock": (RACE, "element 1"),
        "swap_loop": (RACE, "on buffer 'x'"),
        "block_scope": (RACE, "different blocks"),
        "past_dynamic": (WRITE, "on dynamic shared memory, element 64"),
        "past_static": (WRITE, "'bins', element 36"),
        "past_a_constant": (READ, "'weights', element 3"),
        "row_of_float4": (MISALIGNED, "element 6"),
        "atomic_on_nothing": (UNWRITTEN, "on buffer 'y'"),
        "written_by_libm": (RACE, "'cosines'"),
        "lockstep_loop": (RACE, "on shared memory 'tile'"),
        "warp_looks_back": (RACE, "different blocks"),
        "thread_looks_back": (RACE, "different blocks"),
        "with_a_constructor": (UNWRITTEN, "'pairs', element 0"),
        "index_by_reference": (WRITE, "element 256"),
        "read_before_its_guard": (READ, "on buffer 'x', element 256"),
        "past_a_partly_set_array": (READ, "'partly_set', element 64"),
        "padded_row": (MISALIGNED, "'tile', element 5"),
        "doubles_after_an_int": (MISALIGNED, "multiple of 8"),
        "member_of_a_wide_struct": (MISALIGNED, "is 2 past one"),
        "cast_to_a_reference": (MISALIGNED, "on buffer 'x', element 2"),
    },
}
each_fault = pytest.mark.parametrize(
    ("file", "name"), [(file, name) for file in FAULTS for name in FAULTS[file]]
)


def launch(device, file, name, options=(), **defines):
    x, y = device.array(np.arange(256, dtype=np.int32)), device.empty(256, np.int32)
    kernel = device.build(KERNELS / file, defines, options=options)[name]
    kernel(x, y, global_size=256, local_size=64, shared_bytes=256 * file.endswith(".cu"))


def marked_lines(file, name):
    lines = enumerate((KERNELS / file).read_text().splitlines(), 1)
    return {number: line.strip() for number, line in lines if line.endswith(f"// {name}")}


@each_fault
@pytest.mark.parametrize("options", ["", "-cl-opt-disable"])
def test_the_mended_kernel_raises_no_alarm(device_on, file, name, options):
    launch(device_on("llvm"), file, name, options)


@each_fault
def test_a_fault_is_found_with_its_lines(device_on, file, name):
    with pytest.raises(kernelgate.SanitizerFinding) as found:
        launch(device_on("llvm"), file, name, BUG=1)
    message, (kind, detail) = str(found.value), FAULTS[file][name]
    assert re.match(rf"{kind} in kernel '{name}' at {file}:\d+", message)
    assert detail in message
    for number, text in marked_lines(file, name).items():
        assert re.search(rf"{file}:{number} .*{re.escape(text)}", message)


@pytest.mark.parametrize("file", FAULTS)
def test_one_barrier_reached_by_two_routes_is_divergence(device_on, file):
    launch(device_on("llvm"), file, "two_routes")
    with pytest.raises(kernelgate.LaunchError, match="barrier divergence") as found:
        launch(device_on("llvm"), file, "two_routes", BUG=1)
    for number in marked_lines(file, "two_routes"):
        assert f"{file}:{number}" in str(found.value)


def test_what_is_written_is_remembered_across_launches(device_on):
    device = device_on("llvm")
    program = device.build("""
        kernel void fill(global int *x) { x[get_global_id(0)] = 1; }
        kernel void sum(global int *x, global int *y, int n) { while (n--) *y += x[n]; }""")
    x, y = device.empty(8, np.int32), device.zeros(1, np.int32)
    program.fill(x, global_size=7)
    program.sum(x, y, 7, global_size=1)
    assert y.get()[0] == 7
    with pytest.raises(kernelgate.SanitizerFinding, match=r"uninitialised read .* element 7"):
        program.sum(x, y, 8, global_size=1)


def test_a_struct_that_was_stored_whole_is_written_even_with_an_unset_member(device_on):
    source = """typedef struct { int low, high, spare; } Range;
    kernel void k(global Range *out, int low) {
        local Range tile[2];
        Range own;
        own.low = low;
        own.high = get_local_id(0);
        tile[get_local_id(0)] = own;
        barrier(CLK_LOCAL_MEM_FENCE);
        out[get_local_id(0)] = tile[1 - get_local_id(0)];
    }"""
    device = device_on("llvm")
    out = device.zeros((2, 3), np.int32)
    device.build(source).k(out, 7, global_size=2, local_size=2)
    assert out.get()[:, :2].tolist() == [[7, 1], [7, 0]]


def test_an_array_that_the_host_set_is_initialised(device_on):
    device = device_on("llvm")
    x = device.empty(1, np.int32)
    x.set(np.int32([4]))
    device.build("kernel void k(global int *x) { *x += 1; }").k(x, global_size=1)
    assert x.get()[0] == 5


def test_an_input_races_when_it_is_also_the_output(device_on):
    device = device_on("llvm")
    flip = device.build("""kernel void flip(global const int *x, global int *y) {
        y[get_global_id(0)] = x[7 - get_global_id(0)]; }""").flip
    x = device.array(np.arange(8, dtype=np.int32))
    flip(x, device.empty(8, np.int32), global_size=8)
    with pytest.raises(kernelgate.SanitizerFinding, match="data race"):
        flip(x, x, global_size=8)


def test_a_stray_write_is_memory_damage_as_on_other_backends(device_on):
    with pytest.raises(kernelgate.MemoryDamage):
        launch(device_on("llvm"), "checks.cl", "write_far_away", BUG=1)


def test_a_crash_names_its_line(device_on):
    device = device_on("llvm")
    source = "__global__ void k(int *x) {\n    x[0] = 7 / x[1];\n}"
    with pytest.raises(kernelgate.DeviceCrash, match=r"(?s)SIGFPE.*source\.cu:2 .*7 / x\[1\]"):
        device.build(source, language="cuda").k(device.zeros(2, np.int32), global_size=1)
