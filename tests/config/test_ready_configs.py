"""The bundled configs, and how a target says where its runtime lives."""

import sys
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

import pytest

from kernelgate.backends import descriptors
from kernelgate.backends.opencl.options import select_library
from kernelgate.config.bundled import CONFIGS, bundled_config_names
from kernelgate.errors import MissingTool
from kernelgate.matrix import load_matrix
from kernelgate.run.targets import probe_targets

TARGETS = {
    "intel": "intel",
    "rusticl": "rusticl",
    "pocl-latest": "pocl-latest",
    "variants": "no-opt cl3 relaxed",
    "compile": "cuda-sm_75 cuda-sm_90 cuda-sm_120 hip-gfx90a",
    "sanitize": "oclgrind llvm-sanitized",
    "runtimes": "llvm pocl-3.1 pocl-latest intel rusticl",
}


def targets_of(name):
    return load_matrix(Path(name), descriptors(), environ={}, cwd=CONFIGS).targets


@pytest.fixture
def with_library(tmp_path):
    def make(library, env="{}"):
        config = tmp_path / "kernelgate.yaml"
        config.write_text(f"targets: [{{name: opencl-cpu, library: '{library}', env: {env}}}]")
        return targets_of(config)[0]

    return make


@pytest.mark.parametrize("name", TARGETS)
def test_a_ready_config_runs_by_name_and_requires_all_its_targets(name):
    assert [each.name for each in targets_of(name) if not each.optional] == TARGETS[name].split()


def test_every_bundled_config_is_in_the_manual():
    manual = (Path(__file__).parents[2] / "docs/config.md").read_text()
    assert [name for name in bundled_config_names() if f"{name}`" not in manual] == []


def test_a_runtime_is_the_same_target_alone_and_beside_the_others():
    together = {each.name: each for each in targets_of("runtimes")}
    for name in ("intel", "rusticl", "pocl-latest"):
        assert targets_of(name) == (together[name],)


@pytest.mark.parametrize(
    ("written", "value"),
    [
        ("${PLACE}/x.so", "{}"),
        ("${PLACE:-/none}/x.so", "{}"),
        ("${PLACE:-${PYTHON_PREFIX}}/x.so", ""),
        ("./x.so", ""),
    ],
)
def test_a_library_is_found_by_variable_default_or_relative_path(
    with_library, tmp_path, monkeypatch, written, value
):
    (tmp_path / "x.so").touch()
    monkeypatch.setenv("PLACE", value.format(tmp_path))
    monkeypatch.setattr(sys, "prefix", "/none" if value else str(tmp_path))
    target = select_library(with_library(written, "{KEPT: '${ORIGIN}/$LIB'}"))
    assert target.env == {"KEPT": "${ORIGIN}/$LIB", "OCL_ICD_VENDORS": str(tmp_path / "x.so")}


def test_an_unset_variable_is_named(with_library, monkeypatch):
    monkeypatch.delenv("PLACE", raising=False)
    with pytest.raises(MissingTool, match="PLACE, which is unset"):
        select_library(with_library("${PLACE}/x.so"))


def test_no_other_runtime_stands_in_for_a_missing_broken_or_wrong_one(tmp_path, monkeypatch):
    (tmp_path / "lib").mkdir()
    (tmp_path / "lib/libpocl.so.2").touch()
    monkeypatch.setenv("KERNELGATE_INTEL", str(tmp_path))
    monkeypatch.setenv("KERNELGATE_POCL", str(tmp_path))
    (intel,), (pocl,) = targets_of("intel"), targets_of("pocl-latest")
    pips_pocl = next(Path(find_spec("pyopencl").origin).parent.glob(".libs/libpocl*.so*"))
    old = replace(pocl, options=replace(pocl.options, library=str(pips_pocl)))
    missing, broken, wrong = probe_targets([intel, pocl, old])
    assert (missing.device, broken.device, wrong.device) == (None, None, None)
    assert f"{tmp_path}/lib/libintelocl.so does not exist" in missing.reason
    assert "KERNELGATE_INTEL" in missing.remedy
    assert "libpocl.so.2 does not load" in broken.reason
    assert "no driver matches 'PoCL 7'" in wrong.reason
