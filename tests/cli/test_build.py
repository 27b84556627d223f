"""`kernelgate build`, and folders of kernel files as suites."""

import json
import re
import shlex

import pytest

from kernelgate.backends import descriptors
from kernelgate.matrix import load_matrix

CONFIG = "targets: [{name: nv, backend: cuda, compile_only: true, arch: sm_90}]\n"
FILES = {
    "good.cu": ('#include "mark.h"\nKERNEL k(int *y) { *y = GIVEN + LISTED; }', "compiled"),
    "template.cuh": ("template <int N> __global__ void k(int *y) { *y = N; }", "compiled"),
    "helpers.cuh": ("__global__ void declared(int *);", "skip"),
    "other.hip": ("__global__ void k() {}", "skip"),
    "sub/fragment.cl": ("#define K kernel\n// kernel\nreal f(real x) { return x; }", "skip"),
    "sub/by_macro.cl": ("#define A kernel\n#define B A void\nB k() { gone(); }", "build-error"),
    "sub/by_include.cl": ('#include "by_macro.cl"', "build-error"),
    "sub/lost_include.cl": ('#include "lost.h"\nKERNEL k() {}', "build-error"),
}


@pytest.fixture(scope="module")
def built(shared_project):
    project = shared_project
    project.write("kernelgate.yaml", CONFIG)
    for name, (text, _) in FILES.items():
        project.write(f"src/{name}", text)
    for name in ("__init__.py", "conftest.py", "test_it.py"):
        project.write(f"src/{name}", "raise SystemExit(9)")
    project.write("inc/mark.h", "#define KERNEL __global__ void")
    listed = {"directory": ".", "file": "../src/good.cu", "command": "nvcc -DLISTED=2"}
    project.write("build/compile_commands.json", json.dumps([listed]))
    return project.command("build", "src", "-I", "inc", "-DGIVEN", "-n0")


def test_each_kernel_file_is_a_case(built):
    assert built.statuses("nv") == {f"src/{name}": status for name, (_, status) in FILES.items()}
    assert (built.code, len(built.results["cases"])) == (1, len(FILES))


def test_the_rerun_command_builds_that_file(built, shared_project):
    _, *words = shlex.split(re.search("rerun: (.*)", built.output)[1])
    again = shared_project.command(*words, "--case", "src/good.cu", "-n0")
    assert again.statuses("nv") == {words[-1]: "build-error", "src/good.cu": "compiled"}


def test_a_folder_of_kernel_files_is_a_suite_with_known_failures(project):
    project.write("kernelgate.yaml", "targets: [llvm]\nsuites: [./mine]\nknown: [known.yaml]\n")
    project.write("known.yaml", "known: [{case: mine/b.cl, status: build-error, reason: old}]")
    project.write("mine/a.cl", "kernel void k() {}")
    project.write("mine/b.cl", "kernel void k() { gone(); }")
    ran = project.run()
    assert (ran.code, ran.verdicts()) == (0, {"mine/a.cl": "ok", "mine/b.cl": "known"})


def test_a_run_that_built_no_kernel_is_not_green(project):
    project.write("mine/helpers.cl", "real f();")
    assert project.command("build", "mine", "-n0").code == 3


def test_a_required_target_may_take_none_of_the_files(project):
    project.write("mine/a.cu", "__global__ void k() {}")
    ran = project.command("build", "mine", "--config", "cpu", "-n0")
    assert (ran.code, ran.statuses("opencl-cpu")) == (0, {"mine/a.cu": "skip"})


@pytest.mark.parametrize("name", ["sub/test_it.py", "misnamed.py"])
def test_kernel_files_beside_tests_are_no_cases(project, name):
    project.write("mine/a.cl", "kernel void k() {}")
    project.write(f"mine/{name}", "def test_it(device): ...")
    (suite,) = load_matrix(None, descriptors(), environ={}, cwd=project.root).suites
    assert suite.kernels == ()
