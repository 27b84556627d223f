"""Counting a system's launches, and replaying them."""

import json
import shlex
import shutil
import sys
from pathlib import Path

import pytest

from project import Project

EXAMPLE = Path(__file__).parents[2] / "examples" / "replay"
LEAN = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
PROGRAM = '''
import sys
import pyopencl as cl

SOURCE = """kernel void fill(global float *out) {
    out[get_global_id(0)] = 1;
}
kernel void spare(global float *out) { out[0] = 2; }"""

def fill(items, times=1):
    context = cl.create_some_context(interactive=False)
    queue, five_floats = cl.CommandQueue(context), cl.Buffer(context, cl.mem_flags.READ_WRITE, 20)
    kernel = cl.Kernel(cl.Program(context, SOURCE).build(), "fill")
    for _ in range(times):
        kernel(queue, (items,), None, five_floats).wait()

if __name__ == "__main__":
    fill(*map(int, sys.argv[1:]))
'''
TESTS = """
import os, subprocess, sys, threading
import numpy as np
from pyopencl.tools import pytest_generate_tests_for_pyopencl as pytest_generate_tests
from program import fill

def test_twice(ctx_factory): fill(5, 2)
def test_numpy(): assert np.ones(5).sum() == 5
def test_gemm_in_numpy(): pass
def test_crash():
    fill(5)
    os.abort()
def test_child_and_thread():
    subprocess.run([sys.executable, "program.py", "5"], check=True)
    (thread := threading.Thread(target=fill, args=(4,))).start()
    thread.join()
def test_overrun(): fill(8)
"""
FLAKY_TESTS = """
from pathlib import Path
from program import fill

RETRY = Path("tried").exists()
Path("tried").touch()

def test_busy_at_first():
    assert RETRY
    fill(5, 2)
def test_falls_back():
    if not RETRY:
        fill(5)
    assert RETRY
"""
CTESTS = f"""
add_test(three {sys.executable} program.py 5 3)
add_test(wrapped env A=1 {sys.executable} program.py 5 2)
add_test(idle true)
add_test(broken sh -c "echo the scan is wrong; exit 1")
"""
TWICE = "test_twice[<context factory for <pyopencl.Device>>]"
OVERRUN = "out-of-bounds write in kernel 'fill' at source.cl:2"
needs_ctest = pytest.mark.skipif(not shutil.which("ctest"), reason="needs: apt install cmake")


def configure(project, *systems):
    project.write("program.py", PROGRAM)
    project.write("test_it.py", TESTS)
    config = {"targets": ["opencl-cpu"], "systems": systems}
    project.write("kernelgate.yaml", json.dumps(config))


def rerun(project, ran):
    words = shlex.split(ran.output.partition("rerun: ")[2].partition("\n")[0])
    return project.command("run", "-n", 0, *words[2:], env=LEAN)


@pytest.fixture(scope="module")
def ran(shared_project):
    shared_project.write("build/CTestTestfile.cmake", CTESTS)
    shared_project.write("build/program.py", PROGRAM)
    ctest = ["ctest", "-j2", "--test-dir", "build", "--output-junit", "ct.xml"]
    systems = [
        {"name": "lib", "pytest": ["test_it.py"], "must_launch": ["*gemm*", "*twice*"]},
        {"name": "app", "command": ["sh", "-c", "echo no such input; exit 4"], "min_launches": 0},
        {"name": "ct", "command": ctest, "junit": "build/ct.xml"},
    ]
    systems[0]["replay"] = ["llvm"]
    configure(shared_project, *systems[: 3 if shutil.which("ctest") else 2])
    return shared_project.run(env=LEAN)


def test_each_pytest_test_has_its_own_count_and_no_device_in_its_id(ran):
    counts = {name: case["launches"] for name, case in ran.cases("opencl-cpu").items()}
    expected = {TWICE: 2, "test_numpy": 0, "test_crash": 1, "test_child_and_thread": 2}
    assert expected.items() <= counts.items()


def test_must_launch_fails_only_a_named_test_that_launched_nothing(ran):
    statuses = ran.statuses("opencl-cpu")
    names = ("test_gemm_in_numpy", "test_numpy", TWICE)
    assert [statuses[name] for name in names] == ["fail", "pass", "pass"]


def test_a_kernel_that_was_only_built_is_listed(ran):
    assert "spare" in ran.output.partition("Built, but never launched")[2]


def test_eight_floats_into_five_pass_on_opencl_and_are_red_with_their_line_on_llvm(ran):
    assert ran.statuses("opencl-cpu")["test_overrun"] == "pass"
    [red] = [case for case in ran.cases("llvm").values() if case["status"] != "pass"]
    assert red["id"] == "lib/test_it.py::test_overrun::fill@1"
    assert red["message"].startswith(OVERRUN)


