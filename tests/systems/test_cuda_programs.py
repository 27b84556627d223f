"""Whole CUDA programs as systems."""

import json
import os
import shlex
import shutil
from ctypes.util import find_library
from pathlib import Path

import pytest

from kernelgate.backends.cuda import nvcc as nvidia
from project import Project

EXAMPLE = Path(__file__).parents[2] / "examples" / "cuda-cmake"
LEAN = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
PROGRAM = """\
#include <stdio.h>
#include <stdlib.h>
__global__ void fill(int *out) {
    out[threadIdx.x] = 1;
}
__global__ void spare(int *out) { *out = 2; }
int main(int argc, char **argv) {
    int *five;
    cudaMalloc(&five, 5 * sizeof(int));
    for (int i = 1; i < argc; i++) {
        printf("[ RUN      ] Fill.Of%s\\n", argv[i]);
        fflush(stdout);
        if (atoi(argv[i])) fill<<<1, atoi(argv[i])>>>(five);
        else if (cudaMemset(five, 0, 24)) puts("going on");
        printf("[       OK ] Fill.Of%s (0 ms)\\n", argv[i]);
    }
    return cudaFree(five);
}
"""
CTESTS = """
add_test(twice ./app 5 4)
add_test(idle ./app)
add_test(overruns ./app 6)
add_test(listed ./app 7)
add_test(hushed sh -c "./app 8 2>/dev/null; exit 0")
add_test(will_fail ./app 9)
set_tests_properties(will_fail PROPERTIES WILL_FAIL TRUE)
"""
TESTS = """
import subprocess

def test_twice(): subprocess.run(["./app", "5", "4"], check=True)
def test_unchecked(): subprocess.run(["./app", "6"])
def test_must(): pass
"""
CTEST = {"name": "ct", "command": ["ctest", "-j4", "--output-junit", "ct.xml"], "junit": "ct.xml"}
APP = {"name": "app", "build": ["make"], "command": ["./app", "5"]}
OVERRUN = "out-of-bounds write in kernel 'fill' at app.cu:4"

pytestmark = pytest.mark.skipif(
    not all(map(shutil.which, ("g++", "make", "ctest"))), reason="needs: apt install cmake g++ make"
)


def configure(project, targets, *systems, **more):
    project.write("kernelgate.yaml", json.dumps({"targets": targets, "systems": systems, **more}))


@pytest.fixture(scope="module")
def ran(shared_project):
    shared_project.write("app.cu", PROGRAM)
    shared_project.write("Makefile", "app: app.cu\n\t$(NVCC) app.cu -o app\n")
    shared_project.write("CTestTestfile.cmake", CTESTS)
    shared_project.write("test_it.py", TESTS)
    known = {"reason": "old", "case": "ct::listed", "kind": "sanitizer-finding"}
    shared_project.write("known.yaml", json.dumps({"known": [known]}))
    configure(
        shared_project,
        ["llvm"],
        {**CTEST, "build": ["make"]},
        {"name": "py", "pytest": ["test_it.py"], "must_launch": ["*must", "*twice"]},
        {"name": "unit", "command": ["./app", "5", "6", "4"], "junit": "unit.xml"},
        known=["known.yaml"],
    )
    return shared_project.run("--out", "reports/first", env=LEAN)


@pytest.fixture
def built(ran, shared_project, project):
    """A project whose program the stand-in has built."""
    for name in ("app.cu", "Makefile", "app"):
        shutil.copy2(shared_project.root / name, project.root)
    return project


@pytest.mark.parametrize("name", ["overruns", "hushed", "will_fail", "test_unchecked", "Fill::Of6"])
def test_a_finding_fails_the_test_that_was_running(ran, shared_project, name):
    case = ran.cases()[name]
    assert (case["status"], case["verdict"]) == ("fail", "regression")
    assert case["message"].startswith(OVERRUN)
    assert case["place"] == {"file": str(shared_project.root / "app.cu"), "line": 4}


def test_a_finding_can_be_known_and_touches_no_other_test(ran):
    verdicts = ran.verdicts()
    assert verdicts["listed"] == "known"
    assert verdicts["twice"] == verdicts["idle"] == verdicts["test_twice"] == "ok"
    assert not {"ct", "py", "unit"} & verdicts.keys()


def test_launches_are_counted_by_test(ran):
    cases = ran.cases()
    assert [cases[name]["launches"] for name in ("twice", "idle", "test_twice")] == [2, 0, 2]
    assert "must_launch" in cases["test_must"]["message"]
    assert "spare" in ran.output.partition("Built, but never launched")[2]


def test_a_finding_shows_again_in_its_rerun(ran, shared_project):
    words = shlex.split(ran.output.partition("rerun: ")[2].partition("\n")[0])
    [case] = shared_project.command(*words[1:], env=LEAN).results["cases"]
    assert case["message"].startswith(OVERRUN)


def test_a_program_from_the_stand_in_needs_no_config(built):
    (built.root / "kernelgate.yaml").unlink()
    ran = built.run("--", "./app", 5)
    assert (ran.code, ran.cases()["app"]["launches"]) == (0, 1)


