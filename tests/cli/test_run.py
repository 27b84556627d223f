"""Exit codes: green only when something ran and nothing is amiss."""

import json

import pytest

from kernelgate.cli.common import usable_cores

PASSES = "def test_it(device): touch(device)"
NO_GPU = {"CUDA_VISIBLE_DEVICES": ""}


def configure(project, targets):
    project.write("kernelgate.yaml", f"targets: {targets}\nsuites: [./mine]")
    project.tests(PASSES)


def test_an_optional_target_may_be_absent_and_the_run_says_so(project):
    configure(project, "[llvm, {name: cuda, optional: true}]")
    ran = project.run(env=NO_GPU)
    assert ran.code == 0
    assert "cuda did not run" in ran.output
    case = ran.cases("cuda")["test_it"]
    assert (case["status"], case["verdict"]) == ("not-run", "unavailable")


@pytest.mark.parametrize(
    ("targets", "flags", "said"),
    [
        ("[llvm]", ["--target", "cuda"], "required target cuda is unavailable"),
        ("[llvm, {name: opencl-cpu, requires: [opencl >= 9.0]}]", [], "needs opencl >= 9.0"),
        ("[{name: opencl-cpu, expects: [fp16]}]", [], "the expected gate fp16 is closed"),
        ("[llvm]", ["-k", "nonesuch"], "no case ran"),
        ("[llvm, {name: b, backend: llvm}]", ["-k", "llvm"], "required target b ran no case"),
        ("[{name: cuda, optional: true}]", [], "no case ran"),
    ],
)
def test_a_fault_of_the_environment_exits_3(project, targets, flags, said):
    configure(project, targets)
    ran = project.run(*flags, env=NO_GPU)
    assert ran.code == 3
    assert said in ran.output
    assert "<error" in (ran.out / "junit.xml").read_text()


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        (["--target", "lvm"], "did you mean 'llvm'"),
        (["--suite", "visoin"], "did you mean 'vision'"),
        (["nonesuch.yaml"], "nonesuch.yaml"),
        (["-k", "a and"], "-k 'a and'"),
        (["--out", "kernelgate.yaml"], "it is a file"),
        (["--shard", "3/2"], "I from 1 to N"),
        (["-n", "-1"], "is not auto or a number"),
    ],
)
def test_bad_usage_exits_2_and_names_the_cause(project, flags, said):
    ran = project.run(*flags)
    assert ran.code == 2
    assert said in ran.output
    assert "Traceback" not in ran.output


def test_python_without_assertions_is_refused(project):
    ran = project.run(env={"PYTHONOPTIMIZE": "1"})
    assert (ran.code, "removes assertions" in ran.output) == (2, True)


def test_a_closed_pipe_changes_neither_the_reports_nor_the_exit_code(project):
    project.tests(PASSES)
    process = project.start("run", "-n", 0)
    process.stdout.close()
    assert process.wait(120) == 0
    assert (project.root / "reports/latest/index.html").exists()


def test_devices_lists_every_target_with_its_gates(project):
    configure(project, "[opencl-cpu, cuda]")
    ran = project.command("devices", "--json", env=NO_GPU)
    pocl, cuda = json.loads(ran.output)["targets"]
    assert (ran.code, pocl["state"], cuda["state"]) == (0, "ready", "unavailable")
    assert {gate["name"]: gate["open"] for gate in pocl["gates"]}["fp64"] is True
    checked = project.command("devices", "--check", env=NO_GPU)
    assert checked.code == 3
    assert cuda["remedy"] in checked.output


@pytest.mark.parametrize(
    ("files", "limited"),
    [
        ({"cpu.max": "50000 100000\n"}, True),
        ({"cpu.max": "max 100000\n"}, False),
        ({"cpu/cpu.cfs_quota_us": "100000\n", "cpu/cpu.cfs_period_us": "100000\n"}, True),
        ({"cpu/cpu.cfs_quota_us": "-1\n", "cpu/cpu.cfs_period_us": "100000\n"}, False),
    ],
)
def test_the_worker_count_respects_a_container_limit(project, monkeypatch, files, limited):
    monkeypatch.setattr("os.sched_getaffinity", lambda pid: set(range(64)))
    for name, text in files.items():
        project.write(name, text)
    assert usable_cores(project.root) == (1 if limited else 64)
