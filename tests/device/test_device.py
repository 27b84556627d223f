"""The device API, on real runtimes."""

import os
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import kernelgate
from kernelgate.backends import descriptors
from kernelgate.device.api import open_device
from kernelgate.device.poison import holds_poison
from kernelgate.device.process import WINDOW_BYTES
from kernelgate.matrix import load_matrix

KERNELS = """
kernel void put(global float *out, int at, float value) { out[at] = value; }
kernel void bump(global float *out, int at) { out[at] += 1; }
kernel void copy(global const int *from, global int *to) {
    to[get_global_id(0)] = from[get_global_id(0)];
}
kernel void spin(volatile global int *flag) { while (!*flag) {} }
"""


@pytest.fixture(params=["llvm", "opencl-cpu"])
def name(request):
    return request.param


@pytest.fixture
def device(device_on, name):
    return device_on(name)


@pytest.fixture
def program(device):
    return device.build(KERNELS)


@pytest.mark.parametrize(
    "values",
    [
        np.arange(12.0).reshape(3, 4).T,
        np.arange(5, dtype=">i4"),
        np.zeros((0, 3), np.float32),
        np.float16(1.5),
        np.arange(WINDOW_BYTES // 4 + 3, dtype=np.uint32),
        np.array([(1, 2.0)], dtype="i4,f4"),
    ],
    ids=["transposed", "big-endian", "empty", "scalar", "two-windows", "struct"],
)
def test_an_array_comes_back_as_it_went(device, values):
    back = device.array(values).get()
    assert back.shape == np.shape(values)
    assert np.array_equal(back, values)


def test_an_output_holds_poison_where_no_kernel_wrote(device, program):
    for size in (3, 300_000):
        out = device.empty(size, np.float32)
        program.put(out, 1, 2.5, global_size=1)
        assert np.flatnonzero(~holds_poison(out.get())).tolist() == [1]


def test_empty_arrays_and_empty_ranges_launch(device, program):
    nothing = device.empty(0, np.int32)
    program.copy(nothing, nothing, global_size=0)
    assert nothing.get().shape == (0,)


@pytest.mark.parametrize("size", [0, 5, 300_000])
@pytest.mark.parametrize("where", ["past the end", "before the start"])
def test_a_stray_write_names_the_buffer_and_the_index(device, name, program, size, where):
    at = size if where == "past the end" else -1
    # llvm stops the write. Elsewhere the guard zones show it.
    said = f"element {at}\n" if name == "llvm" else f"index {at}, {where}"
    with pytest.raises(kernelgate.MemoryDamage, match=f"buffer 'out'.*{said}"):
        program.put(device.zeros(size, np.float32), at, 0.0, global_size=1)


def test_a_stray_update_or_copy_shows_too(device, name, program):
    # llvm stops an update at its read.
    with pytest.raises(kernelgate.SanitizerFinding if name == "llvm" else kernelgate.MemoryDamage):
        program.bump(device.zeros(5, np.float32), 5, global_size=1)
    with pytest.raises(kernelgate.MemoryDamage, match="buffer 'to'"):
        program.copy(device.zeros(6, np.int32), device.zeros(5, np.int32), global_size=6)


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (lambda out, ints: (out, 0), r"takes 3 arguments \(out, at, value\), not 2"),
        (lambda out, ints: (out, 0.5, 1.0), "'at' must be of type int"),
        (lambda out, ints: (out, 1 << 40, 1.0), "'at' must be of type int"),
        (lambda out, ints: (out, np.int64(0), 1.0), "'at' must be of type int"),
        (lambda out, ints: (out, 0, np.float64(1)), "'value' must be of type float"),
        (lambda out, ints: (out, 0, np.int32(1)), "'value' must be of type float"),
        (lambda out, ints: (out, out, 1.0), "'at' must be of type int"),
        (lambda out, ints: (ints, 0, 1.0), "'out' must be a device array of float"),
        (lambda out, ints: (out.get(), 0, 1.0), "on the host"),
    ],
)
def test_a_wrong_argument_is_refused_with_the_kernel_s_name(device, program, arguments, said):
    given = arguments(device.zeros(1, np.float32), device.zeros(1, np.int32))
    with pytest.raises(kernelgate.ArgumentError, match=f"kernel 'put'.*{said}"):
        program.put(*given, global_size=1)


def test_a_group_size_must_divide_the_range(device, program):
    with pytest.raises(kernelgate.ArgumentError, match="does not divide"):
        program.bump(device.zeros(1, np.float32), 0, global_size=10, local_size=4)


def test_a_misspelt_kernel_gets_a_suggestion(program):
    with pytest.raises(kernelgate.ArgumentError, match="did you mean 'bump'"):
        program["bmup"]


def test_an_edited_include_is_built_again(device, tmp_path):
    kernel = tmp_path / "k.cl"
    kernel.write_text('#include "v.h"\nkernel void k(global int *out) { *out = V; }')
    for value in (1, 2):
        (tmp_path / "v.h").write_text(f"#define V {value}")
        out = device.empty(1, np.int32)
        device.build(kernel).k(out, global_size=1)
        assert out.get()[0] == value


def test_call_runs_in_another_process_and_brings_back_its_errors(device):
    pid, doubled = device.call(lambda native, n: (os.getpid(), 2 * n), 3)
    assert (pid == os.getpid(), doubled) == (False, 6)
    with pytest.raises(ZeroDivisionError):
        device.call(lambda native: 1 / 0)


def test_arrays_die_with_their_process_and_programs_do_not(device, program):
    lost = device.zeros(1, np.float32)
    with pytest.raises(kernelgate.DeviceCrash, match="SIGABRT"):
        device.call(lambda native: os.abort())
    with pytest.raises(kernelgate.ArgumentError, match="was lost"):
        lost.get()
    out = device.zeros(1, np.float32)
    program.bump(out, 0, global_size=1)
    assert out.get()[0] == 1


def test_an_endless_kernel_is_a_timeout_and_the_device_lives_on(name, program):
    target = load_matrix(None, descriptors(), targets=[name], environ={}, cwd=Path("/")).targets[0]
    with open_device(replace(target, timeout=4, env={"MARK": "set"})) as device:
        spin = device.build(KERNELS).spin
        with pytest.raises(kernelgate.DeviceTimeout, match="4 s while running kernel 'spin'"):
            spin(device.zeros(1, np.int32), global_size=1)
        assert device.call(lambda native: os.environ["MARK"]) == "set"
