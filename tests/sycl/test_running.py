"""What the contract in tests/backends leaves out, on a real device."""

import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from kernelgate.backends.protocol import LocalMemory
from kernelgate.backends.sycl.compile import compile_program
from kernelgate.backends.sycl.discover import features_of
from kernelgate.errors import ArgumentError, BuildError, LaunchError
from kernelgate.numerics.compare import assert_close
from kernelgate.toolchain.source import Source

KERNELS = Path(__file__).with_name("kernels")
RECORD = np.dtype([("tag", "i1"), ("count", "i8")], align=True)


@pytest.fixture(scope="module")
def program(device):
    return device.build(KERNELS / "execution.cl")


@pytest.mark.parametrize("sizes", [(5,), (5, 3), (5, 3, 2)])
def test_dimensions_are_counted_as_in_opencl(device, program, sizes):
    out = device.empty(4, np.uint32)
    program.dimensions(out, global_size=sizes)
    assert out.get().tolist() == [len(sizes), *sizes, 1, 1][:4]


@pytest.mark.parametrize("options", [(), ("-cl-opt-disable",)])
def test_local_variables_and_arguments_are_apart_and_shared_by_a_group(device, options):
    out = device.empty((24, 4), np.int32)
    kernel = device.build(KERNELS / "execution.cl", options=options).four_sums
    kernel(out, LocalMemory(32), LocalMemory(32), global_size=24, local_size=8)
    sums = np.arange(24).reshape(3, 8).sum(axis=1).repeat(8)
    np.testing.assert_array_equal(out.get(), np.outer(sums, [1, 2, 3, 4]))


def test_local_memory_has_its_alignment_and_size(device, program):
    out = device.empty(3, np.uint64)
    program.alignment(out, LocalMemory(1), LocalMemory(128), global_size=1)
    assert out.get().tolist() == [0, 0, 3]


def test_local_variables_over_the_limit_are_refused(device, program):
    with pytest.raises(LaunchError, match="67,108,864 bytes of local memory are over the limit"):
        program.hoard(device.zeros(2, np.int32), global_size=2, local_size=2)


def test_vectors_and_structs_arrive_after_an_unused_parameter(device, program):
    out = device.empty(4, np.int64)
    first = np.int8(-3), np.int32(0), np.float32([1, 2, 3, 4])
    wide = np.arange(16, dtype=np.int64)
    program.by_value(out, *first, np.array((5, 2**40), RECORD)[()], wide, global_size=1)
    assert out.get().tolist() == [-3, 4, 2**40 + 5, 15]
    with pytest.raises(ArgumentError, match="16"):
        program.by_value(out, *first, np.array((5,), [("tag", "i1")])[()], wide, global_size=1)


def test_a_required_group_size_is_used_and_no_other_is_taken(device, program):
    out = device.empty(2, np.uint32)
    program.fixed(out, global_size=(4, 6))
    assert out.get().tolist() == [2, 3]
    with pytest.raises(LaunchError, match="reqd_work_group_size"):
        program.fixed(out, global_size=(6, 6), local_size=(3, 2))


def test_a_kernel_needs_no_arguments_and_a_program_no_kernel(device, program):
    program.no_arguments(global_size=1)
    assert device.build("int helper(void) { return 1; }").kernel_names == ()


def test_a_kernel_goes_on_after_dividing_by_zero(device, program):
    values = device.array([1, 0], np.int32)
    program.divide(values, global_size=1)
    assert values.get()[1] == 7


def test_float_arithmetic_is_neither_fused_nor_reordered(device):
    values = np.float32([1 + 2**-12, 2**30, np.nan, 0, 1 + 2**-11])
    out = device.empty(4, np.float32)
    device.build(KERNELS / "rounding.cl").as_written(device.array(values), out, global_size=1)
    assert out.get().tobytes() == np.float32([0, 0, 1, 0]).tobytes()


def test_atomics_count_in_local_and_global_memory(device):
    source = """kernel void count(global int *total) {
        local int here;
        if (get_local_id(0) == 0) here = 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        atomic_inc(&here);
        barrier(CLK_LOCAL_MEM_FENCE);
        atomic_add(total, here);
    }"""
    total = device.zeros(1, np.int32)
    device.build(source).count(total, global_size=4096, local_size=16)
    assert_close(total.get(), np.int32([4096 * 16]), ulp=0)


def test_atomics_before_a_fence_all_count(device):
    values = np.tile(np.float32([-1, 1]), 12)
    positive = device.empty(3, np.int32)
    kernel = device.build(KERNELS.parents[1] / "dialect" / "kernels" / "groups.cl").reverse
    kernel(device.array(values), positive, LocalMemory(32), global_size=24, local_size=8)
    assert positive.get().tolist() == [4, 4, 4]


def test_a_saturating_sum_with_zero_does_not_saturate(device):
    source = "kernel void k(global uchar *a) { a[0] = add_sat(a[0], a[1]); }"
    values = device.array([0, 1], np.uint8)
    device.build(source).k(values, global_size=1)
    assert values.get().tolist() == [1, 1]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("int f(int n) {\n return n ? f(n - 1) + f(n / 2) : 1; }", "recursive"),
        ("int g(int n);\nint f(int n) { return g(n); }", "undefined function"),
    ],
)
def test_what_sycl_forbids_is_refused_with_its_line(device, text, words):
    with pytest.raises(BuildError, match=rf"source\.cl:2:.*{words}"):
        device.build(text + "\nkernel void k(global int *a) { *a = f(*a); }")


def test_double_is_refused_only_where_a_device_without_it_would_meet_it(toolchain):
    def compiled(value):
        source = Source(f"kernel void k(global float *a) {{ *a = {value}; }}")
        return compile_program(source, toolchain, features_of([]))

    assert list(compiled("acospi(*a) + pown(*a, 3) * 0.1f").kernels) == ["k"]
    with pytest.raises(BuildError, match="lacks the aspect fp64"):
        compiled("*a * 0.1")


def test_a_second_build_runs_no_compiler_unless_the_source_differs(toolchain, monkeypatch):
    source, features = Source("kernel void k(global int *a) { *a = 1; }"), features_of([])
    first = compile_program(source, toolchain, features)
    monkeypatch.setattr(
        "kernelgate.backends.sycl.compile.translate", lambda *_, **__: pytest.fail("compiled again")
    )
    assert compile_program(source, toolchain, features) == first
    with pytest.raises(pytest.fail.Exception, match="compiled again"):
        compile_program(replace(source, options=("-DUNSEEN",)), toolchain, features)


def test_a_failure_is_replayed_without_kernelgate(toolchain, project):
    project.write(
        "kernelgate.yaml",
        f"targets: [{{backend: sycl, fallback: true, compiler: {toolchain.compiler}}}]\n"
        "suites: [./mine]\ntimeout: 300\n",
    )
    project.tests(
        """
        def test_one(device):
            out = device.empty(1, np.int32)
            device.build("kernel void k(global int *a) { *a = 41; }").k(out, global_size=1)
            kernelgate.assert_close(out.get(), np.int32([42]), ulp=0)
        """
    )
    assert project.run().statuses("sycl") == {"test_one": "fail"}
    project.command("repro", "reports/latest", "mine/test_it.py::test_one", "--out", "r")
    done = subprocess.run(
        [sys.executable, project.root / "r" / "repro.py"],
        capture_output=True,
        text=True,
        env={"PATH": os.environ["PATH"]},
    )
    assert (done.returncode, "got:      [41]" in done.stdout) == (1, True), done.stdout
