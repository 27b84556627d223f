"""Compile-only cuda targets, on the real NVRTC."""

import numpy as np
import pytest

from kernelgate.backends import descriptors
from kernelgate.backends.cuda import libnvrtc
from kernelgate.backends.cuda.driver import connect
from kernelgate.device.api import open_device
from kernelgate.errors import (
    ArgumentError,
    BuildError,
    CompileOnly,
    ConfigError,
    DeviceCrash,
    ToolchainError,
)
from kernelgate.matrix import load_matrix
from kernelgate.run.targets import probe_targets

HOARD = """
kernel void hoard(global int *out) {
    local int all[200000];
    all[out[0]] = out[1];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[1] = all[out[2]];
}
"""


@pytest.fixture
def targets(tmp_path):
    def load(keys, environ=()):
        path = tmp_path / "kernelgate.yaml"
        path.write_text(f"targets: [{{backend: cuda, {keys}}}]")
        return load_matrix(path, descriptors(), environ=dict(environ), cwd=tmp_path).targets

    return load


def test_each_spelling_becomes_a_target_under_nvrtcs_name(targets):
    keys = "compile_only: true, arch: [8.6, SM_75, sm_90a, 10.0.f, sm_100, compute_120]"
    names = [target.name.removeprefix("cuda-") for target in targets(keys, {"CUDA_DEVICE": "1"})]
    assert names == ["sm_86", "sm_75", "sm_90a", "sm_100f", "sm_100", "sm_120"]
    assert targets("compile_only: true, arch: 12.0")[0].name == "cuda-sm_120"


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ("compile_only: true", "needs 'arch'"),
        ("arch: sm_90", "needs 'compile_only: true'"),
        ("compile_only: true, arch: gfx90a", "'gfx90a' is not a CUDA architecture"),
        ("compile_only: true, arch: [90]", "did you mean 'sm_90'"),
        ("compile_only: true, arch: [sm_86, 8.6]", "cuda-sm_86"),
        ("compile_only: true, arch: sm_90, device: 0", "uses no GPU"),
    ],
)
def test_nonsense_is_a_config_error(targets, keys, message):
    with pytest.raises(ConfigError, match=message):
        targets(keys)


def test_gates_follow_the_architecture(targets):
    opened = []
    for record in probe_targets(targets("compile_only: true, arch: [sm_75, sm_80, sm_89]")):
        assert not record.problems
        opened.append({gate.name for gate in record.gates if gate.open} & {"fp16", "bf16", "fp8"})
    assert opened == [{"fp16"}, {"fp16", "bf16"}, {"fp16", "bf16", "fp8"}]


@pytest.mark.parametrize("arch", ["sm_35", "sm_99", "sm_75a"])
def test_an_unknown_architecture_is_unavailable_and_lists_the_known(targets, arch):
    found = connect(*targets(f"compile_only: true, arch: {arch}")).discovery
    assert found.device is None
    assert "sm_80, sm_86" in found.reason
    assert found.reason.endswith(f"not {arch}")


def test_requires_is_judged_on_the_architecture(targets):
    [target] = targets("compile_only: true, arch: sm_75, requires: [compute >= 8.0]")
    assert "needs compute >= 8.0, has 7.5" in probe_targets([target])[0].reason


def test_code_is_really_generated_and_never_launched(targets):
    with open_device(*targets("compile_only: true, arch: 9.0.a")) as device:
        with pytest.raises(BuildError, match="too much shared data"):
            device.build(HOARD)
        program = device.build(HOARD.replace("200000", "2000"))
        with pytest.raises(CompileOnly):
            program.hoard(device.zeros(3, np.int32), global_size=1)


@pytest.mark.parametrize(
    ("status", "log", "kind"),
    [
        ("OUT_OF_MEMORY", "", ToolchainError),
        ("COMPILATION", "k.cu(3): catastrophic error: out of memory", ToolchainError),
        ("COMPILATION", "ptxas fatal   : Memory allocation failure", ToolchainError),
        ("BUILTIN_OPERATION_FAILURE", "failed to open libnvrtc-builtins.so", ToolchainError),
        ("COMPILATION", "", DeviceCrash),
        ("INTERNAL_ERROR", "bad state", DeviceCrash),
    ],
)
def test_nvrtcs_own_failures_keep_their_status_and_options(status, log, kind):
    error = libnvrtc._failure(f"NVRTC_ERROR_{status}", "nvrtc -arch=sm_90 k.cu", log)
    assert type(error) is kind
    assert status in str(error)
    assert "nvrtc -arch=sm_90 k.cu" in str(error)


def test_a_kernel_that_speaks_of_memory_is_still_refused():
    text = '#error out of memory\nconst char *text = "std::bad_alloc" + undeclared;'
    with pytest.raises(BuildError, match="out of memory"):
        libnvrtc.load().compile(text, "k.cu", [])


@pytest.mark.parametrize("option", ["-arch=sm_75", "--gpu-architecture=sm_90a"])
def test_a_build_may_not_change_the_architecture(targets, option):
    (target,) = targets("compile_only: true, arch: sm_90")
    with open_device(target) as device, pytest.raises(ArgumentError, match="from sm_90;"):
        device.build("kernel void k() {}", options=[option])
