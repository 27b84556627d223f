"""Compilers that are missing, and devices that this machine need not have."""

import pytest

from kernelgate.backends import descriptors
from kernelgate.backends.sycl import prepare
from kernelgate.backends.sycl.discover import choose, parse_device
from kernelgate.config.conditions import judge_all
from kernelgate.config.facts import Version
from kernelgate.device.host import DeviceHost
from kernelgate.matrix import load_matrix


def described(name, aspects, spirv="1"):
    said = {
        "name": name,
        "vendor": "Intel",
        "driver": "1.0",
        "platform": "Level-Zero" if "gpu" in aspects else "OpenCL",
        "backend": "opencl",
        "spirv": spirv,
        "aspects": f"{aspects} usm_device_allocations",
    }
    numbers = "max_group_size local_memory max_allocation compute_units denormals half_denormals"
    return parse_device(said | dict.fromkeys(numbers.split(), "1"), Version(2025, 3))


CPU, ARC = described("Xeon", "cpu fp64 atomic64"), described("Arc", "gpu fp16")


@pytest.fixture
def target(tmp_path):
    def load(keys=""):
        config = tmp_path / "kernelgate.yaml"
        config.write_text(f"targets: [{{backend: sycl, {keys}}}]")
        return load_matrix(config, descriptors(), environ={}, cwd=tmp_path).targets[0]

    return load


@pytest.mark.parametrize(
    ("keys", "index", "rejected"),
    [
        ("fallback: true", 1, "1: Arc on Level-Zero comes first"),
        ("fallback: true, device: 0", 0, "not device 0"),
        ("fallback: true, device: xeon", 0, "not device 'xeon'"),
        ("fallback: true, exclude: [level-zero]", 0, "excluded by 'level-zero'"),
        ("fallback: true, requires: [aspect_fp64]", 0, "aspect_fp64"),
        ("", 1, "`fallback` is off"),
    ],
)
def test_a_gpu_comes_first_unless_the_target_says_otherwise(target, keys, index, rejected):
    chosen, discovery = choose([CPU, ARC], target(keys))
    assert (chosen, discovery.device) == (index, [CPU, ARC][index].info)
    (other,) = discovery.rejected
    assert other.name.startswith(f"{1 - index}: ")
    assert rejected in other.reason


def test_falling_back_past_unusable_gpus_is_a_warning(target):
    devices = ["it timed out", described("H100", "gpu", spirv="0"), CPU]
    index, discovery = choose(devices, target("fallback: true"))
    assert index == 2
    reasons = [each.reason for each in discovery.rejected]
    assert reasons == ["a query failed: it timed out", "does not take SPIR-V"]
    assert discovery.warnings == ("sycl has no GPU, and runs on the CPU: Xeon",)


@pytest.mark.parametrize(
    ("devices", "keys", "reason", "remedy"),
    [
        ([], "", "finds no device", "sycl-ls"),
        ([CPU], "", "`fallback` is off", "fallback: true"),
        ([CPU], "device: 1", "the devices are 0: Xeon", "`device`"),
        ([CPU], "device: 0, exclude: [xeon]", "excluded by 'xeon'", "`exclude`"),
    ],
)
def test_with_no_device_the_cause_and_remedy_are_given(target, devices, keys, reason, remedy):
    index, discovery = choose(devices, target(keys))
    assert (index, discovery.device) == (None, None)
    assert reason in discovery.reason
    assert remedy in discovery.remedy


@pytest.mark.parametrize(("device", "opened"), [(CPU, {"fp64", "int64_atomics"}), (ARC, {"fp16"})])
def test_aspects_decide_the_gates_and_the_kernels_extensions(target, device, opened):
    gates, facts = target().gates, device.info.facts
    extensions = {
        "fp16": "cl_khr_fp16",
        "fp64": "cl_khr_fp64",
        "int64_atomics": "cl_khr_int64_base_atomics",
    }
    assert {gate for gate in extensions if judge_all(gates[gate], facts).holds} == opened
    assert {gate for gate, name in extensions.items() if name in facts.features} == opened


@pytest.mark.parametrize(
    ("keys", "reason"),
    [
        ("env: {PATH: /nowhere, KERNELGATE_SYCL: ''}", "PATH has no icpx or dpcpp"),
        ("env: {KERNELGATE_SYCL: /nowhere/icpx}", "/nowhere/icpx does not exist"),
        ("compiler: no-such-icpx", "no-such-icpx is not on PATH"),
        ("compiler: ./icpx", "icpx does not exist"),
        ("compiler: ./kernelgate.yaml", "is not a program"),
        ("compiler: /bin/true", "is not a working DPC++"),
    ],
)
def test_without_a_compiler_the_target_is_unavailable(target, keys, reason):
    host = DeviceHost(target(keys))
    try:
        assert host.discovery.device is None
        assert reason in host.discovery.reason
        assert "dpcpp_linux-64" in host.discovery.remedy
    finally:
        host.stop()


def test_the_runtime_beside_a_linked_compiler_is_searched_first(target, tmp_path):
    for name in ("bin/icpx", "lib/libsycl.so"):
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).touch(0o755)
    (tmp_path / "link").symlink_to("bin/icpx")
    prepared = prepare(target("compiler: ./link, env: {LD_LIBRARY_PATH: /mine}"))
    assert prepared.env["LD_LIBRARY_PATH"] == f"{tmp_path.resolve()}/lib:/mine"
