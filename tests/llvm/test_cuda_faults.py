"""What llvm says of CUDA source that is wrong, or that it does not support."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from kernelgate.backends.llvm import Options
from kernelgate.config.model import Target
from kernelgate.device.api import Device, open_device
from kernelgate.device.host import DeviceHost
from kernelgate.errors import ArgumentError, LaunchError, SanitizerFinding
from kernelgate.repro.capture import capturing
from kernelgate.repro.folder import write_folder
from kernelgate.results.model import Case, Status

FAULTS = Path(__file__).with_name("kernels") / "faults.cu"
EXAMPLE = Path(__file__).parents[2] / "examples/cuda-files"


def launch(device, kernel, **sizes):
    out = device.zeros(64, np.int32)
    device.build(FAULTS)[kernel](out, **{"global_size": 64, "local_size": 64, **sizes})
    return out.get().tolist()


@pytest.mark.parametrize(
    ("kernel", "message"),
    [
        (
            "absent_lanes",
            "warp divergence in block 0\n"
            "  thread 0 waits in __shfl_down_sync at faults.cu:3 with mask 0xffffffff\n"
            "  thread 16, which that mask names, waits in __syncthreads at faults.cu:4$",
        ),
        ("unequal_masks", "mask 0x00000003\n  thread 1, .* with mask 0xffffffff"),
        ("outside_mask", "0xfffffffe of __any_sync leaves out its caller.*\n.* 0 at faults.cu:7"),
        ("odd_width", "must be a power of two.*\n.*faults.cu:8"),
        ("two_barriers", "barrier divergence.*\n.*faults.cu:10\n  thread 40 .*faults.cu:11"),
        ("asserts", r"assert\(threadIdx.x != 33\) failed in block 0\n.* 33 at faults.cu:13"),
        ("traps", "__trap was called"),
    ],
)
def test_a_fault_is_a_failure_that_says_where(device, kernel, message):
    with pytest.raises(LaunchError, match=message):
        launch(device, kernel, shared_bytes=64)


def test_a_write_past_dynamic_shared_memory_fails_even_with_no_checks(unchecked):
    with pytest.raises(LaunchError, match=r"as far as byte 256 .* shared_bytes is 64"):
        launch(unchecked, "overruns", shared_bytes=64)


def test_what_cuda_leaves_undefined_is_poison_in_every_block(unchecked):
    found = launch(unchecked, "undefined_values", global_size=2, local_size=1, shared_bytes=4)
    assert found[:6] == [-1] * 6


@pytest.mark.parametrize(
    "sizes",
    [{"shared_bytes": 2**32}, {"global_size": (1, 65536), "local_size": (1, 1)}],
)
def test_a_launch_that_no_gpu_takes_is_refused(device, sizes):
    with pytest.raises(LaunchError, match="over the limit"):
        launch(device, "races", **sizes)


def test_a_check_of_the_compilers_version_takes_the_modern_branch(device):
    source = "#if __CUDACC_VER_MAJOR__ >= 9\n__global__ void modern() {}\n#endif\n"
    assert device.build(source, language="cuda").kernel_names == ("modern",)


def test_arguments_are_checked(device):
    with pytest.raises(ArgumentError, match="out"):
        device.build(FAULTS).races(device.zeros(1, np.float64), global_size=1)


def test_text_that_only_looks_unsupported_is_built(device):
    text = """// asm("x")
        __global__ void k(T *out) {
        #pragma unroll COUNT
            for (int i = 0; i < COUNT; ++i) out[i] = sizeof "extern __shared__ asm(x) <<<";
            asm volatile("" ::: "memory");
        }"""
    out = device.empty(2, np.int32)
    device.build(text, {"T": "int"}, language="cuda", options=["-DCOUNT=2"]).k(out, global_size=1)
    assert out.get().tolist() == [29, 29]


def test_a_changed_header_is_built_again(device, tmp_path):
    (tmp_path / "k.cu").write_text('#include "v.cuh"\n__global__ void k(int *out) { *out = V; }')
    for value in (1, 2):
        (tmp_path / "v.cuh").write_text(f"#define V {value}")
        out = device.empty(1, np.int32)
        device.build(tmp_path / "k.cu").k(out, global_size=1)
        assert out.get() == value


def test_sanitize_finds_a_wide_shift_and_shows_a_race(unchecked):
    assert launch(unchecked, "races") == [7] * 64
    with open_device(Target("llvm", "llvm", Options(checks=()), sanitize=True)) as sanitized:
        assert -1 in launch(sanitized, "races")
        with pytest.raises(SanitizerFinding, match=r"shift out of range .* at faults\.cu:26"):
            launch(sanitized, "shifts")


def test_a_repro_folder_shows_the_fault_again(tmp_path):
    host = DeviceHost(Target("llvm", "llvm", Options()))
    try:
        with capturing() as trace, pytest.raises(LaunchError) as caught:
            launch(Device(host), "absent_lanes")
        case = Case("it", "llvm", Status.FAIL, message=str(caught.value))
        write_folder(tmp_path / "out", case, host.target, trace)
    finally:
        host.stop()
    script = [sys.executable, tmp_path / "out/repro.py"]
    ran = subprocess.run(script, capture_output=True, text=True)
    assert ran.returncode == 1
    assert "FAULT: kernel absent_lanes: warp divergence in block 0" in ran.stdout


def test_the_example_passes_and_is_reported_as_llvm(project):
    ran = project.run(str(EXAMPLE / "kernelgate.yaml"))
    assert ran.code == 0, ran.output
    for target in ("llvm", "llvm-sanitized"):
        assert list(ran.statuses(target).values()) == ["pass"] * 12
