"""`kernelgate mutate`, as a user runs it."""

import json
import subprocess

import pytest

SCALE = """\
kernel void scale(global const float *x, global float *y, float a, int n) {
    int i = get_global_id(0);
    if (i < n)
        y[i] = a * x[i];
}
"""
SCALE_TESTS = """
def check(device, x):
    y = device.array(np.zeros_like(x))
    kernel = device.build(Path("scale.cl")).scale
    kernel(device.array(x), y, np.float32(3), len(x), global_size=16, local_size=8)
    assert (y.get() == 3 * x).all()

def test_zeros(device):
    check(device, np.zeros(13, np.float32))

def test_ramp(device):
    check(device, np.arange(1, 14, dtype=np.float32))
"""
# As an old Windows editor saves it.
HEADER = """\
// Größe
#include "twice.h"
__device__ int climb(volatile int v) {
    while (v != 4)
        v *= 2;
    return v * 1;
}
""".replace("\n", "\r\n").encode("latin-1")
CUDA = """\
#include "climb.cuh"
__global__ void run(int *out, float f) {
    if (f)
        *out = TWICE(climb(*out));
    else
        f = f * f;
#if 0
    f = f + f;
#endif
    int *end = 2 + out;
}
int host(int a) { return a + a; }
"""
CUDA_TESTS = """
def test_run(device):
    out = device.array([1], np.int32)
    device.build(Path("run.cu")).run(out, np.float32(1), grid=1, block=1)
    assert out.get()[0] == 8
"""


def mutants(project):
    """The status of each, by its file, line and replacement."""
    report = json.loads((project.root / "reports/latest/mutants.json").read_text())
    return {
        (path, each["location"]["start"]["line"], each["replacement"]): each["status"]
        for path, file in report["files"].items()
        for each in file["mutants"]
    }


def mutate(project, *arguments):
    return project.command("mutate", "-n0", *arguments)


@pytest.fixture
def scale(project):
    project.write("scale.cl", SCALE)
    project.tests("from pathlib import Path\n" + SCALE_TESTS)
    return project


def test_zeros_leave_survivors_and_a_good_test_none(scale):
    weak = mutate(scale, "-k", "zeros", "--fail-under", "100")
    assert weak.code == 1
    assert mutants(scale)["scale.cl", 4, "(void)0"] == "Survived"
    assert "scale.cl:4" in weak.output
    assert "- y[i] = a * x[i];\n  + (void)0;" in weak.output
    assert "(void)0" in (scale.root / "reports/latest/summary.md").read_text()
    survivors = {key for key, status in mutants(scale).items() if status == "Survived"}

    good = mutate(scale, "--survivors", "reports/latest", "--fail-under", "100")
    assert good.code == 0
    assert mutants(scale) == dict.fromkeys(survivors, "Killed")
    assert (scale.root / "scale.cl").read_text() == SCALE


def test_changed_lines_are_not_killed_by_a_case_that_fails_with_no_mutant_too(scale):
    scale.write("scale.cl", SCALE.replace("i < n", "n > i"))
    git = ["git", "-c", "user.name=a", "-c", "user.email=a@example.com"]
    for words in (["init"], ["add", "scale.cl"], ["commit", "-m", "Start"]):
        subprocess.run([*git, *words], cwd=scale.root, check=True, capture_output=True)
    assert mutate(scale, "--since", "HEAD").code == 3
    scale.write("scale.cl", SCALE)
    once = "def test_once(device): test_zeros(device); Path('made').mkdir()"
    scale.tests(f"from pathlib import Path\n{SCALE_TESTS}\n{once}")
    assert "test_once" in mutate(scale, "--since", "HEAD", "-k", "once").output
    assert mutants(scale) == {("scale.cl", 3, each): "Survived" for each in ("true", "<=")}
    assert mutate(scale, "--since", "nowhere").code == 2


def test_a_red_suite_stops_it(scale):
    scale.write("scale.cl", SCALE.replace("a * x", "a + x"))
    ran = mutate(scale)
    assert ran.statuses() == {"test_zeros": "fail", "test_ramp": "fail"}
    assert ran.code == 1
    assert "unmutated suite is not green" in ran.output
    assert not (scale.root / "reports/latest/mutants.json").exists()


def test_each_fate_in_a_cuda_file_and_its_header(project):
    (project.root / "climb.cuh").write_bytes(HEADER)
    project.write("twice.h", "#define TWICE(v) ((v) + (v))")
    project.write("run.cu", CUDA)
    project.tests("from pathlib import Path\n" + CUDA_TESTS)
    assert mutate(project).code == 0
    assert mutants(project) == {
        ("twice.h", 1, "-"): "Killed",
        ("climb.cuh", 4, "=="): "Killed",
        ("climb.cuh", 5, "/="): "Timeout",
        ("climb.cuh", 6, "/"): "Ignored",
        ("run.cu", 4, "(void)0"): "Killed",
        ("run.cu", 6, "/"): "NoCoverage",
        ("run.cu", 10, "-"): "CompileError",
    }
    assert (project.root / "climb.cuh").read_bytes() == HEADER
    assert project.run().code == 0  # The cache has no mutant.
