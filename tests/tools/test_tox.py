"""tox.ini as tox reads it, and the scripts that its environments call."""

import configparser
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
EXTRAS = {"llvm": "llvm", "opencl-cpu": "pocl", "opencl": "", "cuda": "nvrtc"}
CONFIGS = {
    **{name: name for name in ("intel", "rusticl", "pocl-latest", "variants", "sanitize")},
    "nvrtc": "compile --target cuda",
    "hip": "compile --target hip",
}
PASSED = ["KERNELGATE_REQUIRED", "OCL_ICD_VENDORS", "CUDA_VISIBLE_DEVICES", "GITHUB_STEP_SUMMARY"]
SUITE = """
def test_copy(device):
    import numpy as np
    assert device.array(np.arange(3)).get().tolist() == [0, 1, 2]
"""


def python(*arguments, cwd, **variables):
    own = {k: v for k, v in os.environ.items() if not k.startswith(("TOX", "GITHUB_"))}
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, cwd=cwd, env=own | variables, capture_output=True, text=True)


@pytest.fixture(scope="module")
def config(tmp_path_factory):
    options = ["--workdir", tmp_path_factory.mktemp("tox"), "--colored", "no", "-e", "ALL"]
    keys = ["-k", "extras", "deps", "commands", "pass_env", "depends", "env_list", "--core"]
    shown = python("-m", "tox", "config", *options, *keys, "--", "-k", "nms", cwd=ROOT)
    assert shown.returncode == 0, shown.stdout + shown.stderr
    parser = configparser.ConfigParser(interpolation=None)
    parser.read_string(shown.stdout)
    return parser


@pytest.mark.parametrize("target", EXTRAS)
def test_a_target_installs_its_own_extra_and_gets_arguments_and_variables(config, target):
    env = config[f"testenv:{target}"]
    assert (env["extras"], env["deps"]) == (EXTRAS[target], "")
    assert env["commands"] == f"kernelgate run --target {target} --out reports/{target} -k nms"
    for name in PASSED:
        assert any(Path(name).match(pattern) for pattern in env["pass_env"].split()), name


@pytest.mark.parametrize("name", CONFIGS)
def test_a_config_has_an_environment_that_the_report_waits_for(config, name):
    command = f"kernelgate run {CONFIGS[name]} --out reports/{name} -k nms"
    assert command in config[f"testenv:{name}"]["commands"].splitlines()
    assert name in config["testenv:report"]["depends"].split()


def test_a_bare_tox_runs_all_that_needs_no_gpu_or_further_tool_and_merges_last(config):
    every = {name.removeprefix("testenv:") for name in config if name.startswith("testenv:")}
    bare = config["tox"]["env_list"].split()
    further = {"cuda", "opencl", "sycl", "tvm", "docker", "lowest", "nvrtc12", *CONFIGS}
    assert every - set(bare) - {".pkg"} == further
    assert bare[-1] == "report"


def prepare(project, target):
    assert python(ROOT / "tools/tox_prepare.py", target, cwd=project).returncode == 0


def report(project, required="llvm"):
    return python(ROOT / "tools/tox_report.py", cwd=project, KERNELGATE_REQUIRED=required)


@pytest.fixture(scope="module")
def after_llvm(tmp_path_factory):
    project = tmp_path_factory.mktemp("project")
    (project / "suites").mkdir()
    (project / "suites/test_copy.py").write_text(SUITE)
    prepare(project, "llvm")
    options = ["--target", "llvm", "--suite", "./suites", "-n", "0", "--out", "reports/llvm"]
    ran = python(
        "-c", "from kernelgate.cli import main; exit(main())", "run", *options, cwd=project
    )
    assert ran.returncode == 0, ran.stdout + ran.stderr
    return project


@pytest.fixture
def project(after_llvm, tmp_path):
    return shutil.copytree(after_llvm, tmp_path / "a copy")


def test_a_merge_is_green_until_the_source_changes_and_its_report_goes_too(project):
    assert report(project).returncode == 0
    assert (project / "reports/all/junit.xml").exists()
    (project / "suites/new.cl").write_text("")
    merged = report(project)
    assert merged.returncode == 3
    assert "the source has changed" in merged.stdout
    assert not (project / "reports/all/junit.xml").exists()


def test_a_required_target_with_no_results_fails_the_merged_report(project):
    merged = report(project, "llvm,cuda")
    assert merged.returncode == 3
    assert "reports/cuda: it has no results" in merged.stdout
    assert "no merged run has it" in (project / "reports/all/junit.xml").read_text()


def test_a_required_config_needs_each_of_its_targets(project):
    assert report(project, "llvm,nvrtc,variants").returncode == 3
    junit = (project / "reports/all/junit.xml").read_text()
    assert all(name in junit for name in ("cuda-sm_75", "cuda-sm_120", "no-opt", "relaxed"))
    assert "gfx90a" not in junit


def test_a_runtime_that_cannot_be_installed_fails_with_the_remedy(tmp_path):
    missing = {"PATH": "", "KERNELGATE_POCL": f"{sys.prefix}/none", "OCL_ICD_VENDORS": "empty"}
    for name, remedy in (("rusticl", "mesa-opencl-icd"), ("pocl-latest", "micromamba")):
        prepared = python(ROOT / "tools/tox_prepare.py", name, cwd=tmp_path, **missing)
        assert prepared.returncode == 3
        assert remedy in prepared.stderr


def test_an_attempted_target_is_required(project):
    prepare(project, "opencl")
    merged = report(project)
    assert merged.returncode == 3
    assert "reports/opencl: it has no results" in merged.stdout


def test_results_from_before_the_last_attempt_are_stale(project):
    prepare(project, "llvm")
    merged = report(project)
    assert merged.returncode == 3
    assert "the last attempt wrote no results" in merged.stdout


def test_a_misspelt_required_target_is_bad_usage(project):
    merged = report(project, "cdua")
    assert merged.returncode == 2
    assert "KERNELGATE_REQUIRED has 'cdua'" in merged.stderr
