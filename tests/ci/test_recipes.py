"""The recipes' own shell scripts, taken from their YAML and run on real targets."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from project import Project

ROOT = Path(__file__).parents[2]
ACTION = yaml.safe_load((ROOT / "action.yml").read_text())
JOBS = yaml.safe_load((ROOT / ".github/workflows/ci.yml").read_text())["jobs"]
GITLAB = yaml.safe_load((ROOT / "examples/gitlab/.gitlab-ci.yml").read_text())
SUITE = """
@pytest.mark.parametrize("n", range(6))
def test_iota(device, n):
    check_iota(device)
"""


def bash(script, folder, **env):
    clean = {k: v for k, v in os.environ.items() if not k.startswith(("GITHUB_", "PYTEST_"))}
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    return subprocess.run(
        ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", script],
        cwd=folder,
        env={**clean, "PATH": path, **env},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=240,
    )


def step_with_id(steps, name):
    return next(step for step in steps if step.get("id") == name)


def action_step(name, folder, /, **inputs):
    """Runs a step as a runner would, with this environment in place of the installed one."""
    temp = folder / "runner temp"
    if not temp.exists():
        temp.mkdir()
        (temp / "kernelgate-venv").symlink_to(sys.prefix)
    context = {f"inputs.{k}": inputs.get(k, v["default"]) for k, v in ACTION["inputs"].items()}
    context["toJSON(matrix)"] = json.dumps(inputs.pop("matrix", None))
    context["toJSON(inputs)"] = json.dumps(inputs)
    context["runner.temp"] = str(temp)
    context["steps.python.outputs.python-path"] = str(folder / "tool cache/bin/python")
    step = step_with_id(ACTION["runs"]["steps"], name)
    env = {
        key: re.sub(r"\$\{\{ (\S+) \}\}", lambda match: context[match[1]], value)
        for key, value in step["env"].items()
    }
    env |= {"RUNNER_TEMP": str(temp), "RUNNER_ARCH": "X64", "GITHUB_JOB": "cpu"}
    env["GITHUB_ACTION_PATH"] = str(ROOT)
    return bash(step["run"], folder, GITHUB_OUTPUT=str(folder / "outputs"), **env)


@pytest.fixture(scope="module")
def sharded(tmp_path_factory):
    """A project after the action ran two shards of llvm, and all of opencl-cpu."""
    project = Project(tmp_path_factory.mktemp("recipes"))
    project.write("kernelgate.yaml", "targets: [llvm, opencl-cpu]\nsuites: [./mine]\n")
    project.tests(SUITE)
    jobs = {"a": ("llvm", "1/2"), "b": ("llvm", "2/2"), "c": ("opencl-cpu", "")}
    for part, (target, shard) in jobs.items():
        ran = action_step(
            "run", project.root, target=target, shard=shard, out=f"parts/{part}", args="-n\n0\n"
        )
        assert ran.returncode == 0, ran.stdout
    return project.root


def test_no_script_has_an_expression_written_into_it():
    steps = ACTION["runs"]["steps"] + [step for job in JOBS.values() for step in job["steps"]]
    assert [step for step in steps if "${{" in step.get("run", "")] == []


def test_the_folders_that_the_action_caches_are_those_that_the_run_fills(sharded):
    steps = ACTION["runs"]["steps"]
    restored, saved = (s["with"]["path"] for s in steps if "actions/cache/" in s.get("uses", ""))
    run = next(step for step in steps if step.get("id") == "run")
    assert restored == saved
    *filled, nvidias = saved.splitlines()
    assert nvidias == run["env"]["CUDA_CACHE_PATH"]
    paths = [each.replace("${{ runner.temp }}", "runner temp") for each in filled]
    assert [any((sharded / path).iterdir()) for path in paths] == [True, True]


@pytest.mark.parametrize("inherited", ["", "/drivers"])
def test_each_start_of_python_can_find_its_library(tmp_path, monkeypatch, inherited):
    venv = tmp_path / "runner temp/kernelgate-venv/bin"
    for program in (tmp_path / "tool cache/bin/python", venv / "python", venv / "kernelgate"):
        program.parent.mkdir(parents=True, exist_ok=True)
        program.write_text('#!/bin/sh\necho "$LD_LIBRARY_PATH"\n')
        program.chmod(0o755)
    monkeypatch.setenv("LD_LIBRARY_PATH", inherited)
    seen = "".join(action_step(name, tmp_path).stdout for name in ("install", "run"))
    assert seen.splitlines() == [f"{tmp_path}/tool cache/lib:{inherited}".rstrip(":")] * 3


def test_a_red_case_fails_the_action_and_inputs_stay_text(tmp_path):
    Project(tmp_path).tests(SUITE + "def test_wrong(device): check_iota(device, offset=1)")
    out = "my 'reports' $(touch expanded) *"
    ran = action_step("run", tmp_path, out=out, args="-n0\n\n-k\nwrong and llvm")
    assert ran.returncode == 1, ran.stdout
    cases = json.loads((tmp_path / out / "results.json").read_text())["cases"]
    assert [case["status"] for case in cases] == ["fail"]
    assert not (tmp_path / "expanded").exists()


@pytest.mark.parametrize(
    ("inputs", "artifact"),
    [
        ({}, "kernelgate-cpu-[0-9a-f]{8}"),
        ({"target": "llvm", "shard": "1/2"}, "kernelgate-cpu-llvm-1of2-[0-9a-f]{8}"),
        ({"name": "a/b,c\nd=e"}, "a-b-c-d-e"),
    ],
)
def test_an_artifact_gets_a_name_that_github_accepts(tmp_path, inputs, artifact):
    assert action_step("names", tmp_path, **inputs).returncode == 0
    assert re.fullmatch(f"artifact={artifact}\ncache=.*\n", (tmp_path / "outputs").read_text())


def test_only_the_same_job_gets_the_same_artifact(tmp_path):
    for job in ({}, {"config": "a"}, {"args": "--seed=1"}, {"matrix": {"os": "x"}}, {}):
        action_step("names", tmp_path, **job)
    names = (tmp_path / "outputs").read_text().splitlines()[::2]
    assert (len(set(names)), names[0]) == (4, names[-1])


@pytest.mark.parametrize(
    ("parts", "gpu_job", "code", "says"),
    [
        ("abc", "skipped", 0, "PASSED"),
        ("ac", "skipped", 3, "2/2"),
        ("ab", "skipped", 3, "opencl-cpu"),
        ("abc", "failure", 3, "cuda"),
        ("", "skipped", 2, "results.json"),
    ],
)
def test_the_merge_job_needs_every_shard_and_target(sharded, tmp_path, parts, gpu_job, code, says):
    for part in parts:
        shutil.copytree(sharded / "parts" / part, tmp_path / "parts" / part)
    script = step_with_id(JOBS["merge"]["steps"], "merge")["run"]
    ran = bash(script, tmp_path, GPU_JOB=gpu_job, RUNNER_TEMP=str(tmp_path))
    assert ran.returncode == code, ran.stdout
    assert says in ran.stdout


def test_the_gitlab_report_is_green_only_once_every_shard_has_run(tmp_path):
    Project(tmp_path).tests(SUITE)
    run, report = ("\n".join(GITLAB[job]["script"]) for job in ("kernels", "report"))
    junit = tmp_path / GITLAB["report"]["artifacts"]["reports"]["junit"]
    for index, code in (("1", 3), ("2", 0)):
        ran = bash(run, tmp_path, CI_NODE_INDEX=index, CI_NODE_TOTAL="2")
        assert ran.returncode == 0, ran.stdout
        assert bash(report, tmp_path).returncode == code
        assert ("<error " in junit.read_text()) == bool(code)


def test_the_gitlab_recipe_keeps_pocls_cache_only_within_a_month(tmp_path):
    Project(tmp_path).tests(SUITE)
    script, cache = "\n".join(GITLAB["kernels"]["script"]), tmp_path / ".cache" / "pocl"
    (cache / "month-200001").mkdir(parents=True)
    for is_kept in (False, True):
        (cache / "program").touch()
        assert bash(script, tmp_path, CI_NODE_TOTAL="1").returncode == 0
        assert (cache / "program").exists() == is_kept
