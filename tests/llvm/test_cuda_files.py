"""Whole CUDA and HIP files on llvm: what it takes of them, and how it refuses the rest."""

from pathlib import Path

import numpy as np
import pytest

from kernelgate.backends.llvm import Options
from kernelgate.config.model import Target
from kernelgate.device.api import open_device
from kernelgate.errors import ArgumentError, BuildError, LaunchError, SanitizerFinding

KERNELS = Path(__file__).with_name("kernels")
LENIENT = KERNELS / "lenient.cu"
UNRUNNABLE = KERNELS / "unrunnable.cu"
WITH_HOST_CODE = """#include <vector>
    __global__ void k(int *out) { *out = std::abs(-2) + max(0, 1); }
    void go(std::vector<int *> all) { k<<<1, 1>>>(all[0]); }"""


def result(program, device, kernel="k", *arguments, size=1, **sizes):
    out = device.empty(size, np.int32)
    program[kernel](out, *arguments, **{"grid": 1, "block": 1, **sizes})
    return out.get().tolist()


def refusal(device, text, **how):
    with pytest.raises(BuildError) as caught:
        device.build(text, language="cuda", **how)
    return str(caught.value).splitlines()


def test_what_only_nvcc_takes_has_nvccs_meaning(device):
    program = device.build(LENIENT)
    assert "instantiated<short>" in program.kernel_names
    assert result(program, device, "syntax", 0, size=8) == [1, 2, 3, 4, 5, 6, 7, 8]
    assert result(program, device, "constructors", 1, size=32, block=32) == [*range(131, 99, -1)]


def test_a_shared_variable_with_a_constructor_is_checked(device):
    with pytest.raises(SanitizerFinding, match=r"lenient\.cu:\d+, on shared memory 'first_'"):
        result(device.build(LENIENT), device, "constructors", 0, size=32, block=32)


def test_the_heap_is_used_again_without_a_false_race(device):
    found = result(device.build(LENIENT), device, "objects", size=320, grid=80, block=4)
    assert found == [0, -1, -4, -9] * 80


@pytest.mark.parametrize(
    ("kernel", "message"),
    [
        ("calls", r"'elsewhere' is used but never defined.*\n.*unrunnable\.cu:7"),
        ("reads", r"'table' is used but never defined.*\n.*unrunnable\.cu:8"),
        ("launches", r"dynamic parallelism.*\n.*unrunnable\.cu:9"),
        ("clustered", r"__cluster_dims__.*\n.*unrunnable\.cu:11"),
        ("mistaken", r"calls the host function on_the_host.*\n.*unrunnable\.cu:4"),
        ("frees", "memory that malloc did not give"),
    ],
)
def test_what_cannot_run_fails_only_the_launch_that_reaches_it(device, kernel, message):
    program = device.build(UNRUNNABLE)
    assert "unrunnable.cu:7: warning: 'elsewhere' is used but never defined" in program.build_log
    assert result(program, device, "plain<int>", shared_bytes=8) == [3]
    with pytest.raises(LaunchError, match=message):
        result(program, device, kernel)


def test_a_template_may_lack_a_name_until_it_is_instantiated(device):
    text = "template <int N> __global__ void k(int *out) { *out = N * WIDTH; }\n"
    assert device.build(text, language="cuda").kernel_names == ()
    assert "'WIDTH'" in refusal(device, text + "template __global__ void k<1>(int *);")[0]


def test_an_error_quotes_the_line_as_it_was_written(device):
    assert refusal(device, "\n__global__ void k() { __shared__ float s = nothing(); }") == [
        "source.cu:2:44: error: use of undeclared identifier 'nothing'",
        "    2 | __global__ void k() { __shared__ float s = nothing(); }",
        "      |                                            ^",
    ]


def test_an_error_inside_a_header_is_laid_to_the_users_line(device):
    text = "#include <vector>\nstruct S { S(int); };\nstd::vector<S> all(3);"
    log = refusal(device, text)
    assert log[0].startswith("source.cu:3:16: error: ")
    assert len(log) < 15
    assert "/include/" not in "".join(log)


@pytest.mark.parametrize("line", ["typedef int div_t, FILE;", "float f = INFINITY;"])
def test_the_log_is_that_of_the_dialect_that_the_source_is_in(device, line):
    log = refusal(device, f"{line}\n__global__ void k() {{ mistake(); }}")
    assert [each for each in log if "error" in each] == [
        "source.cu:2:23: error: use of undeclared identifier 'mistake'"
    ]


def test_nvccs_options_are_taken(device):
    text = (
        "template <class T> concept Any = true;\n__global__ void k(int *out) { *out = Any<int>; }"
    )
    options = (
        "--std c++20 -G -Xptxas -v -Xcompiler=-Wall -use_fast_math --maxrregcount 64 -rdc=true"
    )
    assert result(device.build(text, language="cuda", options=options), device) == [1]
    with pytest.raises(ArgumentError, match="`arch`"):
        device.build(text, language="cuda", options="-arch=sm_90")


def test_a_header_that_a_macro_names_is_built_again_when_it_changes(device, tmp_path):
    text = '#define NAME "v.cuh"\n#include NAME\n__global__ void k(int *out) { *out = V; }'
    (tmp_path / "k.cu").write_text(text)
    for value in (1, 2):
        (tmp_path / "v.cuh").write_text(f"#define V {value}")
        assert result(device.build(tmp_path / "k.cu"), device) == [value]


def test_host_code_needs_no_gcc(target, tmp_path):
    with open_device(target(env={"PATH": str(tmp_path)})) as device:
        assert result(device.build(WITH_HOST_CODE, language="cuda"), device) == [3]


def test_hips_host_code_does_not_get_in_the_way():
    text = """#include <hip/hip_runtime.h>
        #include <vector>
        template <class T> __global__ void k(T *out) {
            *out = __builtin_amdgcn_sdot4(0x01ff02, 0x040503, warpSize, false);
            __hip_atomic_fetch_add(out, 100, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
        }
        hipError_t go(std::vector<int *> all) {
            hipMalloc(&all[0], 4);
            hipLaunchKernelGGL(k<int>, dim3(1), dim3(1), 0, 0, all[0]);
            return hipDeviceSynchronize();
        }"""
    with open_device(Target("llvm", "llvm", Options(arch=("gfx90a",)))) as device:
        assert result(device.build(text, language="hip"), device, "k<int>") == [6 - 5 + 4 + 164]
        assert result(device.build(WITH_HOST_CODE, language="cuda"), device) == [3]
