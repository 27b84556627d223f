"""Systems on sanitized targets."""

import shutil
import sys

import pytest

from kernelgate.backends.cuda.sanitizer.log import faults_by_kernel
from kernelgate.backends.opencl.sanitizer import find_library
from kernelgate.errors import MissingTool, SanitizerFinding

PROGRAM = '''
import sys
import numpy as np
import pyopencl as cl

SOURCE = """kernel void fill(global float *out) {
    out[get_global_id(0)] = 1;
}
kernel void shift(global float *data) {
    data[get_global_id(0)] = data[0] + 1;
}
inline __attribute__((always_inline)) void scale(global float *restrict it) { *it *= 2; }
kernel void twice(global float *data) {
    scale(data + get_global_id(0));
}"""

def launch(kernel, items):
    context = cl.create_some_context(interactive=False)
    queue = cl.CommandQueue(context)
    buffer = cl.Buffer(context, cl.mem_flags.READ_WRITE, 20)
    cl.enqueue_copy(queue, buffer, np.ones(2, np.float32))
    cl.enqueue_copy(queue, buffer, np.ones(3, np.float32), dst_offset=8)
    cl.Kernel(cl.Program(context, SOURCE).build(), kernel)(queue, (items,), None, buffer).wait()

if __name__ == "__main__":
    launch(sys.argv[1], int(sys.argv[2]))
'''
TESTS = """
import os, subprocess, sys
import pytest
from program import launch

launch("shift", 2)

def test_first(): launch("fill", 5)
def test_flood(): launch("fill", 1200)
def test_written_in_parts(): launch("twice", 5)
def test_child(): subprocess.run([sys.executable, "program.py", "fill", "8"], check=True)
def test_race(): launch("shift", 5)

@pytest.mark.xfail
def test_expected():
    launch("fill", 8)
    assert False, "its own words"

def test_crash():
    launch("fill", 8)
    os.abort()

def test_after_crash(): launch("fill", 5)
"""
CTESTS = {"clean": "twice 5", "racy": "shift 5", "fits": "fill 5", "overruns": "fill 8"}
CONFIG = f"""
targets: [{{name: grind, backend: opencl-cpu, sanitize: true}}]
systems:
  - {{name: py, pytest: [test_it.py]}}
  - {{name: app, command: [{sys.executable}, program.py, fill, "8"]}}
"""
CTEST = "  - {name: ct, command: [ctest, --output-junit, ct.xml], junit: ct.xml}\n"
OVERRUN = "out-of-bounds write in kernel 'fill' at <source>:2"
RACE = "data race in kernel 'shift' at <source>:5"


@pytest.fixture(scope="module")
def cases(shared_project):
    try:
        find_library()
    except MissingTool as error:
        pytest.skip(str(error))
    shared_project.write("program.py", PROGRAM)
    shared_project.write("test_it.py", TESTS)
    lines = [f"add_test({name} {sys.executable} program.py {it})" for name, it in CTESTS.items()]
    shared_project.write("CTestTestfile.cmake", "\n".join(lines))
    shared_project.write("kernelgate.yaml", CONFIG + CTEST * bool(shutil.which("ctest")))
    # No inherited variable may turn a check off, or a noisy one on.
    ran = shared_project.run(env={"OCLGRIND_DATA_RACES": "0", "OCLGRIND_UNINITIALIZED": "1"})
    assert ran.code == 1
    return ran.cases("grind")


def outcome(case):
    return case["status"], case["verdict"], case.get("message", "").partition("\n")[0]


@pytest.mark.parametrize(
    ("name", "headline"),
    [
        ("test_flood", OVERRUN),
        ("test_child", OVERRUN),
        ("test_race", RACE),
        ("test_expected", OVERRUN),
        ("py", RACE),
        ("app", OVERRUN),
    ],
)
def test_a_finding_fails_whatever_was_running(cases, name, headline):
    assert outcome(cases[name]) == ("fail", "regression", headline)


@pytest.mark.parametrize("name", ["test_first", "test_written_in_parts", "test_after_crash"])
def test_a_clean_test_next_to_a_finding_passes(cases, name):
    assert cases[name]["status"] == "pass"


def test_the_message_quotes_the_line_and_keeps_the_tests_own_failure(cases):
    assert "out[get_global_id(0)] = 1;" in cases["test_child"]["message"]
    assert "its own words" in cases["test_expected"]["message"]
    assert outcome(cases["test_crash"])[::2] == ("crash", OVERRUN)


@pytest.mark.skipif(not shutil.which("ctest"), reason="it needs ctest")
def test_under_ctest_a_finding_goes_to_the_one_test_that_launched_its_kernel(cases):
    assert outcome(cases["racy"]) == ("fail", "regression", RACE)
    assert cases["clean"]["status"] == cases["fits"]["status"] == "pass"
    assert outcome(cases["ct"]) == ("fail", "regression", OVERRUN)


def log_of(text):
    return "".join(f"========= {line}\n" for line in text.split("\n"))


def test_compute_sanitizers_routine_words_are_no_fault():
    routine = """COMPUTE-SANITIZER
Target application returned an error
ERROR SUMMARY: 0 errors
RACECHECK SUMMARY: 0 hazards displayed (0 errors, 0 warnings)"""
    assert faults_by_kernel(log_of(routine)) == {}


def test_compute_sanitizers_findings_are_told_by_kernel_and_its_trouble_is_kept():
    write = "Invalid __global__ write of size 4 bytes\n    at {}+0x70 in a.cu:{}\n"
    reports = [write.format("fill", 3), write.format("fill", 4), write.format("scale", 9)]
    faults = faults_by_kernel(log_of("\n".join([*reports, "Error: Device not supported"])))
    assert {kernel: str(each).partition("\n")[0] for kernel, each in faults.items()} == {
        "fill": "out-of-bounds write in kernel 'fill' at a.cu:3",
        "scale": "out-of-bounds write in kernel 'scale' at a.cu:9",
        "": "compute-sanitizer cannot vouch for this run: Error: Device not supported",
    }
    assert not isinstance(faults[""], SanitizerFinding)