def test_no_recording_is_left_among_the_reports(ran):
    assert not [each for each in ran.out.iterdir() if each.is_dir()]


def test_a_command_without_junit_is_one_case_that_shows_its_output(ran):
    case = ran.cases("opencl-cpu")["app"]
    assert (case["status"], case["launches"]) == ("fail", 0)
    assert "| no such input" in ran.output


@needs_ctest
def test_parallel_ctest_tests_have_their_own_counts_and_causes(ran):
    cases = ran.cases("opencl-cpu")
    assert [cases[name]["launches"] for name in ("three", "wrapped", "idle")] == [3, 2, 0]
    assert "| the scan is wrong" in ran.output


def test_a_test_that_falls_back_to_numpy_is_not_green_alone(project):
    configure(project, {"name": "lib", "pytest": ["test_it.py"]})
    project.write("test_it.py", "def test_numpy(): assert __import__('numpy').ones(5).all()")
    ran = project.run("--target", "opencl-cpu,llvm", env=LEAN)
    said = " ".join(ran.output.split())
    assert ran.code == 3
    assert "lib: 0 launched on opencl-cpu" in said
    assert "lib: 0 launched on llvm" in said
    assert "min_launches: {opencl-cpu: 0, llvm: 0, default: 1}" in said


def test_a_pass_on_a_retry_has_the_launches_of_the_attempt_that_passed(project):
    configure(project, {"name": "lib", "pytest": ["test_it.py"]})
    project.write("test_it.py", FLAKY_TESTS)
    cases = project.run("--retries", 1, env=LEAN).cases("opencl-cpu")
    found = {name: (case["verdict"], case["launches"]) for name, case in cases.items()}
    assert found == {"test_busy_at_first": ("flaky", 2), "test_falls_back": ("flaky", 0)}


@needs_ctest
def test_a_test_named_like_a_replayed_launch_counts_as_a_test(project):
    ctest = ["ctest", "--output-junit", "ct.xml"]
    configure(project, {"name": "ct", "command": ctest, "junit": "ct.xml", "min_launches": 0})
    project.write("CTestTestfile.cmake", "add_test(size@4 true)")
    ran = project.run()
    assert (ran.code, ran.statuses("opencl-cpu")) == (0, {"size@4 (test)": "pass"})


def test_any_program_is_replayed_with_no_config_and_its_rerun_follows_a_fix(project):
    (project.root / "kernelgate.yaml").unlink()
    project.write("program.py", PROGRAM)
    ran = project.run("--", sys.executable, "program.py", 8)
    assert (ran.code, ran.statuses("opencl-cpu")) == (1, {"program": "pass"})
    assert ran.cases("llvm")["fill@1"]["message"].startswith(OVERRUN)
    project.write("program.py", PROGRAM.replace(", 20)", ", 32)"))
    again = rerun(project, ran)
    assert (again.code, again.statuses("llvm")) == (0, {"fill@1": "pass"})


def test_a_replayed_program_runs_only_once_under_coverage(project):
    (project.root / "kernelgate.yaml").unlink()
    project.write("program.py", PROGRAM + "    print('ran', file=open('runs', 'a'))")
    targets = ("--target", "opencl-cpu", "--target", "llvm")
    ran = project.run(*targets, "--coverage", "--", sys.executable, "program.py", 5)
    assert (ran.code, ran.statuses("llvm")) == (0, {"fill@1": "pass"})
    assert (project.root / "runs").read_text() == "ran\n"


def test_record_keeps_a_suite_and_passes_on_output_and_failure(project):
    project.write("program.py", PROGRAM + "    exit('it went wrong')")
    ran = project.command("record", "--out", "kept", "--", sys.executable, "program.py", 5)
    assert ran.code == 1
    assert "it went wrong" in ran.output
    assert list(project.run("--suite", "kept").statuses().values()) == ["pass"]


def test_record_refuses_a_users_folder_before_it_runs_and_an_empty_recording_is_not_green(project):
    notes = project.write("kept/recording.json", "my notes")
    assert project.command("record", "--out", "kept", "--", "touch", "ran").code == 2
    assert (notes.read_text(), (project.root / "ran").exists()) == ("my notes", False)
    assert project.command("record", "--out", "new", "--", "true").code == 3


def test_the_example_passes(tmp_path):
    project = Project(tmp_path)
    shutil.copytree(EXAMPLE, tmp_path, dirs_exist_ok=True)
    ran = project.run(env=LEAN)
    assert (ran.code, ran.statuses("llvm")) == (0, {"test_blur[large]::blur@1": "pass"})
    assert "1 passed without a launch" in ran.output
