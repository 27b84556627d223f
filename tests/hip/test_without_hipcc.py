"""What needs no hipcc: config, a missing compiler, and `.hip` on other backends."""

from itertools import pairwise
from pathlib import Path

import pytest

from kernelgate.backends import descriptors
from kernelgate.backends.hip import Options
from kernelgate.backends.hip.discover import gfx_version
from kernelgate.backends.hip.driver import connect
from kernelgate.config.model import Target
from kernelgate.device.sources import make_source
from kernelgate.errors import ConfigError, KernelgateError
from kernelgate.matrix import load_matrix
from kernelgate.toolchain.source import Language, Source


def targets_of(entry, folder):
    config = folder / "kernelgate.yaml"
    config.write_text(f"targets: [{entry}]\n")
    return load_matrix(config, descriptors(), environ={}, cwd=folder).targets


def test_each_architecture_is_a_compile_only_target(tmp_path):
    targets = targets_of("hip, {name: amd, backend: hip, arch: [gfx906, gfx1030]}", tmp_path)
    assert [(each.name, each.options.arch, each.compile_only) for each in targets] == [
        ("hip", ("gfx90a",), True),
        ("amd-gfx906", ("gfx906",), True),
        ("amd-gfx1030", ("gfx1030",), True),
    ]


@pytest.mark.parametrize("arch", ["sm_90", "gfx", "gfx90a,gfx906", "gfx90a x"])
def test_an_architecture_that_is_not_amds_is_a_config_error(arch, tmp_path):
    with pytest.raises(ConfigError):
        targets_of(f"{{name: hip, arch: ['{arch}']}}", tmp_path)


def test_architectures_compare_as_versions():
    names = ["gfx803", "gfx908", "gfx90a:xnack-", "gfx940", "gfx1030", "gfx1100"]
    assert all(gfx_version(old) < gfx_version(new) for old, new in pairwise(names))


@pytest.mark.parametrize(
    ("compiler", "reason"),
    [
        (None, "there is no hipcc on PATH"),
        ("hipcc-7", "hipcc-7 is not on PATH"),
        ("./absent", "./absent does not exist"),
        ("./other", "is not a working hipcc: --version says 'other 1.0'"),
    ],
)
def test_a_missing_hipcc_makes_the_target_unavailable(compiler, reason, tmp_path, monkeypatch):
    (tmp_path / "other").write_text("#!/bin/sh\necho other 1.0\n")
    (tmp_path / "other").chmod(0o755)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("ROCM_PATH", str(tmp_path))
    connection = connect(Target("hip", "hip", Options(compiler=compiler)))
    assert connection.driver is None
    assert reason in connection.discovery.reason
    assert "apt install hipcc" in connection.discovery.remedy


def test_a_hip_file_is_known_by_its_suffix(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("k.hip").write_text("__global__ void k() {}")
    assert make_source("k.hip", None, {}, (), ()).language is Language.HIP


@pytest.mark.parametrize("target", ["llvm", "opencl-cpu"])
def test_other_backends_refuse_hip_source(target, device_on):
    with pytest.raises(KernelgateError, match=r"source\.hip is HIP source"):
        device_on(target).build("__global__ void k() {}", language="hip")


def test_nvrtc_refuses_hip_source():
    from kernelgate.backends.cuda.compile import compile_source

    with pytest.raises(KernelgateError, match="is HIP source"):
        compile_source(Source("__global__ void k() {}", Language.HIP))
