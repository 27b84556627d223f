"""`limits` makes each backend's device a smaller one."""

from dataclasses import replace

import numpy as np
import pytest

from kernelgate import LocalMemory
from kernelgate.backends import descriptors
from kernelgate.device.api import open_device
from kernelgate.errors import CompileOnly, LaunchError, ToolchainError
from kernelgate.matrix import load_matrix

LIMITS = "{max_group_size: 48, local_memory: 2 KiB, max_allocation: 1 MiB}"
KERNELS = """
kernel void size(global int *out) {
    if (get_global_id(0) + get_global_id(1) == 0) *out = get_local_size(0) * get_local_size(1);
}
kernel __attribute__((reqd_work_group_size(64, 1, 1))) void wide(global int *out) {}
kernel __attribute__((reqd_work_group_size(4, 1, 1))) void narrow(global int *out) {
    if (get_global_id(0) == 0) *out = get_local_size(0);
}
kernel void tiles(global int *out, local int *given) {
    volatile local int own[256];
    own[*out] = given[0] = 1;
    *out = own[0];
}
"""


def target_of(folder, keys):
    (folder / "kernelgate.yaml").write_text(f"targets: [{{name: small, {keys}}}]")
    return load_matrix(None, descriptors(), environ={}, cwd=folder).targets[0]


@pytest.fixture(
    scope="module", params=["llvm", "opencl-cpu", "cuda, compile_only: true, arch: sm_90"]
)
def device(request, tmp_path_factory):
    keys = f"backend: {request.param}, limits: {LIMITS}"
    with open_device(target_of(tmp_path_factory.mktemp("config"), keys)) as device:
        yield device


def run(device, kernel, *arguments, **sizes):
    """What the kernel wrote, or None if the target only compiles and accepts the launch."""
    out = device.zeros(1, np.int32)
    try:
        device.build(KERNELS)[kernel](out, *arguments, **sizes)
    except CompileOnly:
        return None
    return out.get()[0]


def test_facts_and_gates_are_the_smaller_devices(device):
    names = ("max_group_size", "local_memory", "max_allocation")
    assert [device.facts[name] for name in names] == [48, 2048, 1 << 20]
    assert not device.is_open("buffers_256mib")


def test_a_group_over_the_limit_is_refused(device):
    assert run(device, "size", global_size=(12, 4), local_size=(12, 4)) in (48, None)
    with pytest.raises(LaunchError, match=r"49 work-items is over the limit of 48 .*`limits`"):
        run(device, "size", global_size=(7, 7), local_size=(7, 7))
    with pytest.raises(LaunchError, match="64 work-items is over the limit of 48"):
        run(device, "wide", global_size=64)


def test_a_group_that_is_left_open_fits(device):
    assert run(device, "size", global_size=(1024, 8)) in (32, None)
    assert run(device, "narrow", global_size=96, local_size=4) in (4, None)


def test_local_memory_counts_the_kernels_own_arrays(device):
    assert run(device, "tiles", LocalMemory(1024), global_size=1) in (1, None)
    with pytest.raises(
        LaunchError, match="2,052 bytes of local memory are over the limit of 2,048"
    ):
        run(device, "tiles", LocalMemory(1028), global_size=1)


def test_an_array_over_the_limit_is_refused(device):
    device.empty(1 << 20, np.uint8)
    with pytest.raises(LaunchError, match="1,048,577 bytes is over the limit of 1,048,576"):
        device.empty((1 << 20) + 1, np.uint8)


def test_widening_is_refused_with_both_figures(tmp_path):
    target = target_of(tmp_path, "backend: llvm, limits: {max_group_size: 2048}")
    with pytest.raises(ToolchainError, match=r"only narrow .* 2,048 .* 1,024"), open_device(target):
        pass


def test_oclgrind_has_room_for_what_a_gpu_runs_until_it_is_narrowed(tmp_path):
    target = target_of(tmp_path, "backend: opencl-cpu, sanitize: true")
    try:
        with open_device(target) as device:
            assert run(device, "tiles", LocalMemory(40 << 10), global_size=1) == 1
    except ToolchainError as error:
        if "needs Oclgrind" in str(error):
            pytest.skip(str(error))
        raise
    small = replace(target, limits={"local_memory": 32 << 10})
    with open_device(small) as device, pytest.raises(LaunchError, match="limit of 32,768"):
        run(device, "tiles", LocalMemory(40 << 10), global_size=1)