def test_a_finding_that_lets_gtest_go_on_fails_its_own_test_alone(built):
    tests = "".join(f'<testcase classname="Fill" name="Of{n}"/>' for n in (5, 0, 4))
    built.write(
        "made.xml", f'<testsuites name="AllTests"><testsuite>{tests}</testsuite></testsuites>'
    )
    command = ["sh", "-c", "cp made.xml unit.xml; ./app 5 0 4"]
    configure(built, ["llvm"], {"name": "unit", "command": command, "junit": "unit.xml"})
    ran = built.run()
    assert ran.statuses("llvm") == {"Fill::Of5": "pass", "Fill::Of0": "fail", "Fill::Of4": "pass"}


def test_a_program_does_not_pass_for_a_target_that_it_was_not_built_for(built):
    targets = [{"name": "old", "backend": "llvm", "arch": "sm_75"}, "opencl-cpu"]
    hushed = {**APP, "command": ["sh", "-c", "./app 5; exit 0"], "min_launches": 0}
    configure(built, targets, hushed)
    cases = built.run().results["cases"]
    assert [case["status"] for case in cases] == ["fail", "fail"]
    assert all("build-{target}" in case["message"] for case in cases)


@pytest.mark.skipif(not nvidia.find_for_system(os.environ), reason="needs NVIDIA's nvcc")
def test_the_stand_ins_work_does_not_count_as_compiled_by_nvidias_nvcc(project):
    project.write("Makefile", "version:\n\t$(NVCC) -c empty.cu && $(NVCC) --version > version\n")
    project.write("empty.cu", "")
    compiling = {"name": "cc", "backend": "cuda", "compile_only": True, "arch": "sm_80"}
    configure(project, ["llvm", compiling], {**APP, "command": ["true"], "min_launches": 0})
    ran = project.run()
    assert (ran.code, ran.statuses("cc")) == (3, {})
    assert "build-{target}" in ran.output
    (project.root / "version").unlink()
    assert project.run("--target", "cc").statuses("cc") == {"app": "compiled"}


def test_a_system_that_never_calls_nvcc_builds_nothing_and_keeps_its_cpu_path(project):
    own = {"name": "own", "command": ["true"], "min_launches": 0, "must_launch": ["*"]}
    sanitized = {"name": "strict", "backend": "llvm", "sanitize": True}
    configure(
        project, ["llvm", sanitized, {"name": "amd", "backend": "llvm", "arch": "gfx90a"}], own
    )
    ran = project.run(env={"KERNELGATE_CACHE_DIR": str(project.root / "cache")})
    assert (ran.code, [case["status"] for case in ran.results["cases"]]) == (0, ["pass"] * 3)
    assert [case.get("launches") for case in ran.results["cases"]] == [0, 0, None]
    assert not list((project.root / "cache" / "nvcc").rglob("*.o"))


@pytest.mark.skipif(not find_library("cuda"), reason="needs NVIDIA's driver")
def test_the_example_passes_on_a_gpu(tmp_path):
    project = Project(tmp_path)
    shutil.copytree(EXAMPLE, tmp_path, dirs_exist_ok=True, ignore=shutil.ignore_patterns("build-*"))
    ran = project.run("--target", "cuda")
    assert (ran.code, [case["launches"] for case in ran.results["cases"]]) == (0, [0, 1, 1, 1])


def test_the_example_passes_and_is_red_at_the_line_without_its_barrier(tmp_path):
    project = Project(tmp_path)
    shutil.copytree(EXAMPLE, tmp_path, dirs_exist_ok=True, ignore=shutil.ignore_patterns("build-*"))
    ran = project.run("--out", "before")
    assert (ran.code, [case["launches"] for case in ran.cases().values()]) == (0, [0, 1, 1, 1])
    source = (tmp_path / "reduce.cu").read_text()
    project.write("reduce.cu", source.replace("__syncthreads();  // Take this one out.", ""))
    ran = project.run("--out", "after", env={"GITHUB_ACTIONS": "true"})
    assert list(ran.statuses().values()) == ["pass", "fail", "fail", "fail"]
    assert ran.cases()["sum_256"]["message"].startswith(
        "data race in kernel 'add_up' at reduce.cu:14"
    )
    assert "::error file=reduce.cu,line=14," in ran.output
    compared = project.command("diff", "before", "after")
    assert compared.code == 1
    assert "data race" in compared.output


def test_coverage_adds_up_processes_and_outlives_a_finding(built):
    configure(built, ["llvm"], {**APP, "command": ["sh", "-c", "./app 5 4; ./app 6"]})
    stale = built.run("--coverage")
    assert "built without coverage, such as that of app.cu" in stale.results["run"]["problems"][0]
    (built.root / "app").unlink()
    [file] = built.run("--coverage").results["coverage"]["files"]
    assert (file["path"], file["lines"]) == ("app.cu", {"4": 15, "6": 0})
    configure(built, ["llvm"], APP)
    assert built.run().code == 0
